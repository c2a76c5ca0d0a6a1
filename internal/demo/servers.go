package demo

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"path"

	"github.com/go-sql-driver/mysql"

	"crowdpick/internal/config"
)

var ftpSchemes = map[string]struct {
	tls  config.TLSMode
	port string
}{
	"ftp":   {config.TLSNone, "21"},
	"ftpes": {config.TLSExplicit, "21"},
	"ftps":  {config.TLSImplicit, "990"},
}

// ParseMySQL reads a DSN, and gives nil for "". Its error does not repeat the DSN, which holds a password.
func ParseMySQL(dsn string) (*mysql.Config, error) {
	if dsn == "" {
		return nil, nil
	}
	parsed, err := mysql.ParseDSN(dsn)
	if err != nil {
		return nil, errors.New("this is not a DSN; write it as USER:PASSWORD@tcp(HOST:PORT)/")
	}
	return parsed, nil
}

// ParseFTP reads a URL, and gives nil for "". Its error does not repeat the URL, which holds a password.
func ParseFTP(text string) (*config.FTP, error) {
	if text == "" {
		return nil, nil
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || parsed.RawQuery != "" || parsed.Fragment != "" {
		return nil, errors.New("this is not an FTP URL; write it as ftp://USER:PASSWORD@HOST:PORT/FOLDER, with any / ? # % in the password percent-encoded")
	}
	scheme, known := ftpSchemes[parsed.Scheme]
	if !known {
		return nil, errors.New("the URL must begin with ftp://, ftps:// (implicit TLS) or ftpes:// (explicit TLS)")
	}
	password, _ := parsed.User.Password()
	return &config.FTP{
		Addr:     net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), scheme.port)),
		User:     cmp.Or(parsed.User.Username(), "anonymous"),
		Password: config.Secret(password),
		Dir:      path.Join("/", parsed.Path),
		TLS:      scheme.tls,
	}, nil
}
