package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const example = `
[server]
listen = "127.0.0.1:9640"
public_url = "http://127.0.0.1:9640"
data_dir = "state"
timezone = "Asia/Shanghai"
[[tokens]]
name = "ops"
role = "admin"
secret = "env:OPS_TOKEN"
[ftp]
addr = "127.0.0.1:21"
user = "crowdpick"
password = "file:ftp.password"
dir = "/out"
tls = "explicit"
[databases.crm]
driver = "mysql"
dsn = "reader:hunter2@tcp(127.0.0.1:3306)/crm"
timezone = "UTC"
[databases.local]
driver = "sqlite"
dsn = "people.db"
[pick]
quota_codes = ["user_info"]
timeout = "1h"
retry_base = "30s"
retry_max = 0
dedup_memory_mib = 64
phone_prefix = "+33"
preview_timeout = "5s"
[sources.user_info]
database = "crm"
table = "users"
key = "user_id"
slots = 2
fields.mobile = { kind = "phone" }
fields.id_card = { aes_key = "hunter2-16-bytes" }
fields.email = { kind = "email", aes_key = "base64:aHVudGVyMi1pbi0yNC1ieXRlcy0tLS0t", aes_mode = "cbc", aes_iv = "hex:30313233343536373839616263646566" }
[excludes.banned]
source = "user_info"
always = true
[excludes.dnc]
file = "dnc.csv"
field = "mobile"
[excludes.bounced]
file = "ftp:/lists/bounced.csv"
field = "email"
[files]
encoding = "gbk"
`

func same(t *testing.T, want string, got ...any) {
	t.Helper()
	if line := strings.TrimSpace(fmt.Sprintln(got...)); line != want {
		t.Errorf("got %s, want %s", line, want)
	}
}

