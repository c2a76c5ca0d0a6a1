package config

import (
	"math"
	"regexp"
	"strings"
	"testing"
)

// readsOutside matches what could make Parse read this machine's files or environment.
var readsOutside = regexp.MustCompile(`(?i)file:|ca_file|env:|[\\\x00]`)

// A config that is accepted can be run with, and no refusal shows a token's secret.
func FuzzParse(f *testing.F) {
	const secret = "hush-0123456789-hush"
	for _, seed := range []string{
		"[databases.crm]\ndsn = \"u:p@tcp(db:3306)/crm\"\n[sources.people]\ndatabase = \"crm\"\nkey = \"id\"\nslots = 2\nfields.mobile = { kind = \"phone\" }",
		"[pick]\nretry_base = \"1s\"\nretry_max = 2\nreaders = 2\ntimeout = \"1h\"\npriority_aging = \"1m\"\n[server]\ntimezone = \"UTC\"",
		"[channels.sms]\nkind = \"webhook\"\nurl = \"http://sms.test/\"\nbatch = 5\nrate = 1.5", "role = 1", "[pik]", "[ftp]\naddr = \"",
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if readsOutside.MatchString(text) || strings.Contains(text, secret) {
			t.Skip()
		}
		cfg, err := Parse("[[tokens]]\nname = \"ops\"\nrole = \"admin\"\nsecret = \""+secret+"\"\n"+text, dir)
		if err != nil {
			if strings.Contains(err.Error(), secret) {
				t.Fatal(err)
			}
			return
		}
		if pick := cfg.Pick; pick.Timeout.Duration <= 0 || pick.PriorityAging.Duration <= 0 || pick.RetryMax < 0 || pick.Readers < 1 || pick.OperationSlots < 1 {
			t.Fatalf("accepted %+v", pick)
		}
		for name, source := range cfg.Sources {
			if _, known := cfg.Databases[source.Database]; source.Key == "" || source.Flow == "" && (!known || source.Slots < 1) {
				t.Fatalf("accepted the source %s: %+v", name, source)
			}
		}
		for name, channel := range cfg.Channels {
			if channel.Batch < 0 || channel.Rate < 0 || math.IsNaN(channel.Rate) {
				t.Fatalf("accepted the channel %s: %+v", name, channel)
			}
		}
	})
}
