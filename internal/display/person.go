package display

import (
	"fmt"
	"strings"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
)

// TodayOnly goes with every answer that no record of the pick backs.
const TodayOnly = "Tried on today's data only: a pick keeps no record of whom it did not select, and their data may have been different then."

// Values writes "city 北京 · age 30".
func Values(values []model.FieldValue) string {
	texts := make([]string, len(values))
	for i, value := range values {
		if texts[i] = value.Name + " " + value.Value; value.Value == "" {
			texts[i] = lang.F("%s (empty)", value.Name)
		}
	}
	return strings.Join(texts, " · ")
}

// Account writes who has the value in one source.
func Account(account model.Account) string {
	return fmt.Sprintf("%s: %s", account.Source, Values(append([]model.FieldValue{account.Key}, account.Contacts...)))
}

// HeldRow writes one of a person's rows in a package.
func HeldRow(columns []model.Column, row []string) string {
	values := make([]model.FieldValue, min(len(columns), len(row)))
	for i := range values {
		values[i] = model.FieldValue{Name: columns[i].Name, Value: row[i]}
	}
	return Values(values)
}

// Verdict says whether the one package that was asked about holds the person.
func Verdict(answer model.Explanation, packageName string) string {
	switch name := model.Quote(packageName); {
	case len(answer.Packages) == 0:
		return lang.F("✗ Not in package %s.", name)
	case len(answer.Absences) > 0:
		return lang.F("✓ In package %s, though not with every row that has this value.", name)
	default:
		return lang.F("✓ In package %s.", name)
	}
}

// Found counts the packages that hold the person.
func Found(answer model.Explanation) string {
	return lang.F("Packages that hold them: %s of %s searched.", Count(int64(len(answer.Packages))), Count(int64(answer.Searched)))
}

// Trial says what each part of a condition did to the person. One that finds them out already is not to blame.
func Trial(steps []model.Step) []string {
	texts := make([]string, len(steps))
	for i, step := range steps {
		switch {
		case step.Count > 0:
			texts[i] = lang.F("✓ in: %s", step.Label)
		case i > 0 && steps[i-1].Count == 0:
			texts[i] = lang.F("· still out: %s", step.Label)
		default:
			texts[i] = lang.F("✗ out: %s", step.Label)
		}
	}
	return texts
}

// Outcome writes what a push did for one row.
func Outcome(delivery model.Delivery) string {
	if delivery.Reason == "" {
		return lang.T(string(delivery.Outcome))
	}
	return fmt.Sprintf("%s: %s", lang.T(string(delivery.Outcome)), delivery.Reason)
}
