package formula

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"

	"crowdpick/internal/model"
)

// function takes from least to most arguments, all known. Without a call of its own, it is expr's.
type function struct {
	least, most int
	call        func(r *run, args []any) any
}

// functions are all that an expression can call. None reaches a file or the network: so date takes no zone's name.
var functions = map[string]function{
	"len": {1, 1, nil}, "upper": {1, 1, nil}, "lower": {1, 1, nil}, "trim": {1, 1, nil}, "trimPrefix": {2, 2, nil}, "trimSuffix": {2, 2, nil},
	"hasPrefix": {2, 2, nil}, "hasSuffix": {2, 2, nil}, "indexOf": {2, 2, nil}, "lastIndexOf": {2, 2, nil}, "duration": {1, 1, nil},
	"abs":     {1, 1, func(r *run, args []any) any { return r.calculate("*", args[0], r.compare(args[0], 0)) }},
	"ceil":    {1, 1, rounding(math.Ceil)},
	"floor":   {1, 1, rounding(math.Floor)},
	"round":   {1, 1, rounding(math.Round)},
	"int":     {1, 1, rounding(math.Trunc)},
	"float":   {1, 1, func(_ *run, args []any) any { near, _ := floatOf(numeric(args[0])); return near }},
	"string":  {1, 1, func(r *run, args []any) any { return r.text(args[0]) }},
	"toJSON":  {1, 1, func(r *run, args []any) any { return r.json(args[0]) }},
	"first":   {1, 1, func(r *run, args []any) any { return r.member(args[0], 0) }},
	"last":    {1, 1, func(r *run, args []any) any { return r.member(args[0], -1) }},
	"get":     {2, 2, func(r *run, args []any) any { return r.member(args[0], args[1]) }},
	"max":     {2, 100, func(r *run, args []any) any { return slices.MaxFunc(args, r.compare) }},
	"min":     {2, 100, func(r *run, args []any) any { return slices.MinFunc(args, r.compare) }},
	"now":     {0, 0, func(r *run, _ []any) any { return r.now }},
	"date":    {1, 2, (*run).date},
	"split":   {2, 2, (*run).split},
	"join":    {1, 2, (*run).join},
	"replace": {3, 3, (*run).replace}, "fromJSON": {1, 1, (*run).fromJSON},
}

// loops give their result from a list's items and what the predicate made of each.
var loops = map[string]func(r *run, items, results []any) any{
	"any":    func(_ *run, _, results []any) any { return quantify(true, results) },
	"all":    func(_ *run, _, results []any) any { return quantify(false, results) },
	"none":   func(_ *run, _, results []any) any { return opposite(quantify(true, results)) },
	"one":    func(_ *run, items, results []any) any { return len(chosen(items, results)) == 1 },
	"count":  func(_ *run, items, results []any) any { return len(chosen(items, results)) },
	"filter": func(_ *run, items, results []any) any { return chosen(items, results) },
	"find":   func(r *run, items, results []any) any { return r.member(chosen(items, results), 0) },
	"map":    func(_ *run, _, results []any) any { return results },
	"sum":    (*run).sum,
}

func (c *compiler) refuseFunction(node ast.Node, name string) step {
	names := slices.Sorted(maps.Keys(functions))
	return c.refuse(node, "%s is no function of routes; they have %s", model.Quote(name), strings.Join(append(names, slices.Sorted(maps.Keys(loops))...), ", "))
}

func (c *compiler) builtin(node *ast.BuiltinNode) step {
	if loops[node.Name] != nil {
		return c.loop(node)
	}
	f, allowed := functions[node.Name]
	if !allowed {
		return c.refuseFunction(node, node.Name)
	} else if count := len(node.Arguments); count < f.least || count > f.most {
		return c.refuse(node, "%s cannot take %d arguments; give it %d", node.Name, count, max(f.least, min(count, f.most)))
	}
	if f.call == nil {
		f.call = func(_ *run, args []any) any { return ofExpr(node.Name, args...) }
	}
	arguments := c.compileAll(node.Arguments)
	return func(r *run) any {
		args := r.all(arguments)
		for _, arg := range args {
			if r.spend(callCost + size(arg)); arg == nil {
				return nil
			}
		}
		return f.call(r, args)
	}
}

func ofExpr(name string, args ...any) any {
	f := builtin.Builtins[builtin.Index[name]]
	if f.Fast != nil {
		return f.Fast(args[0])
	}
	value, err := f.Func(args...)
	if err != nil {
		fail("%s: %w", name, err)
	}
	return value
}

