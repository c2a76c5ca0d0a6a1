package screen

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

const pairSeparator = "; "

// splitPairs cuts at each semicolon outside quotes and brackets.
func splitPairs(text string) (pairs []string) {
	var quote rune
	depth, from, escaped := 0, 0, false
	for at, letter := range text {
		switch {
		case escaped:
			escaped = false
		case quote != 0 && letter == quote:
			quote = 0
		case quote != 0:
			escaped = letter == '\\' && quote != '`'
		case strings.ContainsRune("'\"`", letter):
			quote = letter
		case strings.ContainsRune("([{", letter):
			depth++
		case strings.ContainsRune(")]}", letter):
			depth--
		case letter == ';' && depth == 0:
			pairs, from = append(pairs, text[from:at]), at+1
		}
	}
	return slices.DeleteFunc(append(pairs, text[from:]), func(pair string) bool { return strings.TrimSpace(pair) == "" })
}

func joinPairs[V ~string](entries map[string]V) string {
	return oneLine(strings.Join(display.Pairs(entries), pairSeparator))
}

func oneLine(text string) string {
	return strings.TrimSpace(strings.NewReplacer("\r", " ", "\n", " ", "\t", " ").Replace(text))
}

// readPairs reads NAME = VALUE; NAME = VALUE, where a name alone is its own value. It keeps what was not edited, which one line may not be able to hold.
func readPairs[V ~string](values map[string]string, field string, into *map[string]V) error {
	if values[field] == joinPairs(*into) {
		return nil
	}
	*into = map[string]V{}
	for _, pair := range splitPairs(values[field]) {
		name, value, given := strings.Cut(pair, "=")
		if name = strings.TrimSpace(name); !given {
			value = name
		}
		if _, twice := (*into)[name]; twice {
			return model.Invalid(field, lang.T("%s is given twice"), model.Quote(name))
		}
		(*into)[name] = V(strings.TrimSpace(value))
	}
	return nil
}

func (d *desk) routeFields(was model.RouteSpec) []widget.Field {
	var outputs []string
	for _, channel := range d.Channels {
		outputs = append(outputs, string(channel.Name))
	}
	outputs = append(outputs, string(model.OutputProfile), string(model.OutputMessage))
	if was.Output != "" && !slices.Contains(outputs, string(was.Output)) {
		outputs = append(outputs, string(was.Output))
	}
	limit, none := *cmp.Or(was.Limit, &model.RouteLimit{}), lang.T("empty for no limit")
	return []widget.Field{
		{Name: "name", Label: lang.T("Name"), Proposed: was.Name},
		{Name: "input", Label: lang.T("Input"), Proposed: string(was.Input), Hint: lang.T("BROKER/TOPIC, BROKER/QUEUE, or any name for HTTP")},
		{Name: "condition", Label: lang.T("Condition"), Proposed: oneLine(was.Condition), Hint: "event == 'paid' && body.amount > 100"},
		{Name: "output", Label: lang.T("Output"), Proposed: string(was.Output), Choices: outputs},
		{Name: "mapping", Label: lang.T("Mapping"), Proposed: joinPairs(was.Mapping), Hint: lang.T("mobile = body.phone; name. Empty sends it as it came")},
		{Name: "key", Label: lang.T("Key"), Proposed: was.Key, Hint: lang.T("the field that says who it is about")},
		{Name: "kinds", Label: lang.T("Kinds"), Proposed: joinPairs(was.Kinds), Hint: "to = phone; contact.mail = email"},
		{Name: "type", Label: lang.T("Type"), Proposed: string(was.Type), Hint: lang.T("of the message, such as promo")},
		{Name: "eventId", Label: lang.T("Event id"), Proposed: oneLine(was.EventID), Hint: lang.T("an expression by which a repeat is known")},
		{Name: "limit.rate", Label: lang.T("A second"), Proposed: unless(limit.Rate == 0, strconv.FormatFloat(limit.Rate, 'f', -1, 64)), Hint: none},
		{Name: "limit.daily", Label: lang.T("A day"), Proposed: unless(limit.Daily == 0, strconv.FormatInt(limit.Daily, 10)), Hint: none},
		{Name: "limit.oncePer", Label: lang.T("Once in"), Proposed: limit.OncePer, Hint: lang.T("a person gets one event in this period, such as 24h")},
		{Name: "limit.excess", Label: lang.T("Excess"), Proposed: string(limit.Excess), Choices: []string{string(model.ExcessWait), string(model.ExcessDrop)}},
	}
}