func TestLoadReadsEveryKey(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("OPS_TOKEN", "hunter2-token")
	for name, text := range map[string]string{"config.toml": example, "ftp.password": "hunter2-ftp\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c, err := Load(filepath.Join(dir, "config.toml"))
	if err != nil {
		t.Fatal(err)
	}
	same(t, "127.0.0.1:9640 http://127.0.0.1:9640 Asia/Shanghai", c.Server.Listen, c.Server.PublicURL, c.Server.Timezone.Location)
	same(t, "ops admin hunter2-token", c.Tokens[0].Name, c.Tokens[0].Role, string(c.Tokens[0].Secret))
	same(t, "127.0.0.1:21 crowdpick hunter2-ftp /out explicit", c.FTP.Addr, c.FTP.User, string(c.FTP.Password), c.FTP.Dir, c.FTP.TLS)
	same(t, "UTC Asia/Shanghai", c.Databases["crm"].Timezone.Location, c.Databases["local"].Timezone.Location)
	same(t, "[user_info] 1h0m0s 30s 0 64 +33", c.Pick.QuotaCodes, c.Pick.Timeout, c.Pick.RetryBase, c.Pick.RetryMax, c.Pick.DedupMemoryMiB, c.Pick.PhonePrefix)
	source := c.Sources["user_info"]
	same(t, "crm users user_id 2 phone", source.Database, source.Table, source.Key, source.Slots, source.Fields["mobile"].Kind)
	card, email := source.Fields["id_card"], source.Fields["email"]
	same(t, "secret ecb hunter2-16-bytes", card.Kind, card.AESMode, string(card.AESKey))
	same(t, "email cbc hunter2-in-24-bytes----- 0123456789abcdef", email.Kind, email.AESMode, string(email.AESKey), string(email.AESIV))
	same(t, "[banned bounced dnc] gbk 5s", c.ExcludeNames(), c.Files.Encoding, c.Pick.PreviewTimeout)
	same(t, "{user_info  user_id true} { ftp:/lists/bounced.csv email false}", c.Excludes["banned"], c.Excludes["bounced"])
	same(t, filepath.Join(dir, "dnc.csv"), c.Excludes["dnc"].File)
	same(t, filepath.Join(dir, "state"), c.Server.DataDir)
	same(t, filepath.Join(dir, "people.db"), string(c.Databases["local"].DSN))
	if printed := fmt.Sprintf("%+v %+v", c, c.FTP); strings.Contains(printed, "hunter2") {
		t.Errorf("a printed config shows a secret: %s", printed)
	}
}

func TestEverySectionIsOptional(t *testing.T) {
	c, err := Parse("", "/etc/crowdpick")
	if err != nil {
		t.Fatal(err)
	}
	same(t, "127.0.0.1:8640 /etc/crowdpick/data <nil>", c.Server.Listen, c.Server.DataDir, c.FTP)
	same(t, "30s []", c.Pick.PreviewTimeout, c.ExcludeNames())
	same(t, "2h0m0s 1m0s 3 256 +86", c.Pick.Timeout, c.Pick.RetryBase, c.Pick.RetryMax, c.Pick.DedupMemoryMiB, c.Pick.PhonePrefix)
}

const clusterExample = `
[server]
callback_listen = "127.0.0.1:9641"
public_url = "https://picks.example.com/"
timezone = "Asia/Shanghai"
[ftp]
addr = "127.0.0.1:21"
[databases.crm]
dsn = "reader@tcp(127.0.0.1:3306)/crm"
[sources.people]
database = "crm"
key = "id"
[sources.events]
flow = "big"
key = "user_id"
columns = { user_id = "bigint", event = "string" }
[azkaban]
url = "http://127.0.0.1:8081/"
user = "picker"
password = "hunter2-azkaban"
timezone = "UTC"
poll_interval = "1s"
timeout = "9s"
[azkaban.flows.big]
projects = ["one", "two"]
command = "run it"
engine = "sqlite"
[executor]
token = "hunter2-executor"
spark = ["shell", "--master", "yarn"]
sqlite = "cluster.db"
patience = "3m"
`

func TestClusterKeysAndTheirDefaults(t *testing.T) {
	c, err := Parse(clusterExample, "/etc/crowdpick")
	if err != nil {
		t.Fatal(err)
	}
	a, e := c.Azkaban, c.Executor
	same(t, "127.0.0.1:9641 https://picks.example.com", c.Server.CallbackListen, c.Server.PublicURL)
	same(t, "http://127.0.0.1:8081 picker hunter2-azkaban UTC 1s 9s", a.URL, a.User, string(a.Password), a.Timezone.Location, a.PollInterval, a.Timeout)
	same(t, "{[one two] run it sqlite} map[event:string user_id:bigint]", a.Flows["big"], c.Sources["events"].Columns)
	same(t, "hunter2-executor [shell --master yarn] /etc/crowdpick/cluster.db 3m0s", string(e.Token), e.Spark, e.SQLite, e.Patience)
	same(t, "[people] people big", c.Pick.QuotaCodes, c.QueueOf("people"), c.QueueOf("events"))
	if printed := fmt.Sprintf("%+v %+v", c, a); strings.Contains(printed, "hunter2") {
		t.Errorf("a printed config shows a secret: %s", printed)
	}

	least, _, _ := strings.Cut(clusterExample, `timezone = "UTC"`)
	if c, err = Parse(least+"flows.big.projects = ['one']", "/"); err != nil {
		t.Fatal(err)
	}
	same(t, "Asia/Shanghai 5s 30s", c.Azkaban.Timezone.Location, c.Azkaban.PollInterval, c.Azkaban.Timeout)
	same(t, "{[one] crowdpick execute --config /etc/crowdpick/executor.toml spark}", c.Azkaban.Flows["big"])
	same(t, "[spark-shell] 10m0s", c.Executor.Spark, c.Executor.Patience)
}

func TestClusterRefusals(t *testing.T) {
	for _, c := range []struct{ old, edited, says string }{
		{`127.0.0.1:9641`, `9641`, `server.callback_listen: `},
		{`https://picks`, `picks`, `server.public_url: is not an address`},
		{`http://127`, `http://picker:hunter2@127`, `azkaban.url: is not an address`},
		{`url = "http://127.0.0.1:8081/"`, ``, `azkaban.url: `},
		{`user = "picker"`, ``, `azkaban.user: is missing`},
		{`hunter2-azkaban`, `env:CROWDPICK_NOT_SET`, `azkaban.password: the environment variable CROWDPICK_NOT_SET`},
		{`"1s"`, `1`, `azkaban.poll_interval: is a bare number`},
		{`"9s"`, `9`, `azkaban.timeout: is a bare number`},
		{`projects`, `project`, `did you mean "projects"?`},
		{`["one", "two"]`, `[]`, `azkaban.flows.big.projects: 0 is out of range`},
		{`"two"`, `"one"`, `azkaban.flows.big.projects: "one" is listed twice`},
		{`"two"`, `"2 b"`, `"2 b" is not a name that Azkaban takes`},
		{`flows.big`, `flows."../big"`, `"../big" is not a name that Azkaban takes`},
		{`flows.big`, `flows.people`, `azkaban.flows.people: has the name of a source`},
		{`engine = "sqlite"`, `engine = "sprak"`, `azkaban.flows.big.engine: unknown engine "sprak"`},
		{`flow = "big"`, `flow = "bigg"`, `sources.events.flow: unknown flow "bigg"; did you mean "big"?`},
		{`columns =`, `#`, `sources.events.columns: is missing`},
		{"[ftp]\naddr", `#`, `sources.events: is picked on the cluster, whose files come by FTP`},
		{`[ftp]`, "[pick]\nquota_codes = []\n[ftp]", `sources.people: is not picked here; add "people" to pick.quota_codes, or give it a flow`},
		{`hunter2-executor`, `env:CROWDPICK_NOT_SET`, `executor.token: the environment variable CROWDPICK_NOT_SET`},
		{`"3m"`, `3`, `executor.patience: is a bare number`},
	} {
		text := strings.Replace(clusterExample, c.old, c.edited, 1)
		if _, err := Parse(text, t.TempDir()); err == nil || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("with %s: got %v, want %s and no secret", c.edited, err, c.says)
		}
	}
}

