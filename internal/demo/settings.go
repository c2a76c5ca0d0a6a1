package demo

import (
	"fmt"
	"path"

	"github.com/pelletier/go-toml/v2"

	"crowdpick/internal/config"
)

const configFormat = `
[server]
listen = %q
data_dir = %q

[[tokens]]
name = "admin"
role = "admin"
secret = "file:` + adminFile + `"

[[tokens]]
name = "executor"
role = "executor"
secret = "file:` + executorFile + `"

[ftp]
%s
[databases.shop]
driver = %q
dsn = %q

[pick]
retry_base = %q

[sources.user_info]
database = "shop"
key = "user_id"
slots = 2
channel = "sms"
fields.mobile = { kind = "phone" }
fields.email = { kind = "email" }
fields.card = { aes_key = %q, aes_mode = "gcm" }

[sources.orders]
database = "shop"
key = "user_id"
channel = "partner"

[sources.blacklist]
database = "shop"
key = "user_id"

[excludes.blacklist]
source = "blacklist"
always = true

[sources.app_events]
flow = "app_picks"
key = "user_id"
channel = "partner"
columns = { event_id = "bigint", user_id = "bigint", event = "string", product = "string", platform = "string", happened_at = "timestamp" }

# Simulated, and only while the demo runs. SQLite stands in for Spark.
[azkaban]
url = %q
user = %q
password = %q
poll_interval = "2s"

[azkaban.flows.app_picks]
projects = ["demo_1", "demo_2"]
engine = "sqlite"
%s`

const pushFormat = `
[push]
retry_every = %q

# Simulated, and only while the demo runs. It fails now and then, and reaches nobody.
[channels.sms]
kind = "webhook"
url = %q
batch = 100
rate = %d
fields = { to = "mobile" }

[channels.partner]
kind = "ftp"
%s`

// The pace of pushes and retries in a demo that is watched, and in one that is not.
const (
	watchableRate  = 200
	watchableRetry = "4s"
	headlessRetry  = "100ms"
)

// executorFormat is the config of the simulator's jobs, which lies one folder down.
const executorFormat = `[ftp]
%s
[executor]
token = "file:../` + executorFile + `"
sqlite = "../` + clusterFile + `"
`

// settings is what differs from one demo's config.toml to the next.
type settings struct {
	listen   string
	ftp      config.FTP
	database config.Database
	aesKey   config.Secret
	cluster  cluster
	gateway  string
	mailbox  string
	headless bool
}

func (s settings) text() (string, error) {
	ftp, err := ftpKeys(s.ftp)
	if err != nil {
		return "", err
	}
	command, err := toml.Marshal(map[string]string{"command": s.cluster.command})
	if err != nil {
		return "", err
	}
	pushes, err := s.pushText()
	return fmt.Sprintf(configFormat, s.listen, dataFolder, ftp, s.database.Driver, string(s.database.DSN), s.retryWait(), string(s.aesKey),
		s.cluster.url, azkabanUser, string(s.cluster.password), command) + pushes + loadsText + fmt.Sprintf(senderFormat, s.gateway+"/alert"), err
}

func (s settings) retryWait() string {
	if s.headless {
		return headlessRetry
	}
	return watchableRetry
}

func (s settings) pushText() (string, error) {
	rate := watchableRate
	if s.headless {
		rate = 0
	}
	outbox, err := toml.Marshal(map[string]string{"dir": path.Join(s.ftp.Dir, outboxFolder)})
	return fmt.Sprintf(pushFormat, s.retryWait(), s.gateway, rate, outbox) + fmt.Sprintf(messagesFormat, s.mailbox), err
}

func (s settings) executorText() (string, error) {
	if s.ftp.Password == "file:"+passwordFile {
		s.ftp.Password = "file:../" + passwordFile
	}
	ftp, err := ftpKeys(s.ftp)
	return fmt.Sprintf(executorFormat, ftp), err
}

// ftpKeys leaves the quoting to the library, since the values may come from the command line.
func ftpKeys(ftp config.FTP) ([]byte, error) {
	return toml.Marshal(map[string]string{
		"addr": ftp.Addr, "user": ftp.User, "password": string(ftp.Password), "dir": ftp.Dir, "tls": string(ftp.TLS),
	})
}
