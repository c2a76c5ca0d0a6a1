package server

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"crowdpick/internal/client"
	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

func (c caller) as(role model.Role) *client.Client { return client.New(c.Server(), secretOf(role)) }

func sqlRule(query string) *model.Rule {
	return &model.Rule{RuleSpec: model.RuleSpec{RuleName: "by hand", QuotaCode: "people", ConditionType: model.ConditionSQL, RuleCondition: fmt.Appendf(nil, "%q", query)}}
}

func TestPreviewShowsEachStepMaskedAndWritesNothing(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	const draft = `{"quotaCode": "people", "conditionType": "user_domain", "ruleCondition": {"logic": "and", "conditions": [
		{"logic": "or", "conditions": [{"field": "city", "operator": "eq", "value": "北京"}, {"field": "city", "operator": "eq", "value": "Oslo"}]},
		{"field": "email", "operator": "neq", "value": "bob@example.com"}]},
		"preCondition": {"NotNull": {"mobile": true}}, "excludeCondition": [{"conditionMap": {"In": {"mobile": ["13800002222", ""]}}}],
		"selectFields": ["user_id", "mobile", "email"], "distinctFields": ["mobile"], "limit": 5}`
	status, reply := r.post("/api/ruleManager/preview", `{"rule": `+draft+`}`)
	equal(t, reply, status, http.StatusOK)
	wantNoPersonalValue(t, "the preview", reply)
	preview := parse[model.Preview](t, reply)
	var steps []string
	for _, step := range preview.Steps {
		steps = append(steps, fmt.Sprint(step.Kind, " ", step.Count))
		equal(t, "a step has a label", step.Label != "", true)
	}
	equal(t, "steps", steps, []string{"element 4", "element 4", "preCondition 3", "exclusion 2", "dedup 1", "limit 1"})
	equal(t, "count", preview.Count, 1)
	equal(t, "sample", preview.Sample.Rows, [][]string{{"1", "138****1111", "a****@example.com"}})
	contains(t, preview.Words, `(city is "北京" or city is "Oslo") and `)
	contains(t, preview.SQL, "SELECT", "Oslo")
	equal(t, "rules", len(must(r.Rules(r.ctx, model.RuleFilter{}))(t).Items), 0)

	saved := r.addRule(strings.Replace(draft, "{", `{"ruleName": "saved", `, 1))
	equal(t, "the saved rule's preview", must(r.Preview(r.ctx, model.PreviewRequest{RuleID: saved.RuleID}))(t), preview)
	equal(t, "files", r.leftovers(), nil)
}

func TestOnlyAnAdminWritesSQL(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	draft, admin := sqlRule("SELECT user_id, mobile FROM people WHERE user_id < 3 ORDER BY user_id DESC"), r.as(model.RoleAdmin)
	saved := must(admin.AddRule(r.ctx, model.AddRule{Rule: *draft}))(t)
	turned := *draft
	turned.RuleID = r.addRule(everyone).RuleID
	edited := *sqlRule("SELECT email AS note FROM people")
	edited.RuleID = saved.RuleID

	for what, err := range map[string]error{
		"add":                    second(r.AddRule(r.ctx, model.AddRule{Rule: *draft})),
		"check":                  second(r.CheckRule(r.ctx, *draft)),
		"preview of a draft":     second(r.Preview(r.ctx, model.PreviewRequest{Rule: draft})),
		"preview of an edit":     second(r.Preview(r.ctx, model.PreviewRequest{Rule: &edited})),
		"update to an sql rule":  second(r.UpdateRule(r.ctx, turned)),
		"update of the sql rule": second(r.UpdateRule(r.ctx, edited)),
	} {
		equal(t, "an operator's "+what, model.CodeOf(err), model.CodeForbidden)
	}
	_, err := admin.AddRule(r.ctx, model.AddRule{Rule: *sqlRule("SELECT 1; DELETE FROM people")})
	equal(t, "an admin's second statement", model.CodeOf(err), model.CodeInvalid)

	masked := [][]string{{"2", "138****2222"}, {"1", "138****1111"}}
	equal(t, "an admin's draft", must(admin.Preview(r.ctx, model.PreviewRequest{Rule: draft}))(t).Sample.Rows, masked)
	equal(t, "an operator's preview of the saved rule", must(r.Preview(r.ctx, model.PreviewRequest{RuleID: saved.RuleID}))(t).Sample.Rows, masked)
	equal(t, "an operator's pick", r.file(r.picked(r.generate(saved, "p"))), "user_id,mobile\n2,13800002222\n1,13800001111\n")
}

func second[T any](_ T, err error) error { return err }

// endless sends no row, so the database would not notice by itself that its client has gone.
var endless = model.PreviewRequest{Rule: sqlRule(`SELECT a.user_id FROM people a, people b, people c, people d, people endless
	WHERE a.user_id + b.user_id + c.user_id + d.user_id + endless.user_id < 0`)}

// endlessQueries counts those that are past planning.
func endlessQueries(t *testing.T, schema *testenv.Schema) (count int) {
	t.Helper()
	check(t, schema.DB.QueryRow(`SELECT COUNT(*) FROM information_schema.processlist
		WHERE db = DATABASE() AND id <> CONNECTION_ID() AND info LIKE '%people endless%' AND info NOT LIKE '%LIMIT 0%'`).Scan(&count))
	return count
}

func TestPreviewStopsItsQueryWhenTheCallerLeaves(t *testing.T) {
	t.Parallel()
	statements, _ := crowd(8, 1)
	schema := newSchema(t, statements)
	r := start(t, sources(config.DriverMySQL, schema.DSN), "[pick]\npreview_timeout = '1h'")
	ctx, leave := context.WithCancel(r.ctx)
	defer leave()
	ended := make(chan error, 1)
	go func() { ended <- second(r.as(model.RoleAdmin).Preview(ctx, endless)) }()
	r.poll("the query runs", func() bool { return endlessQueries(t, schema) > 0 || len(ended) > 0 })
	if len(ended) > 0 {
		t.Fatalf("the preview ended by itself: %v", <-ended)
	}
	leave()
	r.poll("the query is stopped", func() bool { return endlessQueries(t, schema) == 0 })
}

func TestPreviewHasATimeLimit(t *testing.T) {
	t.Parallel()
	statements, _ := crowd(8, 1)
	schema := newSchema(t, statements)
	for _, section := range []string{sources(config.DriverMySQL, schema.DSN), onSQLite(t, statements)} {
		r := start(t, section, "[pick]\npreview_timeout = '200ms'")
		contains(t, fmt.Sprint(second(r.as(model.RoleAdmin).Preview(r.ctx, endless))), "preview_timeout")
		r.poll("the query is stopped", func() bool { return endlessQueries(t, schema) == 0 })
	}
}
