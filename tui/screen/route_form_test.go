package screen

import (
	"slices"
	"strings"
	"testing"
)

func FuzzSplitPairs(f *testing.F) {
	for _, seed := range []string{"a = b; c", `a = 'x;\'y'; b = f(1;2)`, "a = `\\`;;", ")];("} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		bare := func(text string) string { return strings.Join(strings.Fields(strings.ReplaceAll(text, ";", " ")), "") }
		if pairs := splitPairs(text); bare(strings.Join(pairs, ";")) != bare(text) {
			t.Errorf("%q became %q", text, pairs)
		}
	})
}

func TestASemicolonWithinQuotesOrBracketsPartsNoPairs(t *testing.T) {
	t.Parallel()
	want := []string{`a = 'x;\'y'`, ` b = (let n = 1; n)`, " c = `\\`", " d"}
	if got := splitPairs(strings.Join(want, ";") + "; "); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
