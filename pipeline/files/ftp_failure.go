package files

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"os"
	"regexp"
	"strings"

	"github.com/jlaffaye/ftp"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

const (
	codeConnect  model.FailureCode = "ftp.connect"
	codeTimeout  model.FailureCode = "ftp.timeout"
	codeLost     model.FailureCode = "ftp.lost"
	codeLogin    model.FailureCode = "ftp.login"
	codeTLS      model.FailureCode = "ftp.tls"
	codeRefused  model.FailureCode = "ftp.refused"
	codeFull     model.FailureCode = "ftp.full"
	codeSize     model.FailureCode = "ftp.size"
	codeMissing  model.FailureCode = "ftp.missing"
	codeProtocol model.FailureCode = "ftp.protocol"
)

const (
	remedyTLS     = "check that ftp.tls is the mode the server expects"
	remedyPassive = "check that the server's passive ports can be reached"
	remedyLost    = "check the network and the server's log"
)

// Replies that the library has no name for.
const (
	statusTLSRequired   = 522
	statusPolicyRefusal = 534
)

// dialError is a connection that could not be made.
type dialError struct {
	control bool
	cause   error
}

func (e dialError) Error() string { return e.cause.Error() }

// replyCode is the code of the server's reply in err, or 0.
func replyCode(err error) int {
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		return reply.Code
	}
	return 0
}

// isRefusal is true if the server said no and is still listening.
func isRefusal(err error) bool {
	code := replyCode(err)
	return code != 0 && code != ftp.StatusNotAvailable
}

// diagnosis is a failure before it is told what was being done.
type diagnosis struct {
	code    model.FailureCode
	passing bool
	// cause is text, not an error, so that a lost connection cannot pass for io.EOF.
	cause, remedy string
}

func (c *session) failure(err error) error {
	if err == nil {
		return nil
	}
	return c.report(c.diagnose(err))
}

func (c *session) greetingFailure(err error) error {
	d := c.diagnose(err)
	switch {
	case d.code == codeTimeout && c.config.TLS != config.TLSImplicit:
		d.remedy += `; one that never greets may expect ftp.tls = "implicit", or speak SFTP, which is not FTP`
	case d.code == codeRefused && !d.passing && c.config.TLS == config.TLSExplicit:
		d.code, d.remedy = codeTLS, remedyTLS
	case d.code == codeRefused:
		d.remedy = "check the server's log and its limit on connections"
	}
	return c.report(d)
}

func (c *session) loginFailure(err error) error {
	// A server may repeat the command that it refuses.
	if reply, ok := errors.AsType[*textproto.Error](err); ok && c.config.Password != "" {
		reply.Msg = regexp.MustCompile(`(^|\W)`+regexp.QuoteMeta(string(c.config.Password))+`($|\W)`).ReplaceAllString(reply.Msg, "${1}"+c.config.Password.String()+"${2}")
	}
	d := c.diagnose(err)
	// The library gives a refused user name without its reply code.
	if d.code == codeRefused || d.code == codeProtocol {
		d.code, d.remedy = codeLogin, "check ftp.user, ftp.password and ftp.tls"
	}
	if errors.As(err, new(textproto.ProtocolError)) {
		d.cause = "the reply to the login was not FTP"
	}
	return c.report(d)
}

func (c *session) report(d diagnosis) error {
	if err := c.caller.Err(); err != nil {
		return err
	}
	if d.passing && (d.code == codeRefused || d.code == codeFull || d.code == codeLogin) {
		d.remedy += model.MayPass
	}
	cause := errMissing
	if d.code != codeMissing {
		cause = errors.New(d.cause + "; " + d.remedy)
	}
	return &model.Failure{Code: d.code, Passing: d.passing, Cause: fmt.Errorf("%s on %s: %w", c.action, c.config.Addr, cause)}
}

func (c *session) diagnose(err error) diagnosis {
	dropped := context.Cause(c.live)
	dial, dialFailed := errors.AsType[dialError](err)
	network, onNetwork := errors.AsType[*net.OpError](err)
	untrusted, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(dropped, os.ErrDeadlineExceeded):
		return diagnosis{codeTimeout, true, "the server was silent for " + c.config.Timeout.String(), "check it, or raise ftp.timeout"}
	case isUntrusted:
		return diagnosis{codeTLS, false, untrusted.Error(), "check the host in ftp.addr, and name the server's certificate or its issuer's in ftp.ca_file"}
	case errors.As(err, new(tls.RecordHeaderError)):
		return diagnosis{codeTLS, false, "the server did not answer in TLS", remedyTLS}
	case onNetwork && network.Op == "remote error": // How crypto/tls reports the server's alert.
		return diagnosis{codeTLS, false, network.Error(), "check the TLS versions and ciphers that the server allows"}
	case dropped != nil:
		return diagnosis{codeLost, true, "the connection was lost (" + dropped.Error() + ")", remedyLost}
	case dialFailed && dial.control:
		return diagnosis{codeConnect, true, dial.Error(), "check ftp.addr, and that the server is running"}
	case dialFailed:
		return diagnosis{codeConnect, true, dial.Error(), remedyPassive}
	case errors.Is(err, errMissing):
		return diagnosis{code: codeMissing}
	case errors.As(err, new(sizeError)):
		return diagnosis{codeSize, true, err.Error(), "check the server's free space, and what else writes to the file"}
	case replyCode(err) != 0:
		return diagnoseReply(err)
	case onNetwork || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return diagnosis{codeLost, true, "the transfer was cut (" + oneLine(err) + ")", remedyLost}
	}
	return diagnosis{codeProtocol, false, fmt.Sprintf("unexpected answer %.200q", err), "check that ftp.addr is an FTP server"}
}

func diagnoseReply(err error) diagnosis {
	code := replyCode(err)
	d := diagnosis{codeRefused, code/100 == 4, oneLine(err), "check the rights of ftp.user there"}
	switch code {
	case ftp.Status452, ftp.StatusExceededStorage:
		d.code, d.remedy = codeFull, "free some space on the server, or raise the user's quota"
	case ftp.StatusActionAborted: // All that vsftpd says of a full disk.
		d.remedy = "check the server's free space and its log"
	case ftp.StatusNotAvailable, ftp.StatusFileActionIgnored:
		d.remedy = "try again later"
	case ftp.StatusTransfertAborted:
		d.code, d.remedy = codeLost, remedyLost
	case ftp.StatusCanNotOpenDataConnection:
		d.code, d.remedy = codeConnect, remedyPassive
	case statusTLSRequired, statusPolicyRefusal:
		d.code, d.remedy = codeTLS, remedyTLS
	}
	return d
}

// oneLine flattens the errors that the library joins.
func oneLine(err error) string { return strings.ReplaceAll(err.Error(), "\n", ", ") }
