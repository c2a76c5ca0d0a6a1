package config

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"path"
)

var ftpSchemes = map[string]struct {
	tls  TLSMode
	port string
}{
	"ftp":   {TLSNone, "21"},
	"ftpes": {TLSExplicit, "21"},
	"ftps":  {TLSImplicit, "990"},
}

// ParseFTP reads a URL, and gives nil for "". Its error does not repeat the URL, which holds a password.
func ParseFTP(text string) (*FTP, error) {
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
	return &FTP{
		Addr:     net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), scheme.port)),
		User:     cmp.Or(parsed.User.Username(), "anonymous"),
		Password: Secret(password),
		Dir:      path.Join("/", parsed.Path),
		TLS:      scheme.tls,
	}, nil
}
