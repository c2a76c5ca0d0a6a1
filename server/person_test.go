package server

import (
	"database/sql"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

func (c caller) explain(value string, code model.PackageCode) model.Explanation {
	c.t.Helper()
	reply := c.get(model.RoleViewer, "/api/person/explain?value="+url.QueryEscape(value)+"&packageCode="+string(code))
	wantNoPersonalValue(c.t, "the explanation", reply)
	return parse[model.Explanation](c.t, reply)
}

// lacks holds a package to the one reason for which it lacks somebody.
func (c caller) lacks(code model.PackageCode, value string, step model.AbsenceStep, words ...string) model.Absence {
	c.t.Helper()
	answer := c.explain(value, code)
	if len(answer.Packages)+len(answer.Notes) > 0 || len(answer.Absences) != 1 || answer.Absences[0].Step != step {
		c.t.Fatalf("%s: got %+v, want only the step %s", value, answer, step)
	}
	contains(c.t, answer.Absences[0].Remark, words...)
	return answer.Absences[0]
}

func TestAPersonIsFoundByAnyNameWithWhatEachPushDid(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, onSQLite(t, madeUpPeople), g.channel(50), "[push]\nrejected_percent = 100")
	g.always(reaction{failed: map[string]bool{"2": false}})
	gone := r.picked(r.generate(r.addRule(everyone), "gone")).PackageCode
	r.ended(r.push(gone, ""))
	must(r.DeletePackage(r.ctx, gone))(t)
	r.picked(r.generate(r.addRule(ruleWhere(`{"Equal": {"city": "Paris"}}`, `"selectFields": ["sha256(email)"]`)), "hashed"))
	r.numbered("others", 7, 8)
	r.savedAtOnce("packageName", "phones", "file", "phone\n+86 138 0000 2222\n13800009999\n")

	for _, value := range []string{"2", "138-0000-2222", " BOB@example.com"} {
		var seen []string
		request := model.ExplainRequest{Value: value, Page: model.Page{Limit: 1}}
		for more := true; more; more = request.Cursor != "" {
			answer := must(r.Explain(r.ctx, request))(t)
			for _, holding := range answer.Packages {
				seen = append(seen, holding.PackageName)
				for _, push := range holding.Pushes {
					seen = append(seen, fmt.Sprint(push.Channel, " ", push.Outcome, " ", holding.Deleted))
				}
			}
			request.Cursor = answer.Next
		}
		equal(t, value, strings.Join(seen, ", "), "phones, hashed, gone, sms rejected true")
	}
	equal(t, "the holders of a stranger", len(r.explain("nobody@example.com", "").Packages), 0)
	equal(t, "revealed", must(r.Explain(r.ctx, model.ExplainRequest{Value: "2", Reveal: true}))(t).Accounts[0].Contacts[0].Value, "13800002222")
	contains(t, r.get(model.RoleViewer, "/api/audit/list"), "person.revealed", "person.explained")
	refusedWith(t, second(r.Explain(r.ctx, model.ExplainRequest{Value: "138****2222"})), model.CodeInvalid, "value", "masked")
}

func TestTheStepThatDroppedSomebodyIsNamed(t *testing.T) {
	t.Parallel()
	_, list := doNotCall(t, "13800002222\n")
	r := start(t, onSQLite(t, madeUpPeople), list)
	pick := func(name, rule string) model.PackageCode {
		return r.until(r.generate(r.addRule(rule), name), model.Package.Settled).PackageCode
	}
	all := pick("all", everyoneWith(`"tags": ["promo"]`))
	equal(t, "kept", r.lacks(all, "3", "duplicate", "user_id 3 is a duplicate of user_id 1", "138****1111").KeptKey, "1")
	r.lacks(all, "bob@example.com", "excluded", "user_id 2 was excluded by dnc")
	r.lacks(all, "77", model.AbsentFromSource)
	both := r.explain("13800001111", all)
	equal(t, "held and dropped under one phone", []int{len(both.Packages), len(both.Absences)}, []int{1, 1})

	keys := pick("keys", ruleWhere(`{"NotEqual": {"city": "Oslo"}}`, `"distinctFields": ["mobile"]`))
	equal(t, "kept, by a field that is not in the file", r.lacks(keys, "3", "duplicate").KeptKey, "1")
	condition := r.lacks(keys, "4", model.AbsentByCondition, "today", "Oslo")
	equal(t, "values", condition.Values, []model.FieldValue{{Name: "user_id", Value: "4"}, {Name: "city", Value: "Oslo"}})
	db := must(sql.Open("sqlite", string(r.config.Databases["crm"].DSN)+"?_pragma=busy_timeout(60000)"))(t)
	defer db.Close()
	must(db.Exec("UPDATE people SET city = 'Rome' WHERE user_id = 4"))(t)
	equal(t, "today", r.lacks(keys, "4", model.AbsentThen).Today, true)

	later := pick("later", everyoneWith(`"tagExcludeCondition": {"tags": ["promo"]}`))
	equal(t, "the rival", r.lacks(later, "1", "tagged", `"all"`).KeptIn, all)

	parts := r.operate("cutPackage", `{"packageCode": %q, "by": "size", "size": 2}`, all)
	r.picked(parts[0])
	r.picked(parts[1])
	equal(t, "the other part", r.lacks(parts[1], "1", model.AbsentByCut).KeptIn, parts[0])
	equal(t, "dropped further up", r.lacks(parts[1], "3", "duplicate").PackageCode, all)

	upload := r.numbered("upload", 4, 4)
	r.lacks(upload, "1", model.AbsentFromFile)
	rest := r.operate("excludePackage", `{"packageCode": %q, "without": [%q], "packageName": "rest", "fields": ["user_id"]}`, all, upload)[0]
	r.picked(rest)
	equal(t, "excluded by", r.lacks(rest, "4", "excluded").KeptIn, upload)
}
