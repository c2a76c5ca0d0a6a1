package server

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crowdpick/internal/config"
	"crowdpick/internal/ftpd"
	"crowdpick/internal/model"
)

var blacklisted = append(slices.Clone(madeUpPeople), `CREATE TABLE blacklist (user_id INTEGER)`, `INSERT INTO blacklist VALUES (1)`)

const blacklist = "[sources.blacklist]\ndatabase = 'crm'\nkey = 'user_id'\n[excludes.banned]\nsource = 'blacklist'\nalways = true\n"

// everyoneWith is the rule everyone with further keys.
func everyoneWith(keys string) string { return strings.Replace(everyone, "{", "{"+keys+", ", 1) }

func TestBlacklistedMobileIsNotWrittenUnderASecondAccount(t *testing.T) {
	t.Parallel()
	r := start(t, sources(config.DriverMySQL, newSchema(t, blacklisted).DSN), blacklist)
	pkg := r.picked(r.generate(r.addRule(everyone), "p"))
	equal(t, "file", r.file(pkg), "user_id,mobile\n2,13800002222\n4,\n5,\n")
	equal(t, "counts", pkg.Counts, model.Counts{Read: 5, Written: 3, KeptEmpty: 2, Dropped: map[model.DropReason]int64{"excluded": 1, "sharedContact": 1}})
	_, dropped, _ := strings.Cut(readFile(t, r.config.Server.DataDir, "drops", string(pkg.PackageCode)+".csv"), "\n")
	first, second, _ := strings.Cut(dropped, "\n")
	contains(t, first, "1,excluded,", "banned")
	contains(t, second, "3,sharedContact,", "banned", "13800001111")

	onlySecond := r.picked(r.generate(r.addRule(ruleWhere(`{"Equal": {"user_id": 3}}`)), "only the second account"))
	equal(t, "file", r.file(onlySecond), "user_id\n")
	equal(t, "lists", must(r.ExclusionLists(r.ctx))(t).Items, []model.ExclusionList{{Name: "banned", Source: "blacklist", Field: "user_id", Always: true}})
}

func TestExclusionThatCannotBeReadFailsThePick(t *testing.T) {
	t.Parallel()
	schema, local := newSchema(t, blacklisted), filepath.Join(t.TempDir(), "dnc.csv")
	root, ftp := embeddedFTP(t, ftpd.Options{})
	r := start(t, sources(config.DriverMySQL, schema.DSN), blacklist, ftp, "[pick]\nretry_max = 0",
		fmt.Sprintf("[excludes.here]\nfile = %q\nfield = 'mobile'\n[excludes.there]\nfile = 'ftp:/dnc.csv'\nfield = 'mobile'", local))
	remote, list := filepath.Join(root, "dnc.csv"), []byte("13800002222\n")
	check(t, os.WriteFile(local, list, 0o600))
	check(t, os.WriteFile(remote, list, 0o600))
	rule := r.addRule(everyoneWith(`"exclude": ["here", "there"]`))
	wantFailure := func(what, name string) {
		t.Helper()
		pkg := r.failed(r.generate(rule, what), 1)
		if !strings.HasPrefix(pkg.Remark, "exclude.read:") || !strings.Contains(pkg.Remark, name) {
			t.Errorf("%s: the remark is %q, want exclude.read and the list's name", what, pkg.Remark)
		}
		if _, err := r.Preview(r.ctx, model.PreviewRequest{RuleID: rule.RuleID}); err == nil {
			t.Errorf("%s: the preview gives a count", what)
		}
	}

	check(t, os.Remove(local))
	wantFailure("a missing file", "here")
	check(t, os.Mkdir(local, 0o700))
	wantFailure("a folder", "here")
	check(t, os.Remove(local))
	check(t, os.WriteFile(local, []byte("13800002222\n\"13800003333\n13800004444\n"), 0o600))
	wantFailure("an unclosed quote", "here")
	check(t, os.WriteFile(local, list, 0o600))
	check(t, os.Remove(remote))
	wantFailure("a file missing on FTP", "there")
	check(t, os.WriteFile(remote, list, 0o600))
	schema.Exec(t, "RENAME TABLE blacklist TO gone")
	wantFailure("a missing table", "banned")
	equal(t, "files on FTP", filesIn(t, root), []string{"dnc.csv"})

	schema.Exec(t, "RENAME TABLE gone TO blacklist")
	equal(t, "once all is back", r.file(r.picked(r.generate(rule, "mended"))), "user_id,mobile\n4,\n5,\n")
}

func TestEarlierPackageAsAnElement(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople), "[pick]\nretry_max = 0")
	earlier := r.picked(r.addRule(ruleWhere(`{"Equal": {"user_id": 1}}`, `"selectFields": ["mobile", "user_id"]`, `"packageName": "earlier"`)).PackageCode)
	without := func(more string) model.Rule {
		return r.addRule(fmt.Sprintf(`{"ruleName": "rest", "quotaCode": "people", "ruleCondition": [{"all": true}, {"type": "DIFF", "packageCode": %q%s}]}`, earlier.PackageCode, more))
	}
	byKey := without("")
	equal(t, "by key", r.file(r.picked(r.generate(byKey, "by key"))), "user_id\n2\n3\n4\n5\n")
	equal(t, "by mobile", r.file(r.picked(r.generate(without(`, "field": "mobile"`), "by mobile"))), "user_id\n2\n4\n5\n")

	check(t, os.WriteFile(filepath.Join(r.config.Server.DataDir, "files", earlier.FTPPath), []byte("mobile,user_id\n13800001111,2\n"), 0o600))
	contains(t, r.failed(r.generate(byKey, "altered"), 1).Remark, string(earlier.PackageCode))
	must(r.DeletePackage(r.ctx, earlier.PackageCode))(t)
	contains(t, r.failed(r.generate(byKey, "deleted"), 1).Remark, string(earlier.PackageCode))
}

func TestMatchListIsReadWhenTheRuleRuns(t *testing.T) {
	t.Parallel()
	root, ftp := embeddedFTP(t, ftpd.Options{})
	r := start(t, onSQLite(t, madeUpPeople), ftp, "[pick]\nretry_max = 0")
	rule := r.addRule(ruleWhere(`{"fileurl": {"mobile": "/carrier.csv"}}`))
	contains(t, r.failed(r.generate(rule, "too early"), 1).Remark, "/carrier.csv")
	check(t, os.WriteFile(filepath.Join(root, "carrier.csv"), []byte("138 0000 1111\r\n"), 0o600))
	equal(t, "file", r.file(r.picked(r.generate(rule, "p"))), "user_id\n1\n3\n")
}