func readRoute(route model.Route, values map[string]string) (model.Route, error) {
	route.Stats, route.Name, route.Key = nil, values["name"], values["key"]
	route.Input, route.Output, route.Type = model.InputName(values["input"]), model.OutputName(values["output"]), model.MessageType(values["type"])
	for field, expression := range map[string]*string{"condition": &route.Condition, "eventId": &route.EventID} {
		if values[field] != oneLine(*expression) {
			*expression = values[field]
		}
	}
	limit := model.RouteLimit{OncePer: values["limit.oncePer"], Excess: model.Excess(values["limit.excess"])}
	err := cmp.Or(readPairs(values, "mapping", &route.Mapping), readPairs(values, "kinds", &route.Kinds),
		readNumber(values, "limit.rate", &limit.Rate), readNumber(values, "limit.daily", &limit.Daily))
	if route.Limit = &limit; limit == (model.RouteLimit{Excess: model.ExcessWait}) {
		route.Limit = nil
	}
	return route, err
}

// askRoute edits a route or, if draft has no id, adds one. It is saved only once its test has been seen.
func (d *desk) askRoute(draft model.Route, saved func(model.Route)) {
	type tried struct {
		route  model.Route
		events model.List[model.TestedEvent]
	}
	d.Show(widget.NewForm(d.Env, widget.FormSpec[tried]{
		Title: cmp.Or(draft.Name, lang.T("New route")), About: lang.T("It is tried on the input's latest events before it is saved."), Fields: d.routeFields(draft.RouteSpec),
		Submit: func(values map[string]string) ui.Work[tried] {
			return ui.Limited(func(ctx context.Context) (t tried, err error) {
				if t.route, err = readRoute(draft, values); err == nil {
					t.events, err = d.API.TestRoute(ctx, model.RouteTest{Route: &t.route})
				}
				if refusal, ok := errors.AsType[*model.Error](err); ok && refusal.Field == "event" {
					return t, nil // The draft is sound, and its input has had no event.
				}
				return t, onFormField(err)
			})
		},
		Next: func(t tried, reopen func(error)) tea.Cmd {
			d.confirmRoute(t.route, t.events.Items, reopen, saved)
			return nil
		},
	}))
}

// onFormField has a refusal of one entry of the mapping or the kinds mark their line.
func onFormField(err error) error {
	if refusal, ok := errors.AsType[*model.Error](err); ok {
		refusal.Field = strings.TrimPrefix(refusal.Field, "route.")
		if head, _, _ := strings.Cut(refusal.Field, "."); head == "mapping" || head == "kinds" {
			refusal.Field = head
		}
	}
	return err
}

func (d *desk) confirmRoute(route model.Route, events []model.TestedEvent, back func(error), saved func(model.Route)) {
	store := d.API.UpdateRoute
	if route.RouteID == 0 {
		store = d.API.AddRoute
	}
	save := widget.Choice{Label: lang.T("Save"), Run: func() tea.Cmd {
		return ui.Call(d.Env, ui.Limited(func(ctx context.Context) (model.Route, error) { return store(ctx, route) }), func(route model.Route, err error) tea.Cmd {
			if err != nil {
				back(onFormField(err))
				return nil
			}
			saved(route)
			return d.Done(lang.F("Saved version %d of the route %s.", route.Version, route.Name))
		})
	}}
	change := widget.Choice{Label: lang.T("Go back"), Run: func() tea.Cmd { back(nil); return nil }}
	question := widget.NewQuestion(d.Env, route.Name+" → "+string(route.Output), testWords(events), change, save)
	question.Dismissed = change
	d.Show(question)
}
