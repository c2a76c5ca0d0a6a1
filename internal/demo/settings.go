package demo

import (
	"fmt"

	"github.com/pelletier/go-toml/v2"

	"crowdpick/internal/config"
)

const configFormat = `
[server]
listen = %q
data_dir = %q

[ftp]
%s
[databases.shop]
driver = %q
dsn = %q

[pick]
retry_base = "6s"

[sources.user_info]
database = "shop"
key = "user_id"
slots = 2
fields.mobile = { kind = "phone" }
fields.email = { kind = "email" }
fields.card = { aes_key = %q, aes_mode = "gcm" }

[sources.orders]
database = "shop"
key = "user_id"

[sources.blacklist]
database = "shop"
key = "user_id"

[excludes.blacklist]
source = "blacklist"
always = true
`

// settings is what differs from one demo's config.toml to the next.
type settings struct {
	listen   string
	ftp      config.FTP
	database config.Database
	aesKey   config.Secret
}

func (s settings) text() (string, error) {
	// These may come from the command line, so the library quotes them.
	ftp, err := toml.Marshal(map[string]string{
		"addr": s.ftp.Addr, "user": s.ftp.User, "password": string(s.ftp.Password), "dir": s.ftp.Dir, "tls": string(s.ftp.TLS),
	})
	return fmt.Sprintf(configFormat, s.listen, dataFolder, ftp, s.database.Driver, string(s.database.DSN), string(s.aesKey)), err
}
