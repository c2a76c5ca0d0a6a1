package channel

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/wneessen/go-mail/smtp"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

const (
	codeMailConnect  model.FailureCode = "smtp.connect"
	codeMailTLS      model.FailureCode = "smtp.tls"
	codeMailLogin    model.FailureCode = "smtp.login"
	codeMailSender   model.FailureCode = "smtp.sender"
	codeMailLost     model.FailureCode = "smtp.lost"
	codeMailTemplate model.FailureCode = "smtp.template"

	statusClosing = 421
	// lastWordLimit is how long a server has to answer a goodbye, or to end a mail when sending is stopped.
	lastWordLimit = 2 * time.Second
)

var mailRemedies = map[model.FailureCode]string{
	codeMailConnect: "check the channel's addr and tls, and that the server is running",
	codeMailTLS:     "check the channel's tls, addr and ca_file",
	codeMailLogin:   "check the channel's user, password and tls",
	codeMailSender:  "check the channel's from and user",
	codeMailLost:    "check the network and the server's log",
}

// Many servers refuse a sender, or a client that has not logged in, only once they are given a recipient.
var (
	refusesSender   = regexp.MustCompile(`(?i)^53[05] |^\d+ 5\.1\.[78] |(sender address|client host|helo command) rejected|sender verify failed`)
	refusesToRelay  = regexp.MustCompile(`(?i)relay(ing)? (access )?(denied|not permitted)|unable to relay`)
	errNoMechanisms = errors.New("it offers none of the logins PLAIN, LOGIN and CRAM-MD5")
)

// mailSession is one connection to a mail server. The library's calls take no context: abort is what ends them.
type mailSession struct {
	mailer *mailer
	socket net.Conn
	client *smtp.Client
}

func (m *mailer) dial(ctx context.Context) (*mailSession, *model.Failure) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", m.settings.Addr)
	s := &mailSession{mailer: m, socket: socket}
	if err != nil {
		return nil, s.failure(ctx, codeMailConnect, err)
	}
	defer context.AfterFunc(ctx, s.abort)()
	if code, err := s.greet(); err != nil {
		s.abort()
		return nil, s.failure(ctx, code, err)
	}
	return s, nil
}

func (s *mailSession) greet() (failed model.FailureCode, err error) {
	settings, trust, conn := s.mailer.settings, s.mailer.tls, s.socket
	if settings.TLS == config.TLSImplicit {
		secure := tls.Client(conn, trust)
		if conn, err = secure, secure.Handshake(); err != nil {
			return codeMailTLS, err
		}
	}
	if s.client, err = smtp.NewClient(conn, trust.ServerName); err != nil {
		return codeMailConnect, err
	}
	host, _ := os.Hostname()
	if err := s.client.Hello(cmp.Or(host, "localhost")); err != nil {
		return codeMailConnect, err
	}
	if settings.TLS == config.TLSExplicit {
		if err := s.client.StartTLS(trust); err != nil {
			return codeMailTLS, err
		}
	}
	if settings.User == "" {
		return "", nil
	}
	return codeMailLogin, s.logIn(settings.User, string(settings.Password), trust.ServerName)
}

// logIn goes ahead without TLS, since a channel with a user lacks that only if the config says so.
func (s *mailSession) logIn(user, password, host string) error {
	_, offered := s.client.Extension("AUTH")
	switch mechanisms := strings.Fields(strings.ToUpper(offered)); {
	case slices.Contains(mechanisms, "PLAIN"):
		return s.client.Auth(smtp.PlainAuth("", user, password, host, true))
	case slices.Contains(mechanisms, "LOGIN"):
		return s.client.Auth(smtp.LoginAuth(user, password, host, true))
	case slices.Contains(mechanisms, "CRAM-MD5"):
		return s.client.Auth(smtp.CRAMMD5Auth(user, password))
	}
	return errNoMechanisms
}

