package display

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
)

// Fraction is 0 of nobody.
func Fraction(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

// Percent writes a share with one decimal. Only nobody is 0.0%, and only all are 100%.
func Percent(part, whole int64) string {
	switch percent := 100 * Fraction(part, whole); {
	case part > 0 && percent < 0.05:
		return "<0.1%"
	case part < whole && percent >= 99.95:
		return ">99.9%"
	default:
		return fmt.Sprintf("%.1f%%", percent)
	}
}

// Bars gives a breakdown's bars, and after them those of the people whom they leave out.
func Bars(chart model.Breakdown) []model.Bar {
	bars, other := slices.Clone(chart.Items), lang.T("(other values)")
	for i := range bars {
		bars[i].Value = cmp.Or(bars[i].Value, `""`)
	}
	if chart.Masked {
		other = lang.T("(a value)")
	}
	for _, rest := range []model.Bar{{Value: other, Share: chart.Other}, {Value: lang.T("(no value)"), Share: chart.Missing}} {
		if rest.Everyone > 0 {
			bars = append(bars, rest)
		}
	}
	return bars
}

// BreakdownNotes says what a breakdown does not show.
func BreakdownNotes(chart model.Breakdown) (notes []string) {
	if chart.Masked {
		notes = append(notes, lang.T("The values are personal, so they are not shown."))
	}
	if chart.NoProfile > 0 {
		notes = append(notes, lang.F("Ids without a profile, which the chart leaves out: %s", Count(chart.NoProfile)))
	}
	return notes
}

// TagType words a profile tag's type, with its kind.
func TagType(tag model.ProfileTag) string {
	return strings.TrimSuffix(string(tag.Type)+", "+string(tag.Kind), ", ")
}

// Coverage writes the share of people who have a profile tag.
func Coverage(tag model.ProfileTag) string {
	const parts = 1 << 40
	return Percent(int64(tag.Coverage*parts), parts)
}

// TagValue writes a profile tag's value without JSON's quotes.
func TagValue(value json.RawMessage) string {
	text := string(value)
	_ = json.Unmarshal(value, &text) // What is no string reads as it is written.
	return text
}

// ProfileTags writes a person's tags on one line.
func ProfileTags(profile model.Profile) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(profile.Tags)) {
		parts = append(parts, name+" "+TagValue(profile.Tags[name]))
	}
	return strings.Join(parts, " · ")
}

// AudienceKind words how an audience knows its people.
func AudienceKind(audience model.Audience) string {
	switch {
	case audience.Follow:
		return lang.T("follows")
	case audience.Kind == model.AudienceFixed:
		return lang.T("fixed")
	}
	return lang.T("live")
}

// AudienceState gives a sign and a word.
func AudienceState(audience model.Audience) string {
	switch {
	case audience.State == model.AudienceEnded:
		return lang.T("· ended")
	case audience.Fault != nil:
		return lang.T("✗ faulty")
	case audience.State == model.AudienceScheduled:
		return lang.T("◷ scheduled")
	}
	return lang.T("✓ active")
}

// AudienceWho says who is in an audience.
func AudienceWho(audience model.Audience) string {
	who := lang.F("package %s", audience.PackageName)
	switch {
	case audience.Kind == model.AudienceLive:
		return audience.Words
	case audience.Follow:
		who = lang.F("the newest package of rule %s, now %s", audience.RuleName, audience.PackageName)
	}
	if audience.Field != "" || audience.Holds == model.IDDevice {
		who += lang.F(", with %s as the %s", cmp.Or(audience.Field, lang.T("key")), audience.Holds)
	}
	return who
}

// AudienceDates says when an audience is in force, or "" if always.
func AudienceDates(spec model.AudienceSpec, clock func(time.Time) string) string {
	var parts []string
	if !spec.StartsAt.IsZero() {
		parts = append(parts, lang.F("from %s on", clock(spec.StartsAt)))
	}
	if !spec.EndsAt.IsZero() {
		parts = append(parts, lang.F("ends at %s", clock(spec.EndsAt)))
	}
	return strings.Join(parts, ", ")
}

// AudienceNames lists the names in a lookup's answer.
func AudienceNames(found model.Memberships) string {
	names := make([]string, len(found.Audiences))
	for i, audience := range found.Audiences {
		names[i] = string(audience.Name)
	}
	return strings.Join(names, ", ")
}
