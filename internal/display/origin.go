package display

import (
	"cmp"
	"strconv"
	"strings"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
)

func originWords() map[model.Origin]string {
	return map[model.Origin]string{
		model.OriginRule:     lang.T("picked by a rule"),
		model.OriginSchedule: lang.T("picked by schedule"),
		model.OriginRequest:  lang.T("picked on request"),
		model.OriginUpload:   lang.T("uploaded"),
		model.OriginReceived: lang.T("received by FTP"),
		model.OriginPush:     lang.T("taken from a push"),
		model.OriginMessages: lang.T("an hourly run's messages"),
		model.OriginCut:      lang.T("cut"),
		model.OriginMerge:    lang.T("merged"),
		model.OriginExclude:  lang.T("exclusion"),
		model.OriginDistinct: lang.T("distinct copy"),
	}
}

// Origin says how a package came to be: "part 2 of a cut 90% / 10%".
func Origin(pkg model.Package) string {
	text := cmp.Or(originWords()[cmp.Or(pkg.Origin, model.OriginRule)], string(pkg.Origin))
	switch operation := pkg.Operation; {
	case operation == nil:
		text += " " + cmp.Or(string(pkg.ScheduleID), pkg.RequestID)
	case operation.Cut != nil:
		text = lang.F("part %s of a cut %s", pkg.Part, Cut(*operation.Cut))
	default:
		text += comparedBy(operation.Fields)
	}
	return Text(strings.TrimSpace(text))
}

// Cut says how a package is divided: "into 3 parts".
func Cut(cut model.Cut) string {
	switch cut.By {
	case model.CutBySize:
		return lang.F("into parts of %s", Count(cut.Size))
	case model.CutByParts:
		return lang.F("into %d parts", cut.Parts)
	case model.CutByField:
		return lang.F("by %s", Text(cut.Field))
	}
	shares := make([]string, len(cut.Percents))
	for i, percent := range cut.Percents {
		shares[i] = strconv.FormatFloat(percent, 'f', -1, 64) + "%"
	}
	text := strings.Join(shares, " / ")
	if cut.Field != "" {
		text += lang.F(" by %s", cut.Field)
	}
	if cut.Salt != "" {
		text += lang.F(", salt %s", model.Quote(cut.Salt))
	}
	return Text(text)
}

// TagExclusion says whom tag dedup drops: "those in packages tagged sms of the last 7 days".
func TagExclusion(exclusion model.TagExclusion) string {
	text := lang.F("those in packages tagged %s", strings.Join(exclusion.Tags, lang.T(" or ")))
	if exclusion.WithinDays == 1 {
		text += lang.T(" of the last day")
	} else if exclusion.WithinDays > 0 {
		text += lang.F(" of the last %d days", exclusion.WithinDays)
	}
	return Text(text + comparedBy(exclusion.Fields))
}

func comparedBy(fields []string) string {
	if len(fields) == 0 {
		return ""
	}
	return lang.F(", compared by %s", strings.Join(fields, lang.T(" and ")))
}
