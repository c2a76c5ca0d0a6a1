package sheet

import (
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"
)

const (
	dateFormat = "yyyy-mm-dd hh:mm:ss"
	timeFormat = "hh:mm:ss"
	// noFormat is an id that no number format has, so that excelize applies none.
	noFormat = 1 << 20
)

var (
	// formatLiterals are the parts of a number format that say nothing of the value.
	formatLiterals = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].|(?i:general)`)
	zeroPadding    = regexp.MustCompile(`^0{2,}$`)
)

// restyle leaves the open workbook with only the number formats that mean something: dates and times,
// each spelled one way, and padding with zeros. Any other would round or decorate a value.
func restyle(file *excelize.File) error {
	if file.Styles == nil || file.Styles.CellXfs == nil {
		return nil
	}
	styles := len(file.Styles.CellXfs.Xf)
	ids := map[string]int{"": noFormat}
	for at := range styles {
		style, err := file.GetStyle(at)
		if err != nil {
			return err
		}
		format := plainFormat(style)
		id, known := ids[format]
		if !known {
			made, err := file.NewStyle(&excelize.Style{CustomNumFmt: &format})
			if err != nil {
				return err
			}
			id = *file.Styles.CellXfs.Xf[made].NumFmtID
			ids[format] = id
		}
		file.Styles.CellXfs.Xf[at].NumFmtID = &id
	}
	return nil
}

func plainFormat(style *excelize.Style) string {
	if style.CustomNumFmt != nil {
		switch code := strings.ToLower(formatLiterals.ReplaceAllString(*style.CustomNumFmt, "")); {
		case zeroPadding.MatchString(code):
			return code
		case strings.ContainsAny(code, "yd"):
			return dateFormat
		case strings.ContainsAny(code, "hs"):
			return timeFormat
		}
		return ""
	}
	// These are the built-in formats of ECMA-376, with the East Asian ones.
	switch id := style.NumFmt; {
	case 18 <= id && id <= 21, 32 <= id && id <= 35, 45 <= id && id <= 47, id == 55, id == 56:
		return timeFormat
	case 14 <= id && id <= 22, 27 <= id && id <= 36, 50 <= id && id <= 58:
		return dateFormat
	}
	return ""
}

// cellValue is what a restyled cell shows, unless that has lost digits which are stored.
func cellValue(stored, shown string) string {
	isLong := len(stored) > len("999999999") && IsDigits([]byte(stored))
	if stored == shown || isLong && strings.TrimLeft(shown, "0") != stored {
		return stored
	}
	return strings.TrimSuffix(shown, " 00:00:00")
}
