package config

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"strings"

	"crowdpick/internal/model"
)

// Own is a config's server, as a client on its machine finds it.
type Own struct {
	Address string
	server  Server
}

// OwnServer finds a config's server. Like ClientToken it reads no other secret, since an operator's shell need not have them.
func OwnServer(path string) (Own, error) {
	config, dir, err := read(path)
	if err != nil {
		return Own{}, err
	}
	server := config.Server
	server.TLSCert, server.CAFile = absolute(dir, server.TLSCert), absolute(dir, server.CAFile)
	host, port, err := net.SplitHostPort(server.Listen)
	if err != nil {
		return Own{}, fmt.Errorf("%s: server.listen: %w", path, err)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return Own{net.JoinHostPort(host, port), server}, nil
}

// URL is where the server is called.
func (o Own) URL() string { return o.server.URLOf(o.Address) }

// Trust gives the TLS settings that recognise the server: by caFile, else by server.ca_file, else by
// its own certificate or the machine's. Since it is called by its address, a name is taken from its certificate.
func (o Own) Trust(caFile string) (*tls.Config, error) {
	trust, err := Trusting(cmp.Or(caFile, o.server.CAFile))
	if err != nil {
		return nil, err
	}
	leaf := firstCertificate(o.server.TLSCert)
	if leaf == nil {
		return trust, nil
	}
	if trust.RootCAs == nil {
		if trust.RootCAs, err = x509.SystemCertPool(); err != nil {
			return nil, err
		}
		trust.RootCAs.AddCert(leaf)
	}
	if len(leaf.DNSNames) > 0 {
		trust.ServerName = strings.Replace(leaf.DNSNames[0], "*", "any", 1)
	} else if len(leaf.IPAddresses) > 0 {
		trust.ServerName = leaf.IPAddresses[0].String()
	}
	return trust, nil
}

// firstCertificate is nil if the file cannot be read from here.
func firstCertificate(path string) *x509.Certificate {
	text, _ := os.ReadFile(path)
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if leaf, err := x509.ParseCertificate(block.Bytes); err == nil {
			return leaf
		}
	}
	return nil
}

// ClientToken gives the config's strongest token whose secret can be read, or the one that the server made.
func ClientToken(path string) (string, error) {
	config, dir, err := read(path)
	if err != nil {
		return "", err
	}
	if len(config.Tokens) == 0 {
		config.Server.DataDir = absolute(dir, config.Server.DataDir)
		secret, err := os.ReadFile(config.Server.AdminTokenPath())
		if err != nil {
			return "", fmt.Errorf("no token: %w; the first \"crowdpick serve\" writes it, or give one with --token", err)
		}
		return strings.TrimSpace(string(secret)), nil
	}
	for _, role := range []model.Role{model.RoleAdmin, model.RoleOperator, model.RoleViewer} {
		for _, token := range config.Tokens {
			if token.Role == role && token.Secret.resolve(dir) == nil {
				return string(token.Secret), nil
			}
		}
	}
	return "", fmt.Errorf("no token of %s can be read from here; give one with --token or CROWDPICK_TOKEN", path)
}

// DataDir gives the config's data folder, and reads no secret.
func DataDir(path string) (string, error) {
	config, dir, err := read(path)
	if err != nil {
		return "", err
	}
	return absolute(dir, config.Server.DataDir), nil
}
