package files_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jlaffaye/ftp"

	"crowdpick/internal/config"
	"crowdpick/internal/ftpd"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
	"crowdpick/pipeline/files"
)

func TestWrongSettingsForVsftpdNameTheirRemedy(t *testing.T) {
	mode := func(mode config.TLSMode) func(*config.FTP) {
		return func(c *config.FTP) { c.TLS, c.Timeout.Duration = mode, 2*shortTimeout }
	}
	cases := map[string]struct {
		server config.TLSMode
		spoil  func(*config.FTP)
		code   model.FailureCode
		remedy string
	}{
		"wrong password":      {config.TLSNone, func(c *config.FTP) { c.Password = doublePassword }, "ftp.login", "ftp.password"},
		"untrusted, explicit": {config.TLSExplicit, func(c *config.FTP) { c.CAFile = "" }, "ftp.tls", "ftp.ca_file"},
		"untrusted, implicit": {config.TLSImplicit, func(c *config.FTP) { c.CAFile = "" }, "ftp.tls", "ftp.ca_file"},
		"explicit for none":   {config.TLSNone, mode(config.TLSExplicit), "ftp.tls", "ftp.tls is"},
		"implicit for none":   {config.TLSNone, mode(config.TLSImplicit), "ftp.tls", "ftp.tls is"},
		"none for explicit":   {config.TLSExplicit, mode(config.TLSNone), "ftp.login", "ftp.tls"},
		"none for implicit":   {config.TLSImplicit, mode(config.TLSNone), "ftp.timeout", `"implicit"`},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := testenv.FTP(t, c.server)
			cfg := server.Config
			c.spoil(&cfg)
			err := files.Publish(t.Context(), ftpStore(t, cfg), temp, final, strings.NewReader("a"))
			wantFailure(t, err, c.code, c.code == "ftp.timeout", c.remedy)
			place{root: server.Root}.wantNames(t, "/packages")
		})
	}
}

func TestUnusableCAFileIsRefusedAtOnce(t *testing.T) {
	notPEM := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(notPEM, []byte("not a certificate"), 0o600))
	for _, path := range []string{notPEM, notPEM + ".missing"} {
		_, err := files.New(&config.Config{FTP: &config.FTP{Addr: "ftp.example:21", TLS: config.TLSExplicit, CAFile: path}})
		wantFailure(t, err, "ftp.tls", false, path, "ftp.ca_file")
	}
}

func TestStoppedServerIsAPassingFailure(t *testing.T) {
	server, err := ftpd.Start(ftpd.Options{Root: t.TempDir()})
	must(t, err)
	must(t, server.Close())
	wantFailure(t, ftpStore(t, server.Config()).Ping(t.Context()), "ftp.connect", true, server.Config().Addr)
}

func TestTransfersOutlastTheTimeoutWhileBytesFlow(t *testing.T) {
	t.Parallel()
	const perSecond = 1 << 20
	server, err := ftpd.Start(ftpd.Options{Root: t.TempDir(), BytesPerSecond: perSecond})
	must(t, err)
	defer server.Close()
	cfg := server.Config()
	cfg.Timeout.Duration = time.Second
	store, content := ftpStore(t, cfg), randomBytes(3*perSecond)
	must(t, store.Upload(t.Context(), final, bytes.NewReader(content)))
	if got, err := download(t.Context(), store, final); err != nil || !bytes.Equal(got, content) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

// BenchmarkUpload sends 400 MB to vsftpd, beside the bare library with no deadlines and no size check.
func BenchmarkUpload(b *testing.B) {
	const size = 400_000_000
	run := func(b *testing.B, upload func(content io.Reader) error) {
		b.SetBytes(size)
		for b.Loop() {
			must(b, upload(io.LimitReader(reader(func(p []byte) (int, error) { return len(p), nil }), size)))
		}
	}
	b.Run("baseline", func(b *testing.B) {
		cfg := testenv.FTP(b, config.TLSNone).Config
		conn, err := ftp.Dial(cfg.Addr)
		must(b, err)
		defer func() { _ = conn.Quit() }()
		must(b, conn.Login(cfg.User, string(cfg.Password)))
		run(b, func(content io.Reader) error { return conn.Stor("/a.csv", content) })
	})
	for _, mode := range []config.TLSMode{config.TLSNone, config.TLSExplicit} {
		b.Run(string(mode), func(b *testing.B) {
			store := ftpStore(b, testenv.FTP(b, mode).Config)
			run(b, func(content io.Reader) error { return store.Upload(b.Context(), final, content) })
		})
	}
}
