package draft

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
)

// The operators that only a tree has.
const (
	opContainsAny  = model.Operator(model.OpContainsArray)
	opContainsAll  = model.Operator(model.OpContainsAll)
	opContainsNone = model.Operator(model.OpContainsNone)
)

func operatorWords() map[model.Operator]string {
	return map[model.Operator]string{
		model.OpEqual: lang.T("is"), model.OpNotEqual: lang.T("is not"), model.OpIn: lang.T("is one of"), model.OpNotIn: lang.T("is none of"),
		model.OpGreaterThan: ">", model.OpGreaterThanEqual: ">=", model.OpLessThan: "<", model.OpLessThanEqual: "<=",
		model.OpBetween: lang.T("is between"), model.OpLike: lang.T("is like"), model.OpNotLike: lang.T("is not like"),
		model.OpIsNull: lang.T("is null"), model.OpNotNull: lang.T("is not null"), model.OpFileURL: lang.T("is in the file"),
		opContainsAny: lang.T("contains any of"), opContainsAll: lang.T("contains all of"), opContainsNone: lang.T("contains none of"),
	}
}

// Words says an operator as it reads between a field and a value.
func Words(operator model.Operator) string {
	return cmp.Or(operatorWords()[operator], string(operator))
}

// TakesList reports whether the operator's value is a list of any length.
func TakesList(operator model.Operator) bool {
	return slices.Contains([]model.Operator{model.OpIn, model.OpNotIn, opContainsAny, opContainsAll, opContainsNone}, operator)
}

// TakesNothing reports whether the operator needs no value.
func TakesNothing(operator model.Operator) bool {
	return operator == model.OpIsNull || operator == model.OpNotNull
}

// Field is what a condition can be about: a column, its month and day, or a total.
type Field struct {
	model.SourceColumn
	MonthDay, Total bool
}

// Fields lists what conditions on a source can be about.
func Fields(source model.Source, withTotals bool) []Field {
	var columns, days []Field
	totals := []Field{{SourceColumn: model.SourceColumn{Name: "count(*)", Type: model.TypeInteger}, Total: true}}
	for _, column := range source.Columns {
		columns = append(columns, Field{SourceColumn: column})
		if column.Encrypted {
			continue
		}
		total := func(of model.ColumnType, openings ...string) {
			for _, opening := range openings {
				totals = append(totals, Field{SourceColumn: model.SourceColumn{Name: opening + column.Name + ")", Type: of}, Total: true})
			}
		}
		if column.Type.HasDay() {
			days = append(days, Field{SourceColumn: model.SourceColumn{Name: "monthDay(" + column.Name + ")", Type: model.TypeText}, MonthDay: true})
			total(column.Type, "min(", "max(")
		}
		if column.Type.IsNumber() && column.Name != source.Key {
			total(model.TypeDecimal, "sum(", "avg(", "min(", "max(")
		}
		total(model.TypeInteger, "count(", "count(distinct ")
	}
	if !withTotals {
		totals = nil
	}
	return slices.Concat(columns, days, totals)
}

// Operators lists those that suit the field.
func (f Field) Operators(inTree bool) []model.Operator {
	if isList := f.Declared == string(model.TagList); isList && inTree {
		return []model.Operator{opContainsAny, opContainsAll, opContainsNone, model.OpIsNull, model.OpNotNull}
	} else if isList {
		return []model.Operator{model.OpIsNull, model.OpNotNull}
	}
	operators := []model.Operator{model.OpEqual, model.OpNotEqual, model.OpIn, model.OpNotIn}
	if f.MonthDay {
		return append(operators, model.OpBetween)
	}
	text := f.Type == model.TypeText && !f.Encrypted
	if text {
		operators = append(operators, model.OpLike, model.OpNotLike)
	}
	if !f.Encrypted {
		operators = append(operators, model.OpGreaterThan, model.OpGreaterThanEqual, model.OpLessThan, model.OpLessThanEqual, model.OpBetween)
	}
	operators = append(operators, model.OpIsNull, model.OpNotNull)
	if text && inTree {
		operators = append(operators, opContainsAny, opContainsAll, opContainsNone)
	}
	if !f.Total {
		operators = append(operators, model.OpFileURL)
	}
	return operators
}

// Value writes typed text as JSON. A number stays as it was typed, so it keeps every digit.
func (f Field) Value(text string) json.RawMessage {
	if f.Type.IsNumber() && strings.Trim(text, "+-.eE0123456789") == "" && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return Quote(text)
}

// Quote writes text as a JSON string.
func Quote(text string) json.RawMessage { return encode(text, "") }

// Text gives a value without JSON's quotes.
func Text(value json.RawMessage) string {
	text := string(value)
	_ = json.Unmarshal(value, &text) // What is no string reads as it is written.
	return text
}

// Items gives the values of a list, or the one value that is no list.
func Items(value json.RawMessage) (items []json.RawMessage) {
	if len(value) > 0 && json.Unmarshal(value, &items) != nil {
		return []json.RawMessage{value}
	}
	return items
}

// List makes a list of values.
func List(items ...json.RawMessage) json.RawMessage {
	return encode(append([]json.RawMessage{}, items...), "")
}
