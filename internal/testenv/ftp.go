package testenv

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"crowdpick/internal/config"
)

// The files that vsftpd reads, as it sees them.
const (
	vsftpdConfig    = jailDir + "/vsftpd.conf"
	vsftpdPasswords = jailDir + "/passwords"
	vsftpdKeyPair   = jailDir + "/key.pem"
)

// vsftpdSettings need no system account: the one user is the anonymous one, given a password and every right.
const vsftpdSettings = `listen=YES
listen_address=` + loopback + `
run_as_launching_user=YES
seccomp_sandbox=NO
isolate=NO
isolate_network=NO
port_enable=NO
anonymous_enable=YES
secure_email_list_enable=YES
email_password_file=` + vsftpdPasswords + `
delay_failed_login=0
anon_root=/
anon_world_readable_only=NO
write_enable=YES
anon_upload_enable=YES
anon_mkdir_write_enable=YES
anon_other_write_enable=YES
max_per_ip=0
`

const vsftpdTLSSettings = `ssl_enable=YES
allow_anon_ssl=YES
force_anon_logins_ssl=YES
force_anon_data_ssl=YES
ssl_ciphers=HIGH
rsa_cert_file=` + vsftpdKeyPair + `
`

var vsftpdModeSettings = map[config.TLSMode]string{
	config.TLSExplicit: vsftpdTLSSettings,
	config.TLSImplicit: vsftpdTLSSettings + "implicit_ssl=YES\n",
}

// FTPServer is a running vsftpd.
type FTPServer struct {
	// Config reaches the server. Its Dir is not made yet.
	Config config.FTP
	// Root is the local folder behind the FTP path "/". Its folders .jail and etc are vsftpd's own.
	Root    string
	process *process
}

// FTP runs a vsftpd for the length of the test.
func FTP(t testing.TB, mode config.TLSMode) *FTPServer {
	t.Helper()
	server, err := StartFTP(t.TempDir(), mode)
	requireStarted(t, err)
	t.Cleanup(server.Stop)
	return server
}

// StartFTP runs a vsftpd with its files under dir.
func StartFTP(dir string, mode config.TLSMode) (*FTPServer, error) {
	vsftpd, err := findProgram("vsftpd", "vsftpd")
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	s := &FTPServer{Root: filepath.Join(dir, "root"), Config: config.FTP{
		User:     "anonymous",
		Password: config.Secret(rand.Text()),
		Dir:      "/packages",
		TLS:      mode,
		CAFile:   filepath.Join(dir, "ca.pem"),
		Timeout:  config.Duration{Duration: 30 * time.Second},
	}}
	// vsftpd confines a session by itself only when run by root, and then refuses a writable "/".
	jailed, err := jail(s.Root, vsftpd)
	if err != nil {
		return nil, err
	}
	if err := s.writeCredentials(); err != nil {
		return nil, err
	}
	command := func(port string) (*exec.Cmd, error) {
		settings := vsftpdSettings + vsftpdModeSettings[mode] + "listen_port=" + port + "\n"
		return jailed(vsftpdConfig), os.WriteFile(filepath.Join(s.Root, vsftpdConfig), []byte(settings), 0o600)
	}
	s.process, s.Config.Addr, err = serve(filepath.Join(dir, "server.log"), command, accepts)
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%w: cannot confine vsftpd (%w); run as root or allow user namespaces", errUnavailable, err)
	} else if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *FTPServer) writeCredentials() error {
	certificate, key, err := SelfSigned()
	if err != nil {
		return err
	}
	return errors.Join(
		// vsftpd looks up the anonymous user's account even though it never switches to it.
		os.MkdirAll(filepath.Join(s.Root, "etc"), 0o700),
		os.WriteFile(filepath.Join(s.Root, "etc", "passwd"), []byte("ftp:x:65534:65534::/:\n"), 0o600),
		os.WriteFile(s.Config.CAFile, certificate, 0o600),
		os.WriteFile(filepath.Join(s.Root, vsftpdKeyPair), append(key, certificate...), 0o600),
		os.WriteFile(filepath.Join(s.Root, vsftpdPasswords), []byte(s.Config.Password+"\n"), 0o600),
	)
}

func accepts(addr string) error {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return err
	}
	return conn.Close()
}

// TOML is the [ftp] section of a config.toml that uses the server.
func (s *FTPServer) TOML() string {
	c := s.Config
	return fmt.Sprintf("[ftp]\naddr = %q\nuser = %q\npassword = %q\ndir = %q\ntls = %q\nca_file = %q\ntimeout = %q\n",
		c.Addr, c.User, string(c.Password), c.Dir, c.TLS, c.CAFile, c.Timeout)
}

// Stop ends the server and its sessions, and leaves its files in place.
func (s *FTPServer) Stop() { s.process.stop(syscall.SIGKILL) }
