package config

import (
	"fmt"
	"net"
	"os"
	"strings"

	"crowdpick/internal/model"
)

// ServerAddress gives the address at which a client on this machine finds the config's server.
// Like ClientToken it reads no other secret, since an operator's shell need not have them.
func ServerAddress(path string) (string, error) {
	config, _, err := read(path)
	if err != nil {
		return "", err
	}
	host, port, err := net.SplitHostPort(config.Server.Listen)
	if err != nil {
		return "", fmt.Errorf("%s: server.listen: %w", path, err)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port), nil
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
