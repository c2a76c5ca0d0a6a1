package screen

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// unsubscribeRow is a list or table or, if that has no name, one person.
type unsubscribeRow struct {
	source model.UnsubscribeSource
	model.Unsubscribe
}

// unsubscribes answers "who wants no more messages?".
type unsubscribes struct {
	*widget.List[unsubscribeRow]
	desk *desk
}

func newUnsubscribes(d *desk) *unsubscribes {
	type column = widget.Column[unsubscribeRow]
	return &unsubscribes{desk: d, List: widget.NewList(d.Env, widget.ListSpec[unsubscribeRow]{
		Title: lang.T("Unsubscribes"), Fetch: d.readUnsubscribes, Summary: d.describeUnsubscribe, HasReveal: true, NoSearch: true,
		ID:    func(row unsubscribeRow) string { return fmt.Sprint(row.ID, row.Origin, row.Name) },
		Empty: lang.F("Nobody has unsubscribed. Press %s to add somebody, or %s to upload a list.", keys.New.Label, keys.Add.Label),
		Columns: []column{
			{Title: lang.T("WHO"), Width: 20, Grow: 2, Cell: func(row unsubscribeRow) widget.Span {
				if row.source.Unclear > 0 {
					return widget.Styled(theme.Bad, "! "+row.Value)
				} else if row.source.Problem != "" {
					return widget.Styled(theme.Bad, lang.T("✗ unreadable"))
				}
				return widget.Plain(row.Value)
			}},
			{Title: lang.T("STOPS"), Width: 12, Grow: 1, Cell: func(row unsubscribeRow) widget.Span {
				if row.Name != "" {
					return widget.Plain(display.UnsubscribedFrom(row.source.Types...))
				}
				return widget.Plain(display.UnsubscribedFrom(row.Type))
			}},
			{Title: lang.T("THROUGH"), Width: 18, Grow: 2, Cell: func(row unsubscribeRow) widget.Span {
				return widget.Plain(display.UnsubscribeOrigin(row.Origin, row.Name))
			}},
			agoColumn(d, func(row unsubscribeRow) time.Time { return row.At }),
		},
	})}
}

// readUnsubscribes puts the lists and tables ahead of the first page.
func (d *desk) readUnsubscribes(ctx context.Context, query widget.Query) (list model.List[unsubscribeRow], _ error) {
	if query.Cursor == "" {
		sources, err := d.API.UnsubscribeSources(ctx)
		if err != nil {
			return list, err
		}
		for _, source := range sources.Items {
			entry := model.Unsubscribe{Value: plural(source.Values, "value", "values"), Origin: source.Origin, Name: source.Name, At: source.At, By: source.By}
			list.Items = append(list.Items, unsubscribeRow{source, entry})
		}
	}
	page, err := d.API.Unsubscribes(ctx, model.UnsubscribeFilter{Page: query.Page, Reveal: query.Reveal})
	for _, entry := range page.Items {
		list.Items = append(list.Items, unsubscribeRow{Unsubscribe: entry})
	}
	list.Next = page.Next
	return list, err
}

func (d *desk) describeUnsubscribe(doc *widget.Doc, row unsubscribeRow) string {
	doc.Field(lang.T("Problem"), widget.Styled(theme.Bad, row.source.Problem))
	doc.Field(lang.T("Columns"), widget.Plain(strings.Join(row.source.Columns, ", ")))
	doc.Field(lang.T("Arrived"), widget.Plain(unless(row.At.IsZero(), d.Clock(row.At)+byWhom(row.By))))
	if row.Name != "" {
		return row.Name
	}
	return row.Value
}

func (u *unsubscribes) Follows(change model.Change) bool {
	return change.Kind == model.ChangeUnsubscribe
}

func (u *unsubscribes) Actions() []ui.Action {
	d := u.desk
	row, _ := u.Current()
	question := lang.F("Delete the list %s, with %s? Its people may then be contacted again.", model.Quote(row.Name), row.Value)
	remove := d.deleteAction(question, func(ctx context.Context) (string, error) {
		_, err := d.API.DeleteUnsubscribeList(ctx, row.Name)
		return lang.F("Deleted the list %s.", row.Name), err
	}, nil)
	remove.Why = unless(row.Origin == model.ViaList, lang.T("there is no uploaded list under the cursor"))
	return slices.Concat([]ui.Action{explained(lang.T("look up"), lang.T("look one phone, email or key up (audited)"), ui.Do(keys.Filter, d.askStanding))}, u.Masking(
		explained(lang.T("unsubscribe"), lang.T("unsubscribe one phone, email or key"), ui.Do(keys.New, d.askUnsubscribe)),
		explained(lang.T("upload"), lang.T("upload a list of people who have unsubscribed"), ui.Do(keys.Add, d.askUnsubscribeList)),
		explained(lang.T("take back"), lang.T("take an unsubscribe back"), ui.Do(keys.Undo, func() { d.askResubscribe(row.Type) })),
		helped(lang.T("delete the uploaded list; its people may be contacted again"), remove),
	), u.List.Actions())
}

