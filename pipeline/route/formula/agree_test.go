package formula

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"regexp"
	"testing"

	"github.com/expr-lang/expr"
)

// grammar gives the ways to write a number (N), a text (T), a list of numbers (L) and a condition (B). The first three of each are leaves.
var grammar = map[string][]string{
	"<N>": {
		"n", "o.m", "-2", "f", "(<N> + <N>)", "(<N> - <N>)", "(<N> * <N>)", "(<N> / 4)", "(n % 3)", "(<N> ** 2)", "abs(<N>)", "ceil(<N>)", "floor(<N>)", "round(<N>)", "int(<N>)",
		"float(<N>)", "max(<N>, <N>)", "min(<N>, <N>)", "len(<T>)", "len(<L>)", "sum(<L>)", "count(<L>, # > <N>)", "indexOf(<T>, <T>)", "first(l)", "last(l)", "l[-2]", "(<B> ? <N> : <N>)",
	},
	"<T>": {
		"s", "o.t", "'a'", "''", "(<T> + <T>)", "upper(<T>)", "lower(<T>)", "trim(<T>)", "trimPrefix(<T>, <T>)", "trimSuffix(<T>, <T>)", "replace(<T>, 'a', <T>)",
		"join(split(<T>, 'a'), '-')", "string(n)", "o.t[1:3]", "(o?.t ?? <T>)",
	},
	"<L>": {"l", "[1, 7]", "[]", "[<N>, <N>]", "filter(<L>, # > <N>)", "map(<L>, # * <N>)", "l[1:]"},
	"<B>": {
		"b", "true", "false", "!(<B>)", "(<B> && <B>)", "(<B> or <B>)", "(<N> == <N>)", "(<N> != <N>)", "(<N> < <N>)", "(<N> >= <N>)", "(<T> == <T>)", "(<T> <= <T>)",
		"(<T> contains <T>)", "(<T> startsWith <T>)", "(<T> not endsWith <T>)", "(<T> matches '^[a-z]+$')", "(<N> in <L>)", "(<T> not in ['a', s])", "(n in 2..9)", "(<T> in o)",
		"any(<L>, # == <N>)", "all(<L>, # < <N>)", "none(<L>, # > <N>)", "one(<L>, # > <N>)", "(<N> < <N> <= <N>)", "hasPrefix(<T>, <T>)",
	},
}

var hole = regexp.MustCompile(`<[NTLB]>`)

func write(random *rand.Rand, kind string, depth int) string {
	ways := grammar[kind]
	if depth == 0 {
		ways = ways[:3]
	}
	return hole.ReplaceAllStringFunc(ways[random.IntN(len(ways))], func(inner string) string { return write(random, inner, depth-1) })
}

func TestExprAgreesWhereNoFieldIsMissing(t *testing.T) {
	t.Parallel()
	fields := map[string]any{"n": 7, "f": -2.5, "b": true, "s": " Ba安a ", "l": []any{3, 7, -1}, "o": map[string]any{"m": 0, "t": "banana", "a": 1}}
	event, _ := json.Marshal(fields)
	random := rand.New(rand.NewPCG(12, 25))
	for range 4000 {
		text := write(random, []string{"<N>", "<T>", "<L>", "<B>"}[random.IntN(4)], 3)
		theirs, err := expr.Eval(text, fields)
		if err != nil {
			t.Fatalf("expr refuses %s: %v", text, err)
		}
		ours, err := evaluate(string(event), text)
		wanted, _ := json.Marshal(theirs)
		var got, want any
		if err != nil || json.Unmarshal([]byte(ours), &got) != nil || json.Unmarshal(wanted, &want) != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s gives %s, %v; expr gives %s", text, ours, err, wanted)
		}
	}
}
