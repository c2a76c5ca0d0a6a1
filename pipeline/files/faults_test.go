package files_test

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
)

const shortTimeout = 500 * time.Millisecond

// stopsUpload takes a little of an upload and ends it with verdict.
func stopsUpload(verdict string) script {
	return script{"STOR": func(c *call) { c.transfer(verdict, func(data net.Conn) { c.receive(data, 1000) }) }}
}

// stalls gives the scripts that go silent at each point of a Publish, by way of stall.
func stalls(stall func(*call)) map[string]script {
	after := func(limit int64) script {
		return script{"STOR": func(c *call) {
			c.transfer("226 done", func(data net.Conn) {
				c.receive(data, limit)
				stall(c)
			})
		}}
	}
	return map[string]script{
		"at the greeting":    {greeting: stall},
		"at the login":       {"PASS": stall},
		"in the upload":      after(1000),
		"before the verdict": after(1 << 30),
		"at the rename":      {"RNTO": stall},
	}
}

// failedPublish gives the error of a Publish, having checked that nothing has the final name.
func failedPublish(ctx context.Context, t *testing.T, d *double) error {
	t.Helper()
	err := files.Publish(ctx, ftpStore(t, d.config), temp, final, bytes.NewReader(randomBytes(16<<20)))
	if _, appeared := d.snapshot()[final]; appeared {
		t.Error("the final name appeared")
	}
	if err != nil && strings.Contains(err.Error(), doublePassword) {
		t.Errorf("%q shows the password", err)
	}
	return err
}

func TestPublishNamesEachFault(t *testing.T) {
	cases := map[string]struct {
		script  script
		code    model.FailureCode
		passing bool
		mention string
	}{
		"busy server":       {script{greeting: hangsUpAfter("421 too many users\r\n")}, "ftp.refused", true, "too many users"},
		"not FTP":           {script{greeting: replies("HTTP/1.1 400 Bad Request")}, "ftp.protocol", false, "ftp.addr"},
		"refused user":      {script{"USER": replies("530 \x1b[2Jwho?")}, "ftp.login", false, `\x1b[2Jwho?`},
		"echoed password":   {script{"PASS": replies("530 not " + doublePassword)}, "ftp.login", false, "ftp.password"},
		"garbled password":  {script{"PASS": replies("PASS " + doublePassword)}, "ftp.login", false, "not FTP"},
		"lost at login":     {script{"PASS": hangsUpAfter("")}, "ftp.lost", true, "lost"},
		"refused folder":    {script{"CWD": replies("550 no"), "MKD": replies("550 denied")}, "ftp.refused", false, "folder /packages"},
		"refused upload":    {script{"STOR": replies("553 denied")}, "ftp.refused", false, "denied"},
		"full at once":      {script{"STOR": replies("452 no space")}, "ftp.full", true, "free some space"},
		"full in upload":    {stopsUpload("552 over quota"), "ftp.full", false, "over quota"},
		"aborted upload":    {stopsUpload("426 aborted"), "ftp.lost", true, "aborted"},
		"cut, yet praised":  {stopsUpload("226 done"), "ftp.lost", true, "cut"},
		"short size":        {script{"SIZE": replies("213 5")}, "ftp.size", true, "5 bytes arrived in place of 16777216"},
		"no size":           {script{"SIZE": replies("502 unknown")}, "ftp.refused", false, "502"},
		"cut in size reply": {script{"SIZE": hangsUpAfter("213 167")}, "ftp.lost", true, "lost"},
		"refused rename":    {script{"RNTO": replies("553 denied")}, "ftp.refused", false, "rename"},
		"closed data port": {script{"EPSV": func(c *call) {
			_ = c.port.Close()
			c.behave()
		}}, "ftp.connect", true, "passive ports"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			d := newDouble(t, c.script)
			wantFailure(t, failedPublish(t.Context(), t, d), c.code, c.passing, temp, c.mention)
			if left := d.snapshot(); len(left) > 0 {
				t.Errorf("%d files were left behind", len(left))
			}
		})
	}
}

