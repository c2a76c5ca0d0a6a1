package display

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
)

// RouteStats gives a route's, which are zero if it has none.
func RouteStats(route model.Route) model.RouteStats {
	if route.Stats == nil {
		return model.RouteStats{}
	}
	return *route.Stats
}

// RouteState says in a sign and a word whether a route sends.
func RouteState(route model.Route) string {
	switch stats := RouteStats(route); {
	case route.Paused:
		return lang.T("‖ paused")
	case stats.Problem != "":
		return lang.T("✗ stuck")
	case stats.Waiting > 0:
		return lang.F("◷ %s wait", Count(stats.Waiting))
	}
	return lang.T("● live")
}

// PerSecond writes a rate without its unit, with a decimal while it is small.
func PerSecond(flow model.Flow) string {
	if flow.PerSecond > 0 && flow.PerSecond < 10 {
		return fmt.Sprintf("%.1f", flow.PerSecond)
	}
	return Count(int64(flow.PerSecond + 0.5))
}

// Flow writes a count and its rate.
func Flow(flow model.Flow) string { return Count(flow.Total) + " (" + PerSecond(flow) + "/s)" }

// RouteFlows says what has become of a route's events since the server started.
func RouteFlows(stats model.RouteStats) string {
	return lang.F("in %s → matched %s → out %s", Count(stats.In.Total), Count(stats.Matched.Total), Count(stats.Out.Total))
}

// RouteDrops lists why events were dropped.
func RouteDrops(stats model.RouteStats) string {
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(stats.DroppedBy)) {
		parts = append(parts, RouteReason(reason)+" "+Count(stats.DroppedBy[reason]))
	}
	return strings.Join(parts, ", ")
}

// RouteReason words why an event was dropped.
func RouteReason(reason string) string {
	switch reason {
	case model.DroppedByRate:
		return lang.T("over the rate")
	case model.DroppedByDaily:
		return lang.T("over the daily total")
	case model.DroppedByOnce:
		return lang.T("once per person")
	}
	if stage := model.PolicyStage(reason); slices.Contains(model.Stages, stage) {
		return PolicyStage(stage)
	}
	return reason
}

// RouteLimit words a limit, and is empty if there is none.
func RouteLimit(limit *model.RouteLimit) string {
	if limit == nil {
		return ""
	}
	var parts []string
	if limit.Rate > 0 {
		parts = append(parts, lang.F("%s a second", strconv.FormatFloat(limit.Rate, 'f', -1, 64)))
	}
	if limit.Daily > 0 {
		parts = append(parts, lang.F("%s a day", Count(limit.Daily)))
	}
	if limit.Excess == model.ExcessDrop {
		parts = append(parts, lang.T("the excess is dropped"))
	} else if len(parts) > 0 {
		parts = append(parts, lang.T("the excess waits"))
	}
	if limit.OncePer != "" {
		parts = append(parts, lang.F("a person once in %s", limit.OncePer))
	}
	return strings.Join(parts, ", ")
}

// Pairs writes each entry as NAME = VALUE, by name.
func Pairs[V ~string](entries map[string]V) (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		pairs = append(pairs, name+" = "+string(entries[name]))
	}
	return pairs
}

// Lag writes how many events an input has yet to handle.
func Lag(input model.RouteInput) string {
	if input.Lag < 0 {
		return "?"
	}
	return Count(input.Lag)
}

// Pressure writes the share of its time that an input waits for its outputs.
func Pressure(input model.RouteInput) string { return fmt.Sprintf("%.0f%%", 100*input.Pressure) }

// Fate words what became of an event.
func Fate(entry model.TailEntry) string {
	word := map[model.EventFate]string{
		model.FateOut: lang.T("✓ out"), model.FateDropped: lang.T("− dropped"), model.FateWaiting: lang.T("◷ waiting"), model.FateFailed: lang.T("✗ failed"),
	}[entry.Fate]
	if entry.Reason == "" {
		return word
	}
	return word + ": " + RouteReason(entry.Reason)
}

// Tested says what a route would do with an event.
func Tested(route model.TestedRoute) string {
	text := lang.T("no match")
	if route.Problem != "" {
		text = "✗ " + route.Problem
	} else if route.Matched {
		text = "→ " + string(route.Output) + " " + route.Sends
	}
	if len(route.Missing) > 0 {
		text += " " + lang.F("(the event lacks %s)", strings.Join(route.Missing, ", "))
	}
	return text
}

// Addressee writes what is known of an event's person.
func Addressee(who model.Addressee) string {
	return strings.Join(slices.Compact(slices.DeleteFunc([]string{who.Key, who.Phone, who.Email}, func(text string) bool { return text == "" })), " ")
}

// RouteOutcome is Outcome for a route's delivery.
func RouteOutcome(delivery model.RouteDelivery) string {
	return Outcome(model.Delivery{Outcome: delivery.Outcome, Reason: delivery.Reason, Tries: delivery.Tries, At: delivery.At})
}
