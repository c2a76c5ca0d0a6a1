package server

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

func TestRuleThatMixesThePathsIsRefused(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	for own, other := range map[string]string{"visits": "people", "people": "visits"} {
		status, reply := c.post("/api/ruleManager/add", fmt.Sprintf(`{"ruleName": "mixed", "quotaCode": %q,
			"ruleCondition": [{"all": true}, {"type": "INTER", "quotaCode": %q, "all": true}]}`, own, other))
		equal(t, own+" with "+other, status, http.StatusBadRequest)
		contains(t, reply, other, "cluster", "package")
	}

	// The way round it.
	buyers := c.picked(c.generate(c.addRule(ruleWhere(`{"Equal": {"city": "北京"}}`)), "local side"))
	job := c.running(c.addRule(fmt.Sprintf(`{"ruleName": "both", "quotaCode": "visits",
		"ruleCondition": [{"all": true}, {"type": "INTER", "packageCode": %q}]}`, buyers.PackageCode)), "both")
	if len(job.Lists) != 1 {
		t.Fatalf("lists: %+v", job.Lists)
	}
	equal(t, "the shipped list", readFile(t, c.root, job.Lists[0].FTPPath), "1\n3\n")
	contains(t, job.SQL, job.Lists[0].View)
	c.leavesOnly(buyers, c.deliver(job, "user_id\n3\n", 1))
}

func TestScalaIsForAdminsAndTheCluster(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	const code = `spark.table("dw.visits").where($"page" === "${a} $(1) 北京")`
	add := func(role model.Role, source string) (int, string) {
		rule := fmt.Sprintf(`{"ruleName": "code", "quotaCode": %q, "conditionType": "scala", "ruleCondition": %q}`, source, code)
		return c.send(secretOf(role), http.MethodPost, "/api/ruleManager/add", strings.NewReader(rule))
	}
	status, _ := add(model.RoleOperator, "visits")
	equal(t, "as an operator", status, http.StatusForbidden)
	status, reply := add(model.RoleAdmin, "people")
	equal(t, "on a local source", status, http.StatusBadRequest)
	contains(t, reply, "Spark", "flow")
	status, reply = add(model.RoleAdmin, "visits")
	equal(t, "as an admin", status, http.StatusOK)
	job := c.running(parse[model.Rule](t, reply), "p")
	equal(t, "type and code", []string{string(job.ConditionType), job.Code}, []string{"scala", code})
	equal(t, "file", c.file(c.deliver(job, "user_id\n7\n", 1)), "user_id\n7\n")
}

func TestPlainExecutorsFileIsExcludedAndDeduplicatedHere(t *testing.T) {
	t.Parallel()
	list := filepath.Join(t.TempDir(), "dnc.csv")
	check(t, os.WriteFile(list, []byte("13800002222\n"), 0o600))
	c := startCluster(t, fmt.Sprintf("[excludes.dnc]\nfile = %q\nfield = 'mobile'\nalways = true", list))
	job := c.running(c.rule, "p")
	// Somebody asks not to be called while the job runs.
	check(t, os.WriteFile(list, []byte("13800002222\n13800004444\n"), 0o600))
	pkg := c.deliver(job, "user_id,mobile\r\n1,13800001111\r\n2,138-0000-2222\r\n3,+86 13800001111\r\n4,13800004444\r\n5,13800005555", 5)
	equal(t, "file", c.file(pkg), "user_id,mobile\n1,13800001111\n5,13800005555\n")
	equal(t, "counts", pkg.Counts, model.Counts{Read: 5, Written: 2, Dropped: map[model.DropReason]int64{"excluded": 2, "duplicate": 1}})
	equal(t, "people", pkg.PeopleNumber, 2)

	job = c.running(c.rule, "list gone")
	check(t, os.Remove(list))
	c.upload(job.FTPPath, visitorsFile)
	c.callBack(job.success(2), http.StatusOK)
	contains(t, c.failed(job.PackageCode, 1).Remark, "exclude.read:", "dnc")
	c.leavesOnly(pkg)
}

func TestClusterFileIsDecryptedBeforeTheLastDedup(t *testing.T) {
	t.Parallel()
	const key = "0123456789abcdef"
	c := startCluster(t, fmt.Sprintf("fields.mobile = { kind = 'phone', aes_key = %q }", key))
	job := c.running(c.rule, "p")
	equal(t, "the key in the payload", strings.Contains(job.json, key), false)
	// Made by openssl enc -aes-128-ecb from 13800001111, +86 13800001111 and 13800002222.
	pkg := c.deliver(job, "user_id,mobile\n1,8A/QT0wiYBJWiiKuWLQw9w==\n3,BaV2PqkU9k9d+nhXIdK9fw==\n2,SJYnysn/eDZiJDWK5yohmA==\n", 3)
	equal(t, "file", c.file(pkg), visitorsFile)
	equal(t, "duplicates", pkg.Counts.Dropped[model.DropDuplicate], 1)
	c.leavesOnly(pkg)
}
