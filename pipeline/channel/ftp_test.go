package channel_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crowdpick/internal/config"
	"crowdpick/internal/testenv"
)

func listing(dir string) string {
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

func content(t *testing.T, dir, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, name))
	must(t, err)
	return string(text)
}

func TestFTPWritesAFileAndItsDone(t *testing.T) {
	const want = "id,email,name\n1,a@example.com,\"Li, \"\"Na\"\"\"\n2,,张\n"
	for _, place := range []string{"local", "shared", "own"} {
		t.Run(place, func(t *testing.T) {
			cfg := configure(t, "kind = 'ftp'\ndir = '/out/sms'")
			root := filepath.Join(cfg.Server.DataDir, "files")
			if place != "local" {
				server := testenv.FTP(t, config.TLSExplicit)
				root, cfg = server.Root, configure(t, "kind = 'ftp'\ndir = '/out/sms'\n%s", server.TOML())
				if own := server.Config; place == "own" {
					cfg = configure(t, "kind = 'ftp'\ndir = '/out/sms'\naddr = %q\npassword = %q\ntls = 'explicit'\nca_file = %q", own.Addr, string(own.Password), own.CAFile)
				}
			}
			sender, dir := openIn(t, cfg), filepath.Join(root, "out", "sms")
			must(t, sender.Ping(t.Context()))
			same(t, send(t, sender, unreadable(crowd(20_000))), "untaken channel.read")
			same(t, listing(dir), "")

			batch := batchOf([]string{"1", "a@example.com", `Li, "Na"`}, []string{"2", "", "张"})
			same(t, send(t, sender, batch), "taken")
			same(t, listing(dir), "7-b1.csv 7-b1.done")
			same(t, content(t, dir, "7-b1.csv"), want)
			same(t, content(t, dir, "7-b1.done"), fmt.Sprintf(`{"pushId":7,"batchId":"7-b1","file":"7-b1.csv","count":2,"sha256":"%x"}`+"\n", sha256.Sum256([]byte(want))))

			// As after a crash between the two files.
			must(t, os.Remove(filepath.Join(dir, "7-b1.done")))
			same(t, send(t, sender, batch), "taken")
			same(t, listing(dir), "7-b1.csv 7-b1.done")

			// The receiver has taken the file away.
			must(t, os.Remove(filepath.Join(dir, "7-b1.csv")))
			same(t, send(t, sender, batch), "taken")
			same(t, listing(dir), "7-b1.done")

			empty := batchOf()
			empty.ID, empty.HasHead = "empty", false
			same(t, send(t, sender, empty), "taken")
			same(t, content(t, dir, "empty.csv"), "")
			same(t, strings.Contains(content(t, dir, "empty.done"), `"count":0,"sha256":"e3b0c44298fc1c14`), true)
		})
	}
}

func TestFTPWithLateResultsAddsTheDeliveryID(t *testing.T) {
	cfg := configure(t, "kind = 'ftp'\ndir = '/out'\nlate_results = true")
	same(t, send(t, openIn(t, cfg), crowd(2)), "later")
	same(t, content(t, cfg.Server.DataDir, "files/out/7-b1.csv"), "deliveryId,id,email,name\nd0,0,p0@example.com,名\nd1,1,p1@example.com,名\n")
}

func TestFTPFaults(t *testing.T) {
	server := testenv.FTP(t, config.TLSNone)
	stranger := open(t, "kind = 'ftp'\ndir = '/out'\naddr = %q\npassword = 'hunter2'", server.Config.Addr)
	same(t, send(t, stranger, crowd(1)), "untaken ftp.login")
	says(t, stranger.Ping(t.Context()), "check channels.out.user, channels.out.password")

	// The file is in place when its .done is refused, so the receiver may have it.
	must(t, os.MkdirAll(filepath.Join(server.Root, "out", "7-b1.done.part"), 0o700))
	same(t, send(t, open(t, "kind = 'ftp'\ndir = '/out'\n%s", server.TOML()), crowd(1)), "unknown ftp.refused")
}