func TestSilentServerTimesOut(t *testing.T) {
	for name, s := range stalls((*call).stall) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDouble(t, s)
			d.config.Timeout.Duration = shortTimeout
			wantFailure(t, failedPublish(t.Context(), t, d), "ftp.timeout", true, temp, "ftp.timeout")
		})
	}
}

func TestCancelEndsTheWaitForASilentServer(t *testing.T) {
	for name := range stalls(nil) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			d := newDouble(t, stalls(func(c *call) {
				cancel()
				c.stall()
			})[name])
			if err := failedPublish(ctx, t, d); !isUnwrapped(err, context.Canceled) {
				t.Errorf("got %v, want the context's own error", err)
			}
		})
	}
}

func TestPartialDownloadIsNoCleanEnd(t *testing.T) {
	sends := func(content, verdict string) func(*call) {
		return func(c *call) { c.transfer(verdict, func(data net.Conn) { _, _ = io.WriteString(data, content) }) }
	}
	cases := map[string]struct {
		retrieve func(*call)
		code     model.FailureCode
	}{
		"aborted":           {sends("12", "426 aborted"), "ftp.lost"},
		"whole but aborted": {sends("12345", "426 aborted"), "ftp.lost"},
		"short":             {sends("12", "226 done"), "ftp.size"},
		"long":              {sends("123456", "226 done"), "ftp.size"},
		"server gone":       {func(c *call) { c.transfer("", func(net.Conn) { _ = c.control.Close() }) }, "ftp.lost"},
		"stalled":           {func(c *call) { c.transfer("", func(net.Conn) { c.stall() }) }, "ftp.timeout"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			d := newDouble(t, script{"RETR": c.retrieve})
			d.config.Timeout.Duration = shortTimeout
			d.put(final, "12345")
			_, err := download(t.Context(), ftpStore(t, d.config), final)
			wantFailure(t, err, c.code, true, "download "+final)
		})
	}
}

func TestEarlyCloseAwaitsNoReply(t *testing.T) {
	d := newDouble(t, script{"RETR": func(c *call) { c.transfer("", func(net.Conn) { c.stall() }) }})
	d.put(final, "12345")
	file, err := ftpStore(t, d.config).Open(t.Context(), final)
	must(t, err)
	must(t, file.Close())
}

func TestRenameOnAServerThatDoesNotOverwrite(t *testing.T) {
	before := map[string]string{temp: "new", final: "old"}
	refusesTemp := func(c *call) {
		if c.from == temp {
			c.reply("553 denied")
		} else {
			c.behave()
		}
	}
	cases := map[string]struct {
		script script
		fails  bool
		want   map[string]string
	}{
		"replaces the target":                  {nil, false, map[string]string{final: "new"}},
		"keeps it if all renames are refused":  {script{"RNTO": replies("553 denied")}, true, before},
		"keeps it if the new file cannot move": {script{"RNTO": refusesTemp}, true, before},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			d := newDouble(t, c.script)
			for path, content := range before {
				d.put(path, content)
			}
			err := ftpStore(t, d.config).Rename(t.Context(), temp, final)
			if got := d.snapshot(); (err != nil) != c.fails || !maps.Equal(got, c.want) {
				t.Errorf("got %v, %v; want %v", got, err, c.want)
			}
		})
	}
}

func TestRefusedRemovalIsAnError(t *testing.T) {
	d := newDouble(t, script{"DELE": replies("550 denied")})
	d.put(final, "a")
	wantFailure(t, ftpStore(t, d.config).Remove(t.Context(), final), "ftp.refused", false, "remove "+final, "denied")
}

func TestProbeNoticesAlteredContent(t *testing.T) {
	d := newDouble(t, script{"RETR": func(c *call) {
		c.put(c.arg, strings.ToUpper(c.snapshot()[c.arg]))
		c.behave()
	}})
	wantFailure(t, files.Probe(t.Context(), ftpStore(t, d.config), "/packages"), "files.probe", false, "differs")
}
