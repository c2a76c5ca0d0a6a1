package config

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
)

// Trusting gives TLS settings that trust the certificates of a ca_file or, without one, the machine's.
func Trusting(caFile string) (*tls.Config, error) {
	if caFile == "" {
		return &tls.Config{}, nil
	}
	certificates, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("%w; check ca_file", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s holds no PEM certificate; check ca_file", caFile)
	}
	return &tls.Config{RootCAs: roots}, nil
}
