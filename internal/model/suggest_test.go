package model

import (
	"strings"
	"testing"
)

func TestUnknownSuggestsTheNearest(t *testing.T) {
	known := []string{"city", "mobile", "城市"}
	for name, want := range map[string]string{
		"citty":                    `unknown column "citty"; did you mean "city"?`,
		"MOBILE":                   `did you mean "mobile"?`,
		"城巿":                       `did you mean "城市"?`,
		"registered_on":            `"registered_on"; choose from "`,
		"\x1b[2Jcity":              `"\x1b[2Jcity"`,
		strings.Repeat("x", 1<<20): `x…"; choose from`,
	} {
		if got := Unknown("column", name, known); !strings.Contains(got, want) || len(got) > 200 {
			t.Errorf("got %.300s, want it short and with %s", got, want)
		}
	}
}