func (c *compiler) loop(node *ast.BuiltinNode) step {
	list, before, each := c.compile(node.Arguments[0]), c.nodes, func(r *run) any { return r.item }
	if len(node.Arguments) > 1 {
		each = c.compile(node.Arguments[1])
	}
	cost, finish := nodeCost*(1+c.nodes-before), loops[node.Name]
	return func(r *run) any {
		items, isList := list(r).([]any)
		if !isList {
			return nil
		}
		r.spend(cost * len(items))
		item, index, results := r.item, r.index, make([]any, len(items))
		for i := range items {
			r.item, r.index = items[i], i
			results[i] = each(r)
		}
		r.item, r.index = item, index
		return finish(r, items, results)
	}
}

// quantify is "or" over the results if true decides, and "and" if false does.
func quantify(decides bool, results []any) any {
	if slices.ContainsFunc(results, func(result any) bool { return truth(result) == decides }) {
		return decides
	} else if slices.Contains(results, nil) {
		return nil
	}
	return !decides
}

func opposite(value any) any {
	if truth(value) == nil {
		return nil
	}
	return value == false
}

func chosen(items, results []any) []any {
	kept := []any{}
	for i, result := range results {
		if truth(result) == true {
			kept = append(kept, items[i])
		}
	}
	return kept
}

func (r *run) sum(_, results []any) any {
	var total any = 0
	for _, result := range results {
		if result != nil {
			total = r.calculate("+", total, result)
		}
	}
	return total
}

// numeric reads a number from text too.
func numeric(value any) any {
	if text, isText := value.(string); isText {
		text = strings.TrimPrefix(strings.TrimSpace(text), "+")
		if bare := strings.TrimLeft(text, "0"); bare != text && (bare == "" || bare[0] == '.') {
			text = "0" + bare
		} else {
			text = bare
		}
		if value = nil; text != "" && strings.IndexByte("-0123456789", text[0]) >= 0 && json.Valid([]byte(text)) {
			value = number(text)
		}
	}
	if _, isNumber := floatOf(value); !isNumber {
		fail("converts what is no number")
	}
	return value
}

func rounding(round func(float64) float64) func(*run, []any) any {
	return func(_ *run, args []any) any {
		value := numeric(args[0])
		if _, whole := digitsOf(value); whole {
			return value
		}
		near, _ := floatOf(value)
		if math.IsInf(near, 0) || math.IsNaN(near) {
			fail("rounds what is no finite number")
		}
		return number(strconv.FormatFloat(round(near), 'f', 0, 64))
	}
}

func (r *run) json(value any) string {
	encoded, err := Encode(value, model.MaxEventBytes)
	if r.spend(4 * len(encoded)); err != nil {
		fail("%w", err)
	}
	return string(encoded)
}

func (r *run) text(value any) string {
	if text, isText := value.(string); isText {
		r.spend(len(text))
		return text
	}
	return strings.Trim(r.json(value), `"`)
}

func (r *run) fromJSON(args []any) any {
	text := r.wantText("fromJSON", args[0])
	r.spend(nodeCost * len(text))
	value, err := new(Decoder).Decode([]byte(text))
	if err != nil {
		fail("gives fromJSON text that %w", err)
	}
	return value
}

func (r *run) date(args []any) any {
	r.spend(nodeCost * callCost)
	all := []any{r.now.Location()}
	for _, arg := range args {
		all = append(all, r.wantText("date", arg))
	}
	return ofExpr("date", all...)
}

func (r *run) split(args []any) any {
	text, by := r.wantText("split", args[0]), r.wantText("split", args[1])
	r.spend(2 * nodeCost * strings.Count(text, by))
	parts := []any{}
	for part := range strings.SplitSeq(text, by) {
		parts = append(parts, part)
	}
	return parts
}

func (r *run) join(args []any) any {
	items, isList := args[0].([]any)
	if !isList {
		fail("gives %s to join, which needs a list", kindOf(args[0]))
	}
	by, texts := r.wantText("join", append(args, "")[1]), make([]string, len(items))
	r.spend(len(by) * len(items))
	for i, item := range items {
		texts[i] = r.text(item)
	}
	return strings.Join(texts, by)
}

func (r *run) replace(args []any) any {
	text, old, with := r.wantText("replace", args[0]), r.wantText("replace", args[1]), r.wantText("replace", args[2])
	r.spend(strings.Count(text, old) * len(with))
	return strings.ReplaceAll(text, old, with)
}
