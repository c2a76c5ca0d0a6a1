package builder

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/widget"
)

func percentsText(percents []float64) string {
	texts := make([]string, len(percents))
	for i, percent := range percents {
		texts[i] = fmt.Sprint(percent)
	}
	return Join(texts)
}

// CutFields gives a form's fields for a cut, starting from one. columns says what its field may be.
func CutFields(cut model.Cut, columns string) []widget.Field {
	by := func(ways ...model.CutBy) func(map[string]string) bool {
		return func(values map[string]string) bool { return slices.Contains(ways, model.CutBy(values["by"])) }
	}
	return []widget.Field{
		{Name: "by", Label: lang.T("By"), Proposed: string(cut.By), Choices: convert[string](model.CutWays), Hint: lang.T("size, parts, percent (A/B groups, holdouts) or field")},
		{Name: "size", Label: lang.T("Size"), Proposed: countText(int(cut.Size)), Hint: lang.T("people in each part"), When: by(model.CutBySize)},
		{Name: "parts", Label: lang.T("Parts"), Proposed: countText(cut.Parts), Hint: lang.T("how many, of equal size"), When: by(model.CutByParts)},
		{Name: "percents", Label: lang.T("Percents"), Proposed: percentsText(cut.Percents), Hint: lang.T("shares that add up to 100, such as 90, 10"), When: by(model.CutByPercent)},
		{Name: "salt", Label: lang.T("Salt"), Proposed: cut.Salt, Hint: lang.T("the same salt puts a person in the same group; empty for the rule's code"), When: by(model.CutByPercent)},
		{Name: "field", Label: lang.T("Field"), Proposed: cut.Field, Hint: lang.F("a part for each value of it: %s", columns), When: by(model.CutByField)},
		{Name: "field", Label: lang.T("Person"), Proposed: cut.Field, Hint: lang.T("the column that identifies a person; empty for the key"), When: by(model.CutByPercent)},
	}
}

// ReadCut reads the values of CutFields.
func ReadCut(values map[string]string) (cut model.Cut, err error) {
	cut = model.Cut{By: model.CutBy(values["by"]), Salt: values["salt"], Field: values["field"]}
	switch cut.By {
	case model.CutBySize:
		var size int
		size, err = readCount(values, "size")
		cut.Size = int64(size)
	case model.CutByParts:
		cut.Parts, err = readCount(values, "parts")
	case model.CutByField:
		if cut.Field == "" {
			err = model.Invalid("field", "%s", lang.T("is missing; name the column whose values make the parts"))
		}
	case model.CutByPercent:
		shares := strings.FieldsFunc(values["percents"], func(letter rune) bool { return strings.ContainsRune(", /%", letter) })
		if json.Unmarshal([]byte("["+strings.Join(shares, ",")+"]"), &cut.Percents) != nil || len(shares) == 0 {
			err = model.Invalid("percents", lang.T("%s is not a list of numbers; write it as 90, 10"), model.Quote(values["percents"]))
		}
	}
	return cut, err
}
