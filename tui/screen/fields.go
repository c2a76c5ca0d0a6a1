package screen

import (
	"cmp"
	"encoding/json"
	"strconv"
	"time"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/builder"
	"crowdpick/tui/widget"
)

// The fields that several forms have.
const (
	nameField     = "packageName"
	priorityField = "priority"
	tagsField     = "tags"
	commas        = "with commas between them"
	yes           = "yes"
	no            = "no"
)

func priorityRange() string {
	return lang.F("%d (last) to %d (first)", model.MinPriority, model.MaxPriority)
}

// stamped makes a proposed name unique to the second.
func stamped(name string, now time.Time) string {
	const stamp = " 0102-150405"
	return model.Shorten(name, model.MaxNameLength-len(stamp)-1) + now.Format(stamp)
}

func nameInput(proposed string) widget.Field {
	return widget.Field{Name: nameField, Label: lang.T("Name"), Proposed: proposed, Hint: lang.T("type to replace it, or use ← to edit it")}
}

func priorityInput(proposed model.Priority) widget.Field {
	return widget.Field{Name: priorityField, Label: lang.T("Priority"), Proposed: strconv.Itoa(int(proposed)), Hint: priorityRange()}
}

func readPriority(values map[string]string) (*model.Priority, error) {
	priority, err := strconv.Atoi(values[priorityField])
	if err != nil {
		return nil, model.Invalid(priorityField, lang.T("%s is not a number; use %s"), model.Quote(values[priorityField]), priorityRange())
	}
	return new(model.Priority(priority)), nil
}

// columnsHint names the first of a file's columns.
func columnsHint(columns []model.Column) string {
	const letters = 70
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return model.Shorten(builder.Join(names), letters)
}

func toggle(name, label, hint string, on bool, when func(map[string]string) bool) widget.Field {
	return widget.Field{Name: name, Label: label, Hint: hint, Proposed: unless(!on, lang.T(yes)), Choices: []string{lang.T(no), lang.T(yes)}, When: when}
}

func always(map[string]string) bool { return true }

// readCount reads a whole number that may be left empty.
func readCount(values map[string]string, field string) (int, error) {
	n, err := strconv.Atoi(cmp.Or(values[field], "0"))
	if err != nil {
		return 0, model.Invalid(field, lang.T("%s is not a whole number"), model.Quote(values[field]))
	}
	return n, nil
}

// readNumber leaves into as it is if the field is empty or hidden.
func readNumber[T any](values map[string]string, field string, into *T) error {
	if typed := values[field]; typed != "" && json.Unmarshal([]byte(typed), into) != nil {
		return model.Invalid(field, lang.T("%s is not a number that fits here"), model.Quote(typed))
	}
	return nil
}

func filled(values map[string]string, fields ...string) error {
	for _, field := range fields {
		if values[field] == "" {
			return model.Invalid(field, "%s", lang.T("must be filled in"))
		}
	}
	return nil
}
