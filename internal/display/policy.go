package display

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
)

// PolicyStage words a stage by whom it stops.
func PolicyStage(stage model.PolicyStage) string {
	return cmp.Or(map[model.PolicyStage]string{
		model.StageMalformed: lang.T("malformed"), model.StageUnsubscribed: lang.T("unsubscribed"), model.StageQuiet: lang.T("contacted lately"),
		model.StageRead: lang.T("already read"), model.StageAway: lang.T("not away enough"), model.StageCap: lang.T("over a cap"),
		model.StageRank: lang.T("outranked"), model.StageBestHour: lang.T("not their hour"), model.StageTemplate: lang.T("no template"),
		model.StageWindow: lang.T("window closed"), model.StageOther: lang.T("skipped otherwise"),
	}[stage], string(stage))
}

// PolicyFunnel shows how a funnel adds up: "1,010 − unsubscribed 10 = 1,000 passed".
func PolicyFunnel(funnel model.PolicyFunnel) string {
	terms := []string{Count(funnel.People)}
	for _, stage := range funnel.Stages {
		if stage.Stopped > 0 {
			terms = append(terms, PolicyStage(stage.Stage)+" "+Count(stage.Stopped))
		}
	}
	return lang.F("%s = %s passed", strings.Join(terms, " − "), Count(funnel.Passed))
}