// askUnsubscriber asks for a whole key, phone or email, since the rows are masked, and shows the outcome of work.
func (d *desk) askUnsubscriber(title, about string, more []widget.Field, work func(context.Context, model.UnsubscribeRequest) (string, error)) {
	d.Show(widget.NewForm(d.Env, widget.FormSpec[string]{
		Title: title, About: about, Fields: append([]widget.Field{{Name: "value", Label: lang.T("Who"), Hint: lang.T("a whole key, phone or email")}}, more...),
		Submit: func(values map[string]string) ui.Work[string] {
			request := model.UnsubscribeRequest{Value: values["value"], Type: model.MessageType(values[typeField])}
			return ui.Limited(func(ctx context.Context) (string, error) { return work(ctx, request) })
		},
		Done: func(outcome string, _ bool) tea.Cmd { return d.Done(outcome) },
	}))
}

func standingWords(standing model.Standing, err error) (string, error) {
	if len(standing.Unsubscribes) == 0 {
		return lang.F("%s is not unsubscribed.", standing.Value), err
	}
	return lang.F("Unsubscribed: %s.", strings.Join(display.Unsubscribed(standing.Unsubscribes), "; ")), err
}

func (d *desk) askStanding() {
	d.askUnsubscriber(lang.T("Look up"), lang.T("The question is recorded in the audit log."), nil, func(ctx context.Context, request model.UnsubscribeRequest) (string, error) {
		return standingWords(d.API.LookUpUnsubscribes(ctx, request.Value))
	})
}

func (d *desk) askUnsubscribe() {
	d.askUnsubscriber(lang.T("Unsubscribe"), lang.T("It holds for every push, from its next batch."), []widget.Field{typeInput()}, func(ctx context.Context, request model.UnsubscribeRequest) (string, error) {
		entry, err := d.API.Unsubscribe(ctx, request)
		return standingWords(model.Standing{Unsubscribes: []model.Unsubscribe{entry}}, err)
	})
}

func (d *desk) askResubscribe(kind model.MessageType) {
	field := typeInput()
	field.Proposed = string(kind)
	d.askUnsubscriber(lang.T("Take back an unsubscribe"), lang.T("They may then be contacted again. This is recorded in the audit log."), []widget.Field{field},
		func(ctx context.Context, request model.UnsubscribeRequest) (string, error) {
			return standingWords(d.API.Resubscribe(ctx, request))
		})
}

func (d *desk) askUnsubscribeList() {
	d.Show(widget.NewForm(d.Env, widget.FormSpec[model.UnsubscribeSource]{
		Title: lang.T("Upload unsubscribes"), About: lang.T("CSV, TSV, xlsx, or a bare list of keys, phones or emails."),
		Fields: slices.Insert(readingFields(), 1, widget.Field{Name: "name", Label: lang.T("Name")}, typeInput(),
			widget.Field{Name: "columns", Label: lang.T("Columns"), Hint: lang.T("empty for the only one, or all phones and emails")}),
		Submit: func(values map[string]string) ui.Work[model.UnsubscribeSource] {
			options := model.UnsubscribeUpload{
				Name: values["name"], Type: model.MessageType(values[typeField]), Columns: values["columns"], Encoding: values["encoding"], Sheet: values["sheet"],
				HasHead: map[string]*bool{lang.T(yes): new(true), lang.T(no): new(false)}[values["hasHead"]],
			}
			return func(ctx context.Context) (model.UnsubscribeSource, error) {
				return withFile(values[fileField], func(file *os.File) (model.UnsubscribeSource, error) {
					return d.API.UploadUnsubscribes(ctx, options, file)
				})
			}
		},
		Done: func(list model.UnsubscribeSource, _ bool) tea.Cmd {
			return d.Done(lang.F("Unsubscribed %s of %s from %s.", plural(list.Values, "value", "values"), strings.Join(list.Columns, ", "), display.UnsubscribedFrom(list.Types...)))
		},
	}))
}
