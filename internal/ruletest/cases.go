package ruletest

import (
	"encoding/json"
	"reflect"
	"slices"

	"crowdpick/internal/model"
)

// Form is a part of the rule language.
type Form string

// The forms that cases use.
const (
	FormElements          Form = "normal"
	FormTree              Form = "user_domain"
	FormSQL               Form = "sql"
	FormContainsArray     Form = "containsArray"
	FormContainsAll       Form = "containsAll"
	FormContainsNone      Form = "containsNone"
	FormFileURL           Form = "fileurl"
	FormMonthDay          Form = "monthDay"
	FormHaving            Form = "having"
	FormPackageByKey      Form = "package by key"
	FormPackageByField    Form = "package by field"
	FormPreCondition      Form = "preCondition"
	FormSourceList        Form = "list of a source"
	FormFileList          Form = "list in a file"
	FormAlways            Form = "list that always applies"
	FormOtherDatabaseList Form = "list in another database"
	FormBridge            Form = "list matched through another source"
	FormExcludeCondition  Form = "excludeCondition"
	FormSharedContact     Form = "shared contact"
	FormEncrypted         Form = "encrypted field"
	FormHash              Form = "hashed output"
	FormLimit             Form = "limit"
)

// Forms lists every Form.
var Forms = []Form{
	FormElements, FormTree, FormSQL, FormContainsArray, FormContainsAll, FormContainsNone, FormFileURL, FormMonthDay, FormHaving,
	FormPackageByKey, FormPackageByField, FormPreCondition, FormSourceList, FormFileList, FormAlways, FormOtherDatabaseList, FormBridge,
	FormExcludeCondition, FormSharedContact, FormEncrypted, FormHash, FormLimit,
}

// Case is a random rule with its answer.
type Case struct {
	Rule model.RuleSpec
	Answer
	// Forms and Tables hold all that the rule may need, so that a test can pass over what its engine lacks.
	Forms  []Form
	Tables []model.QuotaCode
	// Decisive holds the forms that an engine cannot ignore and still write these rows.
	Decisive []Form
}

// Answer is what a pick and a preview must give.
type Answer struct {
	// Rows is the file's records, with NULL as "".
	Rows   [][]string
	Counts model.Counts
	// Dropped holds the sorted keys of those dropped for each reason. It is nil if the rows have no key.
	Dropped map[model.DropReason][]string
	// Steps have no labels.
	Steps []model.Step
}

func (a *Answer) step(kind model.StepKind, left []row) {
	a.Steps = append(a.Steps, model.Step{Kind: kind, Count: int64(len(left))})
}

func (a *Answer) drop(key string, reason model.DropReason) {
	a.Counts.Dropped[reason]++
	a.Dropped[reason] = append(a.Dropped[reason], normal(text, key))
	slices.Sort(a.Dropped[reason])
}

// selector gives the rows that a ruleCondition reads, and notes its steps.
type selector func(*Answer) []row

func (w *World) use(forms ...Form) {
	w.made.Forms = slices.Compact(slices.Sorted(slices.Values(append(w.made.Forms, forms...))))
}

func (w *World) read(t *table) {
	if name := model.QuotaCode(t.name); !slices.Contains(w.made.Tables, name) {
		w.made.Tables = append(w.made.Tables, name)
	}
}

func (w *World) table(name string) *table {
	return w.all[slices.IndexFunc(w.all, func(t *table) bool { return t.name == name })]
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func encode(document any) json.RawMessage { return must(json.Marshal(document)) }

// NewCase makes the next rule.
func (w *World) NewCase() Case {
	made, _ := w.newCase()
	return made
}

func (w *World) newCase() (made Case, solve func() Answer) {
	own := pick(w, append([]*table{w.table("people")}, w.tables...))
	w.made = &Case{Rule: model.RuleSpec{QuotaCode: model.QuotaCode(own.name)}}
	w.read(own)
	solve = w.rule(own)
	w.made.Answer = solve()
	for _, w.without = range w.made.Forms {
		if !reflect.DeepEqual(solve().Rows, w.made.Rows) {
			w.made.Decisive = append(w.made.Decisive, w.without)
		}
	}
	w.without = ""
	return *w.made, solve
}

// rule writes the rule, and gives the way to its answer.
func (w *World) rule(own *table) (solve func() Answer) {
	exclusions := w.exclusions(own)
	var selected selector
	var sql *query
	shown := own
	switch w.random.IntN(8) {
	case 0:
		sql = &query{}
		selected, *sql = w.sqlRule(own, len(exclusions) > 0)
		shown = sql.result
	case 1, 2:
		selected = w.treeRule(own)
	default:
		selected = w.normalRule(own)
	}
	var required func(row) bool
	if w.chance(6) {
		w.use(FormPreCondition)
		w.made.Rule.PreCondition, required = w.conditionMap(func() comparison { return w.comparison(shown) })
	}
	order, file := w.order(shown, sql), w.layout(shown, sql != nil)

	return func() Answer {
		answer := Answer{Rows: [][]string{}, Counts: model.Counts{Dropped: map[model.DropReason]int64{}}, Dropped: map[model.DropReason][]string{}}
		rows := selected(&answer)
		if w.without == FormElements || w.without == FormTree || w.without == FormSQL {
			rows = slices.Clone(own.rows)
		}
		if required != nil && w.without != FormPreCondition {
			rows = filter(rows, required)
			answer.step(model.StepPreCondition, rows)
		}
		for _, e := range exclusions {
			rows = w.exclude(&answer, e, own, rows)
		}
		sortRows(rows, order)
		w.write(&answer, file, rows)
		answer.Counts.Written = int64(len(answer.Rows))
		answer.Counts.Read = answer.Counts.Written + answer.Counts.TotalDropped()
		if !slices.Contains(names(shown.columns), own.key) {
			answer.Dropped = nil
		}
		return answer
	}
}
