package ftpd_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/textproto"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jlaffaye/ftp"

	"crowdpick/internal/ftpd"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, options ftpd.Options) *ftpd.Server {
	server, err := ftpd.Start(options)
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	return server
}

// converse connects, and gives a function that sends a command and demands a reply code.
func converse(t *testing.T, server *ftpd.Server) func(command string, code int) string {
	conn, err := textproto.Dial("tcp", server.Config().Addr)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, _, err = conn.ReadResponse(ftp.StatusReady)
	must(t, err)
	return func(command string, code int) string {
		t.Helper()
		must(t, conn.PrintfLine("%s", command))
		_, text, err := conn.ReadResponse(code)
		must(t, err)
		return text
	}
}

func TestFilesNeedThePassword(t *testing.T) {
	server := start(t, ftpd.Options{Root: t.TempDir()})
	say := converse(t, server)
	say("USER "+server.Config().User, ftp.StatusUserOK)
	say("PASS "+string(start(t, ftpd.Options{Root: t.TempDir()}).Config().Password), ftp.StatusNotLoggedIn)
	for _, command := range []string{"EPSV", "SIZE /a", "RETR /a", "STOR /a"} {
		say(command, ftp.StatusNotLoggedIn)
	}
}

func TestRefusedUploadGetsAPassingReplyAndNoFile(t *testing.T) {
	root := t.TempDir()
	cfg := start(t, ftpd.Options{Root: root, RefuseUpload: func(path string) error {
		if path == "/refused" {
			return errors.New("not now")
		}
		return nil
	}}).Config()
	conn, err := ftp.Dial(cfg.Addr)
	must(t, err)
	defer func() { _ = conn.Quit() }()
	must(t, conn.Login(cfg.User, string(cfg.Password)))
	err = conn.Stor("/refused", strings.NewReader("a"))
	if reply, ok := errors.AsType[*textproto.Error](err); !ok || reply.Code/100 != 4 || reply.Msg != "not now" {
		t.Errorf("got %v, want a 4xx reply with the reason", err)
	}
	must(t, conn.Stor("/taken", strings.NewReader("a")))
	if names, _ := fs.Glob(os.DirFS(root), "*"); fmt.Sprint(names) != "[taken]" {
		t.Errorf("stored %v", names)
	}
}

func TestCloseCutsAPacedTransfer(t *testing.T) {
	root := t.TempDir()
	const size = 1 << 20
	must(t, os.WriteFile(filepath.Join(root, "a"), make([]byte, size), 0o600))
	server := start(t, ftpd.Options{Root: root, BytesPerSecond: 1})
	say := converse(t, server)
	say("USER "+server.Config().User, ftp.StatusUserOK)
	say("PASS "+string(server.Config().Password), ftp.StatusLoggedIn)
	port := strings.Split(say("EPSV", ftp.StatusExtendedPassiveMode), "|")[3]
	data, err := net.Dial("tcp", net.JoinHostPort("127.0.0.1", port))
	must(t, err)
	defer data.Close()
	say("RETR /a", ftp.StatusAboutToSend)
	must(t, server.Close())
	var got strings.Builder
	if n, _ := data.(*net.TCPConn).WriteTo(&got); n >= size {
		t.Errorf("all %d bytes arrived at one a second", n)
	}
}
