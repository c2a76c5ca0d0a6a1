package config

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"strings"

	"crowdpick/internal/model"
)

// LogFormat is how the server writes its log.
type LogFormat string

// The log formats.
const (
	LogText LogFormat = "text"
	LogJSON LogFormat = "json"
)

// LogLevel is the least that is logged.
type LogLevel string

// Level implements slog.Leveler.
func (l LogLevel) Level() (level slog.Level) {
	_ = level.UnmarshalText([]byte(l)) // The checker lets only slog's names through.
	return level
}

func (s *Server) settleServing(check *checker) {
	check.duration("server.drain", s.Drain)
	check.add(model.OneOf("server.log_format", "format", s.LogFormat, []LogFormat{LogText, LogJSON}))
	check.add(model.OneOf("server.log_level", "level", s.LogLevel, []LogLevel{"debug", "info", "warn", "error"}))
	if s.TLSCert != "" || s.TLSKey != "" {
		check.required("server.tls_cert", s.TLSCert, "the PEM file of the certificate that goes with tls_key")
		check.required("server.tls_key", s.TLSKey, "the PEM file of the key that goes with tls_cert")
		if strings.HasPrefix(s.PublicURL, "http:") {
			check.fail("server.public_url", "begins with http://, but with tls_cert callbacks are taken only over TLS; write https://")
		}
	}
	s.TLSCert, s.TLSKey, s.CAFile = absolute(check.dir, s.TLSCert), absolute(check.dir, s.TLSKey), absolute(check.dir, s.CAFile)
}

// URLOf gives the URL of an address that the server listens on.
func (s Server) URLOf(address string) string {
	if s.TLSCert != "" {
		return "https://" + address
	}
	return "http://" + address
}

// Certificate reads the certificate to serve with. It is nil without TLS.
func (s Server) Certificate() (*tls.Certificate, error) {
	if s.TLSCert == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(s.TLSCert, s.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("%w; server.tls_cert and server.tls_key must be PEM files of a certificate and its unencrypted key", err)
	}
	return &pair, nil
}