// phrase joins the parts that say anything.
func phrase(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// given is text, if value is set.
func given[T comparable](value T, text string) string {
	if value == *new(T) {
		return ""
	}
	return text
}

// Messaging words a push's policies, with those that others give it, and its type.
func Messaging(own model.Messaging, others ...model.PolicyName) string {
	var names []string
	for _, name := range append(slices.Clip(others), own.Policy) {
		if name != "" && !slices.Contains(names, string(name)) {
			names = append(names, string(name))
		}
	}
	return phrase(given(len(names), lang.F("under %s", strings.Join(names, " + "))), given(own.Type, lang.F("as %s", own.Type)),
		given(own.TypeColumn, lang.F("typed by the column %s", own.TypeColumn)), given(own.NoWait, lang.T("with no waiting")))
}

// Provider words whom a rule is for.
func Provider(provider model.Provider) string {
	return cmp.Or(string(provider), lang.T("all providers"))
}

// Speed words a limit, of which a Max of 0 is none.
func Speed(most int, per model.Period) string {
	if most == 0 {
		return lang.T("no limit")
	}
	return lang.F("at most %s in %s", Count(int64(most)), per)
}

// UnsubscribedFrom words the types of some unsubscribes.
func UnsubscribedFrom(kinds ...model.MessageType) string {
	words := make([]string, len(kinds))
	for i, kind := range kinds {
		words[i] = cmp.Or(string(kind), lang.T("all messages"))
	}
	return phrase(words...)
}

// UnsubscribeOrigin words where an unsubscribe is kept, with the name of its list or table.
func UnsubscribeOrigin(origin model.UnsubscribeOrigin, name string) string {
	return map[model.UnsubscribeOrigin]string{
		model.ViaRequest: lang.T("a request"), model.ViaLink: lang.T("their link"),
		model.ViaList: lang.F("the list %s", name), model.ViaTable: lang.F("the table %s", name),
	}[origin]
}

// Unsubscribed words each of a person's unsubscribes.
func Unsubscribed(entries []model.Unsubscribe) (texts []string) {
	for _, entry := range entries {
		texts = append(texts, lang.F("%s from %s, by %s", entry.Value, UnsubscribedFrom(entry.Type), UnsubscribeOrigin(entry.Origin, entry.Name)))
	}
	return texts
}

// PolicyRule is one thing that a policy says.
type PolicyRule struct {
	Label, Text string
	// Remove takes it out of the policy that it was read from. It is nil for a setting.
	Remove func(*model.PolicySpec)
}

// PolicyRules words a policy, in the order of its stages.
func PolicyRules(spec model.PolicySpec) []PolicyRule {
	type policy = model.PolicySpec
	columns := spec.Columns
	column := func(name, column string) string { return given(column, name+" = "+column) }
	settings := slices.DeleteFunc([]PolicyRule{
		{Label: lang.T("Identity"), Text: spec.Identity},
		{Label: lang.T("Purpose"), Text: spec.Remark},
		{Label: lang.T("Time zone"), Text: spec.Timezone},
		{Label: lang.T("Columns"), Text: phrase(column("address", columns.Address), column("messageTime", columns.MessageTime), column("lastLogin", columns.LastLogin), column("bestHour", columns.BestHour))},
		{Label: lang.T("Notice"), Text: given(spec.IgnoreUnsubscribes, lang.T("also goes to those who have unsubscribed"))},
		{Label: lang.T("Quiet"), Text: given(spec.QuietPeriod, lang.F("nothing within %s of any message", spec.QuietPeriod))},
		{Label: lang.T("Skip read"), Text: given(spec.SkipRead, lang.T("nothing that arose before the last login plus an hour"))},
		{Label: lang.T("Best hour"), Text: given(spec.BestHour, lang.T("people wait for their best hour"))},
	}, func(rule PolicyRule) bool { return rule.Text == "" })
	return slices.Concat(settings,
		namedRules(lang.T("Provider"), spec, func(p *policy) map[model.Provider][]string { return p.Providers }, func(domains []string) string { return strings.Join(domains, ", ") }),
		namedRules(lang.T("Type"), spec, func(p *policy) map[model.MessageType]model.TypeRules { return p.Types }, typeWords),
		listedRules(lang.T("Cap"), spec, func(p *policy) *[]model.Cap { return &p.Caps }, func(c model.Cap) string {
			return phrase(Speed(c.Max, c.Per), string(c.Type), string(c.Domain))
		}),
		namedRules(lang.T("Template"), spec, func(p *policy) map[model.TemplateName]model.MailTemplate { return p.Templates }, func(t model.MailTemplate) string { return t.Subject }),
		listedRules(lang.T("Content"), spec, func(p *policy) *[]model.ContentRule { return &p.Contents }, func(c model.ContentRule) string {
			return phrase(Provider(c.Provider), string(c.Type)) + " → " + phrase(string(c.Template), given(c.Task, lang.F("task %s", c.Task)))
		}),
		listedRules(lang.T("Window"), spec, func(p *policy) *[]model.SendWindow { return &p.Windows }, func(w model.SendWindow) string {
			return Provider(w.Provider) + ": " + phrase(w.From+"–"+w.To, w.Timezone, given(w.Drop, lang.T("with no waiting")))
		}),
		listedRules(lang.T("Speed"), spec, func(p *policy) *[]model.SpeedLimit { return &p.Speeds }, func(s model.SpeedLimit) string { return Provider(s.Provider) + ": " + Speed(s.Max, s.Per) }),
		listedRules(lang.T("Sender"), spec, func(p *policy) *[]model.SenderRule { return &p.Senders }, func(s model.SenderRule) string { return Provider(s.Provider) + ": " + s.From }),
	)
}

func typeWords(rules model.TypeRules) string {
	rank := lang.T("ranks last")
	if rules.Rank != nil {
		rank = lang.F("rank %d", *rules.Rank)
	}
	return phrase(rank, given(rules.MinAway, lang.F("away for %s", rules.MinAway)))
}

func listedRules[T any](label string, spec model.PolicySpec, list func(*model.PolicySpec) *[]T, words func(T) string) (rules []PolicyRule) {
	for at, item := range *list(&spec) {
		rules = append(rules, PolicyRule{label, words(item), func(from *model.PolicySpec) { *list(from) = slices.Delete(*list(from), at, at+1) }})
	}
	return rules
}

func namedRules[Name ~string, T any](label string, spec model.PolicySpec, all func(*model.PolicySpec) map[Name]T, words func(T) string) (rules []PolicyRule) {
	for _, name := range slices.Sorted(maps.Keys(all(&spec))) {
		text := words(all(&spec)[name])
		rules = append(rules, PolicyRule{label, string(name) + given(text, ": "+text), func(from *model.PolicySpec) { delete(all(from), name) }})
	}
	return rules
}
