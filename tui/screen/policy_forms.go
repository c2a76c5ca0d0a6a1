package screen

import (
	"cmp"
	"context"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/builder"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// policyEdit is a form, and what its values do to a policy.
type policyEdit struct {
	title, about string
	fields       []widget.Field
	apply        func(spec *model.PolicySpec, values map[string]string) error
}

// askPolicyEdit hands then a changed copy of a draft. A draft without a name is a new policy's.
func (d *desk) askPolicyEdit(draft model.Policy, edit policyEdit, then func(model.Policy) tea.Cmd) {
	d.Show(widget.NewForm(d.Env, widget.FormSpec[model.Policy]{
		Title: edit.title, About: edit.about, Fields: edit.fields,
		Submit: func(values map[string]string) ui.Work[model.Policy] {
			changed := copied(draft)
			err := edit.apply(&changed.PolicySpec, values)
			return ui.Limited(func(ctx context.Context) (model.Policy, error) {
				if err == nil && draft.Name == "" {
					return changed, d.freePolicyName(ctx, changed.Name)
				}
				return changed, err
			})
		},
		Next: func(changed model.Policy, _ func(error)) tea.Cmd {
			return then(changed)
		},
	}))
}

func readPeriod(values map[string]string, field string, into *model.Period) error {
	*into = model.Period(values[field])
	_, err := into.Length(field)
	return err
}

func (d *desk) askPolicySettings(draft model.Policy, then func(model.Policy) tea.Cmd) {
	d.askPolicyEdit(draft, policyEdit{
		title: lang.T("Policy settings"), about: lang.T("Caps, windows and the other rules are added to the draft."),
		fields: []widget.Field{
			{Name: "name", Label: lang.T("Name")}, // Only a new policy is asked for it.
			{Name: "identity", Label: lang.T("Identity"), Proposed: draft.Identity, Hint: lang.T("the column by which a person is the same in every push")},
			{Name: "quietPeriod", Label: lang.T("Quiet"), Proposed: string(draft.QuietPeriod), Hint: lang.T("the least time between two messages, such as 14d")},
			{Name: "remark", Label: lang.T("Purpose"), Proposed: draft.Remark},
			{Name: "timezone", Label: lang.T("Time zone"), Proposed: draft.Timezone, Hint: lang.T("empty for the server's")},
			toggle("skipRead", lang.T("Skip read"), lang.T("nothing that arose before the last login plus an hour"), draft.SkipRead, nil),
			toggle("bestHour", lang.T("Best hour"), lang.T("people wait for their best hour"), draft.BestHour, nil),
			toggle("ignoreUnsubscribes", lang.T("Notice"), lang.T("also goes to those who have unsubscribed"), draft.IgnoreUnsubscribes, nil),
		}[min(len(draft.Name), 1):],
		apply: func(spec *model.PolicySpec, values map[string]string) error {
			on := func(field string) bool { return values[field] == lang.T(yes) }
			spec.Name, spec.Identity, spec.Remark, spec.Timezone = cmp.Or(spec.Name, model.PolicyName(values["name"])), values["identity"], values["remark"], values["timezone"]
			spec.SkipRead, spec.BestHour, spec.IgnoreUnsubscribes = on("skipRead"), on("bestHour"), on("ignoreUnsubscribes")
			return cmp.Or(filled(values, "identity"), readPeriod(values, "quietPeriod", &spec.QuietPeriod))
		},
	}, then)
}

func (d *desk) choosePolicyRule(draft model.Policy, then func(model.Policy) tea.Cmd) {
	var choices []widget.Choice
	for _, edit := range append(limitEdits(), contentEdits()...) {
		choices = append(choices, widget.Choice{Label: edit.title, Note: edit.about, Run: func() tea.Cmd { d.askPolicyEdit(draft, edit, then); return nil }})
	}
	d.Show(widget.NewPicker(d.Env, lang.T("Add which rule?"), choices, 0))
}

const providerField = "provider"

func providerInput() widget.Field {
	return widget.Field{Name: providerField, Label: lang.T("Provider"), Hint: lang.T("a group or a domain; empty for all")}
}

func typeInput() widget.Field {
	return widget.Field{Name: typeField, Label: lang.T("Type"), Hint: lang.T("empty for all messages")}
}

func readLimit(values map[string]string) (most int, per model.Period, err error) {
	most, err = readCount(values, "max")
	err = cmp.Or(err, filled(values, "max", "per"), readPeriod(values, "per", &per))
	return most, per, err
}

func putRule[Name ~string, T any](rules *map[Name]T, name string, rule T) {
	if *rules == nil {
		*rules = map[Name]T{}
	}
	(*rules)[Name(name)] = rule
}

func limitEdits() []policyEdit {
	limit := func(most, per string, more ...widget.Field) []widget.Field {
		return append([]widget.Field{{Name: "max", Label: lang.T("At most"), Proposed: most}, {Name: "per", Label: lang.T("Per"), Proposed: per}}, more...)
	}
	return []policyEdit{
		{lang.T("Cap"), lang.T("how many messages one person may get"), limit("1", "30d", typeInput(), providerInput()), func(spec *model.PolicySpec, values map[string]string) error {
			most, per, err := readLimit(values)
			spec.Caps = append(spec.Caps, model.Cap{Max: most, Per: per, Type: model.MessageType(values[typeField]), Domain: model.Provider(values[providerField])})
			return err
		}},
		{lang.T("Speed"), lang.T("how many messages a provider takes"), limit("600", "1m", providerInput()), func(spec *model.PolicySpec, values map[string]string) error {
			most, per, err := readLimit(values)
			spec.Speeds = append(spec.Speeds, model.SpeedLimit{Max: most, Per: per, Provider: model.Provider(values[providerField])})
			return err
		}},
		{lang.T("Window"), lang.T("the time of day at which a provider takes messages"), []widget.Field{
			{Name: "from", Label: lang.T("Opens"), Proposed: "9:00"}, {Name: "to", Label: lang.T("Closes"), Proposed: "23:00"}, providerInput(),
			{Name: "timezone", Label: lang.T("Time zone"), Hint: lang.T("empty for the policy's")},
			toggle("drop", lang.T("No wait"), lang.T("skips people while it is closed"), false, nil),
		}, func(spec *model.PolicySpec, values map[string]string) error {
			spec.Windows = append(spec.Windows, model.SendWindow{
				Provider: model.Provider(values[providerField]), From: values["from"], To: values["to"], Timezone: values["timezone"], Drop: values["drop"] == lang.T(yes),
			})
			if _, err := time.LoadLocation(values["timezone"]); err != nil {
				return model.Invalid("timezone", "%v", err)
			}
			return filled(values, "from", "to")
		}},
		{lang.T("Type"), lang.T("a type's rank, and how long people must be away"), []widget.Field{
			{Name: typeField, Label: lang.T("Name")}, {Name: "rank", Label: lang.T("Rank"), Hint: lang.T("0 goes first; empty for last")},
			{Name: "minAway", Label: lang.T("Away"), Hint: lang.T("the least time since the last login, such as 1d")},
		}, func(spec *model.PolicySpec, values map[string]string) error {
			var rules model.TypeRules
			rank, err := readCount(values, "rank")
			if values["rank"] != "" {
				rules.Rank = &rank
			}
			err = cmp.Or(filled(values, typeField), err, readPeriod(values, "minAway", &rules.MinAway))
			putRule(&spec.Types, values[typeField], rules)
			return err
		}},
	}
}

func contentEdits() []policyEdit {
	name := widget.Field{Name: "name", Label: lang.T("Name")}
	return []policyEdit{
		{lang.T("Provider"), lang.T("a group of domains that rules can name"), []widget.Field{name, {Name: "domains", Label: lang.T("Domains"), Hint: lang.T(commas)}},
			func(spec *model.PolicySpec, values map[string]string) error {
				putRule(&spec.Providers, values["name"], builder.Split(strings.Join(strings.Fields(values["domains"]), ",")))
				return filled(values, "name", "domains")
			}},
		{lang.T("Template"), lang.T("a mail's text; longer ones are easier in the JSON"), []widget.Field{name, {Name: "subject", Label: lang.T("Subject")}, {Name: "body", Label: lang.T("Body")}},
			func(spec *model.PolicySpec, values map[string]string) error {
				putRule(&spec.Templates, values["name"], model.MailTemplate{Subject: values["subject"], Body: values["body"]})
				return filled(values, "name")
			}},
		{lang.T("Content"), lang.T("which template a type gets at a provider"), []widget.Field{{Name: "template", Label: lang.T("Template")}, typeInput(), providerInput(), {Name: "task", Label: lang.T("Task")}},
			func(spec *model.PolicySpec, values map[string]string) error {
				spec.Contents = append(spec.Contents, model.ContentRule{
					Type: model.MessageType(values[typeField]), Provider: model.Provider(values[providerField]), Template: model.TemplateName(values["template"]), Task: values["task"],
				})
				return filled(values, "template")
			}},
		{lang.T("Sender"), lang.T("who mail to a provider is from"), []widget.Field{{Name: "from", Label: lang.T("Sender")}, providerInput()},
			func(spec *model.PolicySpec, values map[string]string) error {
				spec.Senders = append(spec.Senders, model.SenderRule{Provider: model.Provider(values[providerField]), From: values["from"]})
				return filled(values, "from")
			}},
	}
}
