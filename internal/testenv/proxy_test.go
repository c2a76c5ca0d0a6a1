package testenv_test

import (
	"io"
	"net"
	"testing"

	"crowdpick/internal/testenv"
)

const digits = "0123456789"

// digitProxy leads to a server that sends digits and hangs up.
func digitProxy(t *testing.T) *testenv.Proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.WriteString(conn, digits)
			_ = conn.Close()
		}
	}()
	return testenv.NewProxy(t, listener.Addr().String())
}

func dial(t *testing.T, addr string) net.Conn {
	conn, err := net.Dial("tcp", addr)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func wantRest(t *testing.T, from io.Reader, want string) {
	t.Helper()
	if got, err := io.ReadAll(from); string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestProxyCutsEachConnectionUntilHealed(t *testing.T) {
	proxy := digitProxy(t)
	proxy.CutAfter(4)
	for range 2 {
		wantRest(t, dial(t, proxy.Addr), "0123")
		<-proxy.Faulted()
	}
	proxy.Heal()
	wantRest(t, dial(t, proxy.Addr), digits)
}

func TestProxyHoldsAStalledConnectionUntilHealed(t *testing.T) {
	proxy := digitProxy(t)
	proxy.StallAfter(4)
	conn := dial(t, proxy.Addr)
	<-proxy.Faulted()
	buffer := make([]byte, len(digits))
	if n, err := io.ReadAtLeast(conn, buffer, 4); string(buffer[:n]) != "0123" {
		t.Errorf("got %q, %v", buffer[:n], err)
	}
	proxy.Heal()
	wantRest(t, conn, "456789")
}
