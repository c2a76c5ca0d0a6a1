package files_test

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/textproto"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"crowdpick/internal/config"
)

const (
	doublePassword = "correct-horse"
	// greeting is the verb of what a double does before the first command.
	greeting = "greeting"
)

// script replaces what a double does on some verbs.
type script map[string]func(c *call)

// double is an FTP server in memory that never overwrites on a rename, and misbehaves as scripted.
type double struct {
	config config.FTP
	script script
	ended  <-chan struct{}

	mu    sync.Mutex
	files map[string]string
}

// call is a session at one of its commands.
type call struct {
	*double
	control         net.Conn
	port            net.Listener
	verb, arg, from string
}

func newDouble(t *testing.T, s script) *double {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	d := &double{script: s, ended: t.Context().Done(), files: map[string]string{}, config: config.FTP{
		Addr: listener.Addr().String(), User: "ops", Password: doublePassword, Timeout: config.Duration{Duration: time.Hour},
	}}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go d.serve(conn)
		}
	}()
	return d
}

func (d *double) put(path, content string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.files[path] = content
}

func (d *double) snapshot() map[string]string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.files)
}

func (d *double) remove(path string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.files, path)
}

func (d *double) serve(conn net.Conn) {
	defer conn.Close()
	port, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return
	}
	defer port.Close()
	c, lines := &call{double: d, control: conn, port: port}, textproto.NewConn(conn)
	for line := greeting; err == nil; line, err = lines.ReadLine() {
		c.verb, c.arg, _ = strings.Cut(line, " ")
		if scripted := d.script[c.verb]; scripted != nil {
			scripted(c)
		} else {
			c.behave()
		}
	}
}

func (c *call) reply(format string, args ...any) { fmt.Fprintf(c.control, format+"\r\n", args...) }

func (c *call) stall() { <-c.ended }

func (c *call) transfer(verdict string, move func(data net.Conn)) {
	data, err := c.port.Accept()
	if err != nil {
		return
	}
	c.reply("150 go")
	move(data)
	_ = data.Close()
	c.reply("%s", verdict)
}

// receive stores no more than limit bytes of an upload.
func (c *call) receive(data io.Reader, limit int64) {
	content, _ := io.ReadAll(io.LimitReader(data, limit))
	c.put(c.arg, string(content))
}

func (c *call) behave() {
	stored := c.snapshot()
	content, exists := stored[c.arg]
	if slices.Contains([]string{"SIZE", "RETR", "DELE", "RNFR"}, c.verb) && !exists || c.verb == "RNTO" && exists {
		c.reply("550 no")
		return
	}
	switch c.verb {
	case "EPSV":
		c.reply("229 (|||%d|)", c.port.Addr().(*net.TCPAddr).Port)
	case "STOR":
		c.transfer("226 done", func(data net.Conn) { c.receive(data, 1<<30) })
	case "RETR":
		c.transfer("226 done", func(data net.Conn) { _, _ = io.WriteString(data, content) })
	case "SIZE":
		c.reply("213 %d", len(content))
	case "DELE":
		c.remove(c.arg)
		c.reply("250 done")
	case "RNFR":
		c.from = c.arg
		c.reply("350 go")
	case "RNTO":
		c.put(c.arg, stored[c.from])
		c.remove(c.from)
		c.reply("250 done")
	default:
		codes := map[string]int{greeting: 220, "USER": 331, "PASS": 230, "TYPE": 200, "CWD": 250, "QUIT": 221}
		if code, known := codes[c.verb]; known {
			c.reply("%d ok", code)
		} else {
			c.reply("502 unknown")
		}
	}
}

func replies(text string) func(*call) { return func(c *call) { c.reply("%s", text) } }

func hangsUpAfter(text string) func(*call) {
	return func(c *call) {
		_, _ = io.WriteString(c.control, text)
		_ = c.control.Close()
	}
}
