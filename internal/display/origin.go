package display

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"crowdpick/internal/model"
)

var originWords = map[model.Origin]string{
	model.OriginRule:     "picked by a rule",
	model.OriginSchedule: "picked by schedule",
	model.OriginRequest:  "picked on request",
	model.OriginUpload:   "uploaded",
	model.OriginReceived: "received by FTP",
	model.OriginPush:     "taken from a push",
	model.OriginCut:      "cut",
	model.OriginMerge:    "merged",
	model.OriginExclude:  "exclusion",
	model.OriginDistinct: "distinct copy",
}

// Origin says how a package came to be: "part 2 of a cut 90% / 10%".
func Origin(pkg model.Package) string {
	text := cmp.Or(originWords[cmp.Or(pkg.Origin, model.OriginRule)], string(pkg.Origin))
	switch operation := pkg.Operation; {
	case operation == nil:
		text += " " + cmp.Or(string(pkg.ScheduleID), pkg.RequestID)
	case operation.Cut != nil:
		text = fmt.Sprintf("part %s of a cut %s", pkg.Part, Cut(*operation.Cut))
	default:
		text += comparedBy(operation.Fields)
	}
	return Text(strings.TrimSpace(text))
}

// Cut says how a package is divided: "into 3 parts".
func Cut(cut model.Cut) string {
	switch cut.By {
	case model.CutBySize:
		return "into parts of " + Count(cut.Size)
	case model.CutByParts:
		return fmt.Sprintf("into %d parts", cut.Parts)
	case model.CutByField:
		return "by " + Text(cut.Field)
	}
	shares := make([]string, len(cut.Percents))
	for i, percent := range cut.Percents {
		shares[i] = strconv.FormatFloat(percent, 'f', -1, 64) + "%"
	}
	text := strings.Join(shares, " / ")
	if cut.Field != "" {
		text += " by " + cut.Field
	}
	if cut.Salt != "" {
		text += ", salt " + model.Quote(cut.Salt)
	}
	return Text(text)
}

// TagExclusion says whom tag dedup drops: "those in packages tagged sms of the last 7 days".
func TagExclusion(exclusion model.TagExclusion) string {
	text := "those in packages tagged " + strings.Join(exclusion.Tags, " or ")
	if exclusion.WithinDays == 1 {
		text += " of the last day"
	} else if exclusion.WithinDays > 0 {
		text += fmt.Sprintf(" of the last %d days", exclusion.WithinDays)
	}
	return Text(text + comparedBy(exclusion.Fields))
}

func comparedBy(fields []string) string {
	if len(fields) == 0 {
		return ""
	}
	return ", compared by " + strings.Join(fields, " and ")
}
