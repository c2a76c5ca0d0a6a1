package testenv

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"crowdpick/internal/config"
)

const smtpUser = "crowdpick"

// SMTPStep is a point at which an SMTPServer asks its script.
type SMTPStep string

// The steps. The address is the sender's at StepMail, and otherwise the recipient's.
const (
	StepMail SMTPStep = "MAIL"
	StepRcpt SMTPStep = "RCPT"
	// StepData is after the whole mail has arrived.
	StepData SMTPStep = "DATA"
)

// ErrHangUp makes an SMTPServer drop the connection without a reply. At StepData it keeps the mail first.
var ErrHangUp = errors.New("hang up")

// Reply is a script's refusal.
func Reply(code int, text string) error {
	return &smtp.SMTPError{Code: code, EnhancedCode: smtp.NoEnhancedCode, Message: text}
}

// Mail is one that an SMTPServer has taken.
type Mail struct {
	From string
	To   []string
	Text []byte
}

// SMTPServer is a mail server in this process. It demands a login, and delivers nowhere.
type SMTPServer struct {
	Addr, Password, CAFile string
	mode                   config.TLSMode
	script                 func(step SMTPStep, address string) error

	mu     sync.Mutex
	mails  []Mail
	logins int
}

// SMTP runs a server for the length of the test. A nil script, or nil from it, accepts.
func SMTP(t testing.TB, mode config.TLSMode, script func(step SMTPStep, address string) error) *SMTPServer {
	t.Helper()
	s := &SMTPServer{Password: rand.Text(), CAFile: filepath.Join(t.TempDir(), "ca.pem"), mode: mode, script: script}
	certificate, key, err := SelfSigned()
	requireStarted(t, err)
	pair, err := tls.X509KeyPair(certificate, key)
	requireStarted(t, cmp.Or(err, os.WriteFile(s.CAFile, certificate, 0o600)))
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	requireStarted(t, err)
	s.Addr = listener.Addr().String()

	server := smtp.NewServer(smtp.BackendFunc(func(conn *smtp.Conn) (smtp.Session, error) { return &smtpSession{server: s, conn: conn}, nil }))
	server.ErrorLog, server.AllowInsecureAuth = log.New(io.Discard, "", 0), mode == config.TLSNone
	switch secure := (&tls.Config{Certificates: []tls.Certificate{pair}}); mode {
	case config.TLSExplicit:
		server.TLSConfig = secure
	case config.TLSImplicit:
		listener = tls.NewListener(listener, secure)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _, _ = server.Close(), listener.Close() })
	return s
}

// Keys are those of a [channels.NAME] section that uses the server. It still needs from, subject and a body.
func (s *SMTPServer) Keys() string {
	return fmt.Sprintf("kind = \"smtp\"\naddr = %q\nuser = %q\npassword = %q\ntls = %q\nca_file = %q\n", s.Addr, smtpUser, s.Password, s.mode, s.CAFile)
}

// Mails gives those taken so far.
func (s *SMTPServer) Mails() []Mail {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.mails)
}

// Logins counts the connections that have logged in.
func (s *SMTPServer) Logins() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logins
}

type smtpSession struct {
	server   *SMTPServer
	conn     *smtp.Conn
	loggedIn bool
	mail     Mail
}

func (s *smtpSession) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *smtpSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if s.loggedIn = user == smtpUser && password == s.server.Password; !s.loggedIn {
			return smtp.ErrAuthFailed
		}
		s.server.mu.Lock()
		defer s.server.mu.Unlock()
		s.server.logins++
		return nil
	}), nil
}

func (s *smtpSession) Mail(from string, _ *smtp.MailOptions) error {
	if !s.loggedIn {
		return smtp.ErrAuthRequired
	}
	s.mail = Mail{From: from}
	return s.answer(s.ask(StepMail, from))
}

func (s *smtpSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	err := s.ask(StepRcpt, to)
	if err == nil {
		s.mail.To = append(s.mail.To, to)
	}
	return s.answer(err)
}

func (s *smtpSession) Data(content io.Reader) (err error) {
	if s.mail.Text, err = io.ReadAll(content); err != nil {
		return err
	}
	if err = s.ask(StepData, s.mail.To[0]); err == nil || errors.Is(err, ErrHangUp) {
		s.server.mu.Lock()
		s.server.mails = append(s.server.mails, s.mail)
		s.server.mu.Unlock()
	}
	return s.answer(err)
}

func (s *smtpSession) ask(step SMTPStep, address string) error {
	if s.server.script == nil {
		return nil
	}
	return s.server.script(step, address)
}

func (s *smtpSession) answer(err error) error {
	if errors.Is(err, ErrHangUp) {
		_ = s.conn.Conn().Close()
	}
	return err
}

func (s *smtpSession) Reset() {}

func (s *smtpSession) Logout() error { return nil }
