package server

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crowdpick/internal/ftpd"
	"crowdpick/internal/model"
)

const (
	receivePath     = "/api/packageManager/receive"
	outGeneratePath = "/api/ruleManager/outGenerate"
)

func putFile(t *testing.T, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(content), 0o600))
}

func TestReceiveCopiesAVerifiedFileAsItIs(t *testing.T) {
	t.Parallel()
	root, ftp := embeddedFTP(t, ftpd.Options{})
	r := start(t, ftp)
	const theirs = "user_id,mobile\n1,+86 138-0000-1111\n1,13800002222\n3,unknown\n"
	putFile(t, root+"/in/a.csv", theirs)
	putFile(t, root+"/in/ragged.csv", theirs+"4\n")
	putFile(t, root+"/in/bare.csv", "13800001111\n13800002222\n")
	for body, want := range map[string]string{
		`"ftpPath": "/in/a.csv", "peopleNumber": 4`:       "is 4, but the file holds 3",
		`"ftpPath": "/in/a.csv"`:                          "peopleNumber",
		`"ftpPath": "/in/none.csv", "peopleNumber": 3`:    "there is no file",
		`"ftpPath": "/in/../in/a.csv", "peopleNumber": 3`: "not a usable path",
		`"ftpPath": "/in/ragged.csv", "peopleNumber": 4`:  "line 5",
	} {
		status, reply := r.post(receivePath, `{"packageName": "theirs", `+body+`}`)
		equal(t, body, status, http.StatusBadRequest)
		contains(t, reply, want)
	}
	pkg := must(r.Receive(r.ctx, model.Receive{PackageName: "theirs", FTPPath: "/in/a.csv", PeopleNumber: new(int64(3))}))(t)
	equal(t, "status", pkg.PullStatus, model.PullSuccess)
	equal(t, "their file", readFile(t, root, "in/a.csv"), theirs)
	check(t, os.Remove(root+"/in/a.csv"))
	equal(t, "our copy", r.file(pkg), theirs)

	bare := must(r.Receive(r.ctx, model.Receive{PackageName: "bare", FTPPath: "/in/bare.csv", PeopleNumber: new(int64(2)), Columns: []model.Column{{Name: "x"}}}))(t)
	equal(t, "a bare list", r.file(bare), "13800001111\n13800002222\n")
	equal(t, "its column", bare.Columns, []model.Column{{Name: "x", Kind: model.KindPhone}})
	equal(t, "files: two of theirs, and two packages with their side files", len(r.leftovers(root)), 6)
}

func TestExecutorsAndOperatorsHandIn(t *testing.T) {
	t.Parallel()
	r := start(t)
	for secret, want := range map[string]int{
		"": 401, "mistyped": 401, secretOf(model.RoleViewer): 403,
		secretOf(model.RoleOperator): 400, secretOf(model.RoleAdmin): 400, secretOf(model.RoleExecutor): 400,
	} {
		for _, path := range []string{receivePath, outGeneratePath} {
			status, _ := r.send(secret, http.MethodPost, path, strings.NewReader("{}"))
			equal(t, path+" with "+secret, status, want)
		}
	}
}

func (c caller) batchOf(rule model.Rule, id, packages string) (status int, reply string) {
	c.t.Helper()
	return c.post(outGeneratePath, fmt.Sprintf(`{"ruleId": %d, "requestId": %q, "packages": [%s]}`, rule.RuleID, id, packages))
}

func (c caller) filesOfBatch(status int, reply string) (contents []string) {
	c.t.Helper()
	if status != http.StatusOK {
		c.t.Fatalf("outGenerate: %d %s", status, reply)
	}
	for _, pkg := range parse[model.List[model.Package]](c.t, reply).Items {
		contents = append(contents, c.file(c.picked(pkg.PackageCode)))
	}
	return contents
}

func TestOutGenerateGivesEachPackageItsOwnValues(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	putFile(t, r.config.Server.DataDir+"/files/in/carrier.csv", "13800001111\n")
	rule := r.addRule(ruleWhere(`{"Equal": {"city": "Paris"}}`, `"preCondition": {"LessThan": {"user_id": 9}}`,
		`"excludeCondition": [{"conditionMap": {"Equal": {"city": "Oslo"}}}]`))
	const packages = `{"packageName": "own"}, {"packageName": "cut", "values": {"Equal": {"city": "北京"}}, "cut": {"by": "parts", "parts": 2}},
		{"packageName": "first", "values": {"Equal": {"city": "北京"}, "LessThan": {"user_id": 2}}},
		{"packageName": "unmatched", "matchFile": "/in/carrier.csv"}, {"packageName": "excluded", "values": {"Equal": {"city": "Oslo"}}},
		{"packageName": "matched", "values": {"Equal": {"city": "北京"}}, "matchFile": "/in/carrier.csv"}`
	want := []string{"user_id\n2\n", "user_id\n1\n3\n", "user_id\n1\n", "user_id\n", "user_id\n", "user_id\n1\n3\n"}
	equal(t, "files", r.filesOfBatch(r.batchOf(rule, "a", packages)), want)
	r.poll("the cut is queued", func() bool { return strings.Contains(r.get(model.RoleViewer, "/api/packageManager/list"), `"cut-2"`) })
	equal(t, "the saved rule", r.file(r.picked(r.generate(rule, "plain"))), want[0])

	domain := r.addRule(`{"ruleName": "domain", "quotaCode": "people", "conditionType": "user_domain", "ruleCondition": {"logic": "and", "conditions": [
		{"field": "user_id", "operator": "gt", "value": 0}, {"logic": "or", "conditions": [{"field": "city", "operator": "isIn", "value": ["Paris"]}]}]}}`)
	equal(t, "in a domain", r.filesOfBatch(r.batchOf(domain, "", `{"packageName": "d", "values": {"In": {"city": ["Oslo"]}}}`)), []string{"user_id\n4\n5\n"})

	check(t, os.Remove(string(r.config.Databases["crm"].DSN)))
	equal(t, "a repeat without the database", r.filesOfBatch(r.batchOf(rule, "a", packages)), want)
	status, _ := r.batchOf(rule, "a", `{"packageName": "other"}`)
	equal(t, "another request under that id", status, http.StatusConflict)
}

func TestOutGenerateIsWholeOrNothing(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	rule := r.addRule(ruleWhere(`{"GreaterThan": {"user_id": 1}}`))
	r.generate(rule, "taken")
	for second, want := range map[string]string{
		`"packageName": "b", "values": {"Equal": {"user_id": 1}}`:          "it has [GreaterThan.user_id]",
		`"packageName": "b", "values": {"GreaterThan": {"user_id": "x"}}`:  "packages[1]: ruleCondition",
		`"packageName": "b", "values": {"GreaterThan": {"user_id": null}}`: "packages[1]: ruleCondition",
		`"packageName": "b", "cut": {"by": "field", "field": "city"}`:      "cut.field",
		`"packageName": "b", "matchFile": "carrier.csv"`:                   "not a path",
		`"packageName": "a"`:                              "earlier package of the batch",
		`"packageName": "taken"`:                          "packages[1]: the name",
		`"packageName": "b", "matchFile": "/in/none.csv"`: "packages[1]: matchFile: there is no file",
	} {
		_, reply := r.batchOf(rule, "same", `{"packageName": "a"}, {`+second+`}`)
		contains(t, reply, want)
	}
	equal(t, "packages", len(must(r.Packages(r.ctx, model.PackageFilter{}))(t).Items), 1)
}
