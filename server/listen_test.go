package server

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

func TestAClientThatStopsSendingIsDropped(t *testing.T) {
	t.Parallel()
	r := start(t)
	check(t, r.server.Close())
	r.stall = 100 * time.Millisecond
	r.serve(t)
	token := "Authorization: Bearer " + secretOf(model.RoleAdmin) + "\r\n"
	for name, text := range map[string]string{
		"headers":            "GET /healthz HTTP/1.1\r\nHost: x\r\n",
		"a body":             "POST /api/ruleManager/add HTTP/1.1\r\nHost: x\r\nContent-Length: 99\r\n" + token + "\r\n{",
		"a body nobody read": "POST /api/ruleManager/add HTTP/1.1\r\nHost: x\r\nContent-Length: 99\r\n\r\n{",
		"an upload": "POST /api/packageManager/uploadPackage HTTP/1.1\r\nHost: x\r\nContent-Length: 999\r\nContent-Type: multipart/form-data; boundary=b\r\n" + token +
			"\r\n--b\r\nContent-Disposition: form-data; name=file; filename=a.csv\r\n\r\nuser_id\n1\n",
	} {
		conn := must(net.Dial("tcp", r.server.addresses[0].String()))(t)
		check(t, conn.SetDeadline(time.Now().Add(patience)))
		must(io.WriteString(conn, text))(t)
		if reply, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) || strings.Contains(string(reply), "200 OK") {
			t.Errorf("stalling in %s gave %q, %v", name, reply, err)
		}
		check(t, conn.Close())
	}
	equal(t, "files left", r.leftovers(), nil)
}

// deadlines counts those that are set on a connection.
type deadlines struct {
	net.Conn
	set int
}

func (d *deadlines) SetWriteDeadline(at time.Time) error {
	d.set++
	return d.Conn.SetWriteDeadline(at)
}

func TestAnAnswerMayBeLongButNotStandStill(t *testing.T) {
	t.Parallel()
	ours, theirs := net.Pipe()
	go func() { _, _ = io.CopyN(io.Discard, theirs, 3*writeStep) }()
	counted := &deadlines{Conn: ours}
	equal(t, "written", must(patientConn{counted, patience}.Write(make([]byte, 3*writeStep)))(t), 3*writeStep)
	equal(t, "deadlines", counted.set, 3)
	if _, err := (patientConn{ours, time.Millisecond}).Write([]byte("unread")); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("writing to a client that takes nothing gave %v", err)
	}
}

func TestBothAddressesSpeakTLS(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	certificate, key, err := testenv.SelfSigned()
	check(t, err)
	putFile(t, filepath.Join(dir, "cert.pem"), string(certificate))
	putFile(t, filepath.Join(dir, "key.pem"), string(key))
	text := strings.Replace(configText(), "[server]", "[server]\ntls_cert = 'cert.pem'\ntls_key = 'key.pem'\ncallback_listen = '127.0.0.1:0'", 1)
	server := must(Start(must(config.Parse(text, dir))(t), Options{}))(t)
	defer server.Close()
	trust := must(config.Trusting(filepath.Join(dir, "cert.pem")))(t)

	api := client.NewTrusting(server.URL(), secretOf(model.RoleViewer), trust)
	equal(t, "role", must(api.Session(t.Context()))(t).Role, model.RoleViewer)
	executor := http.Client{Transport: &http.Transport{TLSClientConfig: trust}}
	response, err := executor.Post(server.callbackURL(), "application/json", nil)
	check(t, err)
	defer response.Body.Close()
	equal(t, "a callback without a token", fmt.Sprint(response.StatusCode, response.TLS != nil), "401 true")
}

func TestAUsedDataFolderIsPrivate(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, onSQLite(t, madeUpPeople), g.channel(2), "[channels.drop]\nkind = 'ftp'\ndir = '/out/today'")
	pkg := r.picked(r.generate(r.addRule(everyone), "everyone"))
	r.ended(r.push(r.numbered("five", 1, 5), ""))
	r.ended(must(r.SetCrowd(r.ctx, model.SetCrowd{PackageCode: pkg.PackageCode, Channel: "drop"}))(t).PushID)
	workbook := r.get(model.RoleOperator, "/api/packageManager/download?format=xlsx&packageCode="+string(pkg.PackageCode))
	must(r.Upload(r.ctx, "waiting.xlsx", strings.NewReader(workbook), model.UploadOptions{}))(t)

	var seen []string
	check(t, fs.WalkDir(os.DirFS(r.config.Server.DataDir), ".", func(name string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if seen = append(seen, name); err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %s", name, info.Mode())
		}
		return nil // A file may be cleared away meanwhile.
	}))
	contains(t, strings.Join(seen, " "), "crowdpick.db", "drops/", "files/packages/", "files/out/today/", "pushes/1/", "work/")
}
