package screen

import (
	"strconv"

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
)

func priorityRange() string {
	return lang.F("%d (last) to %d (first)", model.MinPriority, model.MaxPriority)
}

// stamped makes a proposed name unique to the second.
func (d *desk) stamped(name string) string {
	const stamp = " 0102-150405"
	return model.Shorten(name, model.MaxNameLength-len(stamp)-1) + d.Now.Format(stamp)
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