func (s *mailSession) from(ctx context.Context, sender string) *model.Failure {
	defer context.AfterFunc(ctx, s.abort)()
	err := s.client.Mail(pathOf(sender))
	if code, _ := replyIn(err); code != 0 {
		return s.failure(ctx, codeMailSender, err)
	} else if err != nil {
		return s.failure(ctx, codeMailLost, err)
	}
	return nil
}

// deliver ends the mail that from began, and says whether the session can take another.
func (s *mailSession) deliver(ctx context.Context, address string, text []byte) (result mailResult, sound bool) {
	stop := context.AfterFunc(ctx, func() {
		if errors.Is(context.Cause(ctx), errSilent) {
			s.abort()
		} else { // Cutting it off now would leave the person unknown.
			time.AfterFunc(lastWordLimit, s.abort)
		}
	})
	defer func() { sound = stop() && sound }()
	if takesUTF8, _ := s.client.Extension("SMTPUTF8"); !takesUTF8 && strings.ContainsFunc(address, func(letter rune) bool { return letter > unicode.MaxASCII }) {
		return mailResult{outcome: model.OutcomeRejected, reason: "the address is not ASCII, and the server lacks SMTPUTF8"}, s.client.Reset() == nil
	}
	ended, err := s.transmit(address, text)
	code, reply := replyIn(err)
	// The address goes, so that people who were refused alike have one reason.
	reason := discreet(strings.ReplaceAll(reply, address, "…"))
	switch {
	case err == nil:
		return mailResult{outcome: model.OutcomeDelivered}, true
	case code < 400 || code >= 600:
		lost := s.failure(ctx, codeMailLost, err)
		if ended {
			return mailResult{model.OutcomeUnknown, "sent, but not confirmed: " + lost.Error(), lost}, false
		}
		return mailResult{model.OutcomeFailed, lost.Error(), lost}, false
	case code >= 500 && refusesSender.MatchString(reply):
		return mailResult{obstacle: s.failure(ctx, codeMailSender, err)}, false
	case code < 500 || refusesToRelay.MatchString(reply):
		return mailResult{outcome: model.OutcomeFailed, reason: reason}, code != statusClosing && s.client.Reset() == nil
	}
	return mailResult{outcome: model.OutcomeRejected, reason: reason}, s.client.Reset() == nil
}

// transmit says whether it came to the dot that ends a mail. Before that, the server cannot have taken it.
func (s *mailSession) transmit(address string, text []byte) (ended bool, err error) {
	if err := s.client.Rcpt(pathOf(address)); err != nil {
		return false, err
	}
	data, err := s.client.Data()
	if err != nil {
		return false, err
	}
	if _, err := data.Write(text); err != nil {
		return false, err
	}
	return true, data.Close()
}

// replyIn gives the server's reply within err, on one line, or 0.
func replyIn(err error) (code int, reply string) {
	if found, ok := errors.AsType[*textproto.Error](err); ok {
		return found.Code, fmt.Sprintf("%d %s", found.Code, oneLine(found.Msg))
	}
	return 0, ""
}

func (s *mailSession) failure(ctx context.Context, code model.FailureCode, err error) *model.Failure {
	if failure := interrupted(ctx, model.ChannelSMTP, s.mailer.Target()); failure != nil {
		return failure
	}
	status, reply := replyIn(err)
	cause := cmp.Or(reply, err.Error())
	if password := s.mailer.settings.Password; code == codeMailLogin && password != "" {
		cause = strings.ReplaceAll(cause, string(password), password.String())
	}
	return &model.Failure{
		Code: code, Passing: status/100 == 4 || status == 0 && (code == codeMailConnect || code == codeMailLost),
		Cause: fmt.Errorf("%s: %s; %s", s.mailer.Target(), discreet(cause), mailRemedies[code]),
	}
}

func (s *mailSession) abort() { _ = s.socket.Close() }

// Close says goodbye.
func (s *mailSession) Close() {
	_ = s.socket.SetDeadline(time.Now().Add(lastWordLimit))
	_ = s.client.Quit()
	s.abort()
}