func TestRefusalsNameThePlaceAndNoSecret(t *testing.T) {
	t.Setenv("OPS_TOKEN", "hunter2-token")
	for _, c := range []struct{ old, edited, says string }{
		{`data_dir`, `datadir`, `line 5: server.datadir: unknown key "datadir"; did you mean "data_dir"?`},
		{`[pick]`, `[picks]`, `line 24: picks: unknown key "picks"; did you mean "pick"?`},
		{`password = "`, `pasword = "`, `line 14: ftp.pasword: unknown key "pasword"; did you mean "password"?`},
		{`role`, `rol`, `line 9: tokens.rol: unknown key "rol"; did you mean "role"?`},
		{` = { kind = "phone" }`, `.knd = "phone"`, `line 37: sources.user_info.fields.mobile.knd: unknown key "knd"; did you mean "kind"?`},
		{`"1h"`, `"1 hour"`, `line 26: "1 hour" is not a length of time`},
		{`"1h"`, `3600`, `pick.timeout: is a bare number`},
		{`"30s"`, `"-30s"`, `line 27: "-30s" is not a length of time`},
		{`"UTC"`, `"Beijing"`, `line 20: "Beijing" is not a time zone`},
		{`"UTC"`, `8`, `"8" is not a time zone`},
		{`/crm"`, `/crm`, `line 19: `},
		{`"hunter2-ftp"`, `hunter2`, `line 14: `},
		{`"admin"`, `"admn"`, `tokens[0].role: unknown role "admn"; did you mean "admin"?`},
		{`OPS_TOKEN`, `CROWDPICK_NOT_SET`, `tokens[0].secret: the environment variable CROWDPICK_NOT_SET is not set`},
		{`env:OPS_TOKEN`, ``, `tokens[0].secret: is missing`},
		{`[ftp]`, "[[tokens]]\nname = 'b'\nrole = 'viewer'\nsecret = 'hunter2-token'\n[ftp]", `tokens[1].secret: is also an earlier token's`},
		{`"/out"`, `"out"`, `ftp.dir: "out" must be absolute`},
		{`"phone"`, `"phon"`, `did you mean "phone"?`},
		{`database = "crm"`, `database = "crn"`, `sources.user_info.database: unknown database "crn"; did you mean "crm"?`},
		{`key = "user_id"`, ``, `sources.user_info.key: is missing`},
		{`slots = 2`, `slots = -1`, `sources.user_info.slots: -1 is out of range`},
		{`mib = 64`, `mib = 0`, `pick.dedup_memory_mib: 0 is out of range`},
		{`"5s"`, `"soon"`, `line 31: "soon" is not a length of time`},
		{`hunter2-16-bytes`, `hunter2`, `fields.id_card.aes_key: must be 16, 24 or 32 bytes`},
		{`hunter2-16-bytes`, `hex:hunter2-16-b`, `fields.id_card.aes_key: must be 16, 24 or 32 bytes`},
		{`hunter2-16-bytes`, `env:CROWDPICK_NOT_SET`, `aes_key: the environment variable CROWDPICK_NOT_SET is not set`},
		{`aes_key = "hunter2-16-bytes"`, `aes_mode = "gcm"`, `fields.id_card.aes_key: must be`},
		{`"cbc"`, `"cbx"`, `unknown mode "cbx"; did you mean "cbc"?`},
		{`"cbc"`, `"gcm"`, `fields.email.aes_iv: belongs to aes_mode = "cbc"`},
		{`hex:3031`, `hex:`, `fields.email.aes_iv: must be 16 bytes`},
		{`source = "user_info"`, `source = "user_inf"`, `excludes.banned.source: unknown source "user_inf"; did you mean "user_info"?`},
		{`source = "user_info"`, ``, `excludes.banned: needs either a source or a file`},
		{`always = true`, `file = "a.csv"`, `excludes.banned: needs either a source or a file`},
		{`always`, `allways`, `unknown key "allways"; did you mean "always"?`},
		{`field = "mobile"`, ``, `excludes.dnc.field: is missing`},
		{`ftp:/lists`, `ftp://127.0.0.1`, `excludes.bounced.file: `},
		{`"gbk"`, `"chinese-ish"`, `files.encoding: "chinese-ish" is not a known encoding`},
	} {
		text := strings.Replace(strings.Replace(example, "file:ftp.password", "hunter2-ftp", 1), c.old, c.edited, 1)
		if _, err := Parse(text, t.TempDir()); err == nil || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("with %s: got %v, want %s and no secret", c.edited, err, c.says)
		}
	}
}
