package selection

import (
	"context"
	"errors"
	"slices"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
)

// MaxPersonRows bounds what is read for one value, which may be a placeholder that thousands share.
const MaxPersonRows = 100

var errEnough = errors.New("enough rows have been read")

// first reads up to MaxPersonRows rows of some columns.
func (s *Selection) first(ctx context.Context, table *query.Table, columns []*query.Column, where query.Node) (found [][]model.FieldValue, _ error) {
	reader, err := s.prepare(ctx, query.Scan{Table: table, Fields: columns, Where: where})
	if err != nil {
		return nil, err
	}
	err = reader.eachRow(ctx, reader.FieldAt, func(row rows.Row) error {
		var values []model.FieldValue
		for i, column := range columns {
			values = append(values, model.FieldValue{Name: column.Name, Kind: column.Kind, Value: string(row[i])})
		}
		if found = append(found, values); len(found) == MaxPersonRows {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return found, err
}

// HasProfiles reports whether the profiles are a source with anything in it.
func (s *Selector) HasProfiles() bool { return s.catalog.HasProfiles() }

// Accounts finds, unmasked, who has a value as their key, phone or email in a local source.
func (s *Selector) Accounts(ctx context.Context, source model.QuotaCode, value, workDir string) (accounts []model.Account, _ error) {
	selection, env := s.open(ctx, time.Now())
	defer selection.Close()
	defer selection.begin(workDir)()
	table, err := env.Table("source", source)
	if err != nil {
		return nil, err
	}
	ids := table.IDs()
	columns := slices.Concat(ids, table.Contacts())
	found, err := selection.first(ctx, table, columns, query.Having(env, table, columns, value))
	for _, row := range found {
		key := row[0]
		if key.Value == "" {
			key = row[len(ids)-1]
		}
		at := slices.IndexFunc(accounts, func(account model.Account) bool { return account.Key == key })
		if at < 0 {
			at, accounts = len(accounts), append(accounts, model.Account{Source: source, Key: key, Contacts: []model.FieldValue{}})
		}
		for _, contact := range row[len(ids):] {
			if contact.Value != "" && !slices.Contains(accounts[at].Contacts, contact) {
				accounts[at].Contacts = append(accounts[at].Contacts, contact)
			}
		}
	}
	return accounts, err
}

// Trial is how a rule's condition judges one person.
type Trial struct {
	// Values, unmasked, are those of their first row that the condition looks at. Known is false if they have no row.
	Values []model.FieldValue
	Known  bool
	Steps  []model.Step
}

// Try tries a local rule's condition on the rows that have a value, or one of some keys.
func (s *Selector) Try(ctx context.Context, rule model.RuleSpec, requested time.Time, value string, keys []string, workDir string) (trial Trial, err error) {
	selection, env := s.open(ctx, requested)
	defer selection.Close()
	plan, err := query.NewPlan(rule, env)
	if err != nil {
		return trial, err
	}
	defer selection.begin(workDir)()
	selection.Plan = plan
	table := plan.Table
	theirs := query.Having(env, table, table.IDs(), append(keys, value)...)
	if table.Keyless {
		theirs = query.Having(env, table, append(table.Contacts(), table.Key), value)
	}
	looked := slices.DeleteFunc(query.LooksAt(plan.Where), func(column *query.Column) bool { return column == table.Key })
	found, err := selection.first(ctx, table, append([]*query.Column{table.Key}, looked...), theirs)
	if err != nil {
		return trial, err
	}
	// A query's own condition has already left out those who do not meet it.
	if trial.Known = len(found) > 0 || table.Query != nil; len(found) > 0 {
		trial.Values = found[0]
	}
	for _, step := range plan.Steps {
		count, err := selection.count(ctx, query.Both(theirs, step.Where()))
		if err != nil {
			return trial, err
		}
		trial.Steps = append(trial.Steps, model.Step{Kind: step.Kind, Label: step.Label, Count: count})
	}
	return trial, nil
}
