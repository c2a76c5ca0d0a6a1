package cli

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"crowdpick/internal/client"
	"crowdpick/internal/config"
)

func configFlag(flags *pflag.FlagSet, path *string) {
	flags.StringVar(path, "config", "config.toml", "the config `FILE`")
}

// connection holds the flags with which a client finds its server.
type connection struct{ server, token, caFile, config string }

func (c *connection) addFlags(flags *pflag.FlagSet) {
	// The environment is no flag's default, or --help would print the token.
	flags.StringVar(&c.server, "server", "", "the server's `URL` or HOST:PORT (default: $CROWDPICK_SERVER, else the config's)")
	flags.StringVar(&c.token, "token", "", "the `TOKEN` to call with (default: $CROWDPICK_TOKEN, else the config's)")
	flags.StringVar(&c.caFile, "ca-file", "", "the PEM `FILE` of certificates to know the server by (default: $CROWDPICK_CA_FILE, else the config's)")
	configFlag(flags, &c.config)
}

func (c *connection) connect() (*client.Client, error) {
	server, token := cmp.Or(c.server, os.Getenv("CROWDPICK_SERVER")), cmp.Or(c.token, os.Getenv("CROWDPICK_TOKEN"))
	caFile := cmp.Or(c.caFile, os.Getenv("CROWDPICK_CA_FILE"))
	if server != "" && token != "" {
		return connectTo(server, token, caFile)
	}
	own, err := config.OwnServer(c.config)
	if err != nil {
		return nil, fmt.Errorf("%w\nto call a server without reading the config, give both --server and --token", err)
	}
	if server == "" || server == own.Address {
		server = own.URL()
	}
	if named, err := url.Parse(client.New(server, "").Server()); err != nil || named.Host != own.Address {
		return nil, misusef("the token of %s is for %s and is sent to no other server; give one with --token or CROWDPICK_TOKEN", c.config, own.Address)
	}
	if token == "" {
		if token, err = config.ClientToken(c.config); err != nil {
			return nil, err
		}
	}
	trust, err := own.Trust(caFile)
	return client.NewTrusting(server, token, trust), err
}

// connectTo needs no config. Whoever names a CA means TLS, unless the URL says otherwise.
func connectTo(server, token, caFile string) (*client.Client, error) {
	if caFile != "" && !strings.Contains(server, "://") {
		server = "https://" + server
	}
	trust, err := config.Trusting(caFile)
	return client.NewTrusting(server, token, trust), err
}
