package like

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"crowdpick/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// The letters have no accents, which MariaDB's collation would ignore too.
var (
	textLetters    = []rune("aaAAbB яЯ北京😀\n%_\\")
	patternLetters = slices.Concat(textLetters, []rune(`%%%%__\`))
)

func randomText(random *rand.Rand, letters []rune, longest int) string {
	text := make([]rune, random.IntN(longest+1))
	for i := range text {
		text[i] = letters[random.IntN(len(letters))]
	}
	return string(text)
}

// patternNear gives a pattern that matches a text, or fails to by a letter.
func patternNear(random *rand.Rand, text string) string {
	var pattern strings.Builder
	letters := []rune(strings.ToUpper(text))
	for i := 0; i < len(letters); i++ {
		switch dice := random.IntN(40); {
		case dice < 5:
			pattern.WriteByte('%')
			i += random.IntN(len(letters)/2+1) - 1
		case dice < 9:
			pattern.WriteByte('_')
		case dice == 9:
			pattern.WriteString(randomText(random, patternLetters, 2))
		case dice == 10 || strings.ContainsRune(`%_\`, letters[i]):
			pattern.WriteString(`\` + string(letters[i]))
		default:
			pattern.WriteRune(letters[i])
		}
	}
	return pattern.String()
}

// samples gives short texts and patterns, and ones that span several of the matcher's 64-letter words.
func samples(seed uint64, count int) (texts, patterns []string) {
	random := rand.New(rand.NewPCG(seed, 9))
	for i := range count {
		text := randomText(random, textLetters, []int{2, 5, 12, 200}[i%4])
		texts, patterns = append(texts, text), append(patterns, patternNear(random, text), randomText(random, patternLetters, 5))
	}
	return texts, patterns
}

func TestMatchAgreesWithMariaDB(t *testing.T) {
	t.Parallel()
	schema := testenv.MySQL(t)
	texts, patterns := samples(1, 500)
	for table, values := range map[string][]string{"texts": texts, "patterns": patterns} {
		schema.Exec(t, "CREATE TABLE "+table+" (id INT PRIMARY KEY, v VARCHAR(1000) COLLATE utf8mb4_general_ci)")
		var args []any
		for id, value := range values {
			args = append(args, id, value)
		}
		schema.Exec(t, "INSERT INTO "+table+" VALUES (?, ?)"+strings.Repeat(", (?, ?)", len(values)-1), args...)
	}
	rows, err := schema.DB.QueryContext(t.Context(), "SELECT t.id, p.id FROM texts t JOIN patterns p ON t.v LIKE p.v")
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	matches := map[[2]int]bool{}
	for rows.Next() {
		var pair [2]int
		if err := rows.Scan(&pair[0], &pair[1]); err != nil {
			t.Fatal(err)
		}
		matches[pair] = true
	}
	if err := rows.Err(); err != nil || len(matches) < 5000 {
		t.Fatalf("only %d pairs match: %v", len(matches), err)
	}
	parsed := parseAll(patterns)
	for i, text := range texts {
		prepared := NewText(text)
		for j, pattern := range parsed {
			if got := pattern.Match(prepared); got != matches[[2]int{i, j}] {
				t.Fatalf("%q LIKE %q is %t here, and not in MariaDB", text, patterns[j], got)
			}
		}
	}
}

func parseAll(patterns []string) (parsed []Pattern) {
	for _, pattern := range patterns {
		parsed = append(parsed, Parse(pattern))
	}
	return parsed
}

func TestTheIndexMissesNoMatch(t *testing.T) {
	t.Parallel()
	texts, patterns := samples(2, 300)
	parsed := parseAll(patterns)
	index := NewIndex(parsed)
	for _, text := range texts {
		prepared := NewText(text)
		candidates := slices.Collect(index.Candidates(prepared))
		for at, pattern := range parsed {
			if _, found := slices.BinarySearch(candidates, at); !found && pattern.Match(prepared) {
				t.Fatalf("%q is no candidate for %q", patterns[at], text)
			}
		}
	}
}

func TestTheIndexPassesOverPatternsThatDifferOnlyInACode(t *testing.T) {
	t.Parallel()
	var patterns []Pattern
	for code := range 10_000 {
		patterns = append(patterns, Parse(fmt.Sprintf("%%refused with error %04d%%", code)))
	}
	if candidates := slices.Collect(NewIndex(patterns).Candidates(NewText("it was refused with error 4711"))); len(candidates) > 100 {
		t.Errorf("%d candidates", len(candidates))
	}
}

// A matcher that backtracks would not end.
func TestManyWildcardsOnALongText(t *testing.T) {
	t.Parallel()
	pattern, text := Parse(strings.Repeat("%a", 498)+"%b%"), strings.Repeat("a", 4095)
	if pattern.Match(NewText(text)) || !pattern.Match(NewText(text+"b")) {
		t.Error("the last letter does not decide")
	}
}

func allTexts(letters string, longest int) []string {
	texts := []string{""}
	for i := 0; len(texts[i]) < longest; i++ {
		for _, letter := range letters {
			texts = append(texts, texts[i]+string(letter))
		}
	}
	return texts
}

func TestComparisonsAgreeWithTryingEveryShortText(t *testing.T) {
	t.Parallel()
	patterns, texts := parseAll(allTexts("ab%_", 3)), allTexts("abc", 6)
	matched := make([][]bool, len(patterns))
	for i, pattern := range patterns {
		for _, text := range texts {
			matched[i] = append(matched[i], pattern.Match(NewText(text)))
		}
	}
	for i, p := range patterns {
		for j, other := range patterns {
			covers, overlaps := true, false
			for k := range texts {
				covers, overlaps = covers && (matched[i][k] || !matched[j][k]), overlaps || matched[i][k] && matched[j][k]
			}
			if got := p.Covers(other); got && !covers || covers && !got && !strings.Contains(p.String(), "_") {
				t.Errorf("%q covers %q: got %t", p, other, got)
			}
			if example, got := p.Overlap(other); got != overlaps || got && (!p.Match(NewText(example)) || !other.Match(NewText(example))) {
				t.Errorf("%q overlaps %q: got %t, with %q", p, other, got, example)
			}
		}
	}
}

var token = regexp.MustCompile(`(?s)\\.|.`)

func asRegexp(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?s)^` + token.ReplaceAllStringFunc(strings.ToLower(pattern), func(part string) string {
		if wild, ok := map[string]string{"%": ".*", "_": ".", `\`: `\\`}[part]; ok {
			return wild
		}
		return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
	}) + `$`)
}

func FuzzPattern(f *testing.F) {
	f.Add("%time_ut%", "A Timeout", "a%")
	f.Add(`100\%%\`, `100% 北京\`, "%_京_")
	f.Add("%ab_%_b%", strings.Repeat("a", 63)+"bbbb", "")
	f.Fuzz(func(t *testing.T, pattern, text, another string) {
		if len(pattern)+len(another) > 1000 || !utf8.ValidString(pattern) || !utf8.ValidString(text) {
			return
		}
		p, other, prepared := Parse(pattern), Parse(another), NewText(text)
		want := asRegexp(pattern).MatchString(strings.ToLower(text))
		if p.Match(prepared) != want || Parse(p.String()).Match(prepared) != want {
			t.Errorf("%q on %q is not %t", pattern, text, want)
		}
		if want && !slices.Contains(slices.Collect(NewIndex([]Pattern{other, p}).Candidates(prepared)), 1) {
			t.Errorf("%q is no candidate for %q", pattern, text)
		}
		if !want && p.Covers(other) && other.Match(prepared) {
			t.Errorf("%q does not cover %q on %q", pattern, another, text)
		}
		if example, found := p.Overlap(other); found && (!p.Match(NewText(example)) || !other.Match(NewText(example))) || !found && want && other.Match(prepared) {
			t.Errorf("%q and %q: overlap %t, with %q", pattern, another, found, example)
		}
	})
}
