package formula

import (
	"cmp"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm/runtime"
)

const maxRegexpSteps = 2000

var (
	arithmetic = []string{"+", "-", "*", "/", "%", "**", "^"}
	orders     = map[string][]int{"<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}
	onTexts    = map[string]func(string, string) bool{"contains": strings.Contains, "startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix}
)

// truth gives true, false or nil.
func truth(value any) any {
	if _, isBool := value.(bool); !isBool && value != nil {
		fail("has %s where true or false is needed", kindOf(value))
	}
	return value
}

func (c *compiler) unary(node *ast.UnaryNode) step {
	if node.Operator == "-" || node.Operator == "+" {
		return known(constant(0), c.compile(node.Node), func(r *run, zero, value any) any { return r.calculate(node.Operator, zero, value) })
	}
	c.wantBool(node.Node)
	operand := c.compile(node.Node)
	return func(r *run) any { return opposite(operand(r)) }
}

func (c *compiler) choice(node *ast.ConditionalNode) step {
	condition, yes, no := c.compile(node.Cond), c.compile(node.Exp1), c.compile(node.Exp2)
	return func(r *run) any {
		if truth(condition(r)) == true {
			return yes(r)
		}
		return no(r)
	}
}

// known applies an operator, unless either side is unknown.
func known(left, right step, apply func(r *run, a, b any) any) step {
	return func(r *run) any {
		if a := left(r); a != nil {
			if b := right(r); b != nil {
				return apply(r, a, b)
			}
		}
		return nil
	}
}

func isNil(node ast.Node) bool {
	name, isName := node.(*ast.IdentifierNode)
	_, literal := node.(*ast.NilNode)
	return literal || isName && name.Value == null
}

func (c *compiler) binary(node *ast.BinaryNode) step {
	operator := node.Operator
	if span, isRange := node.Right.(*ast.BinaryNode); isRange && operator == "in" && span.Operator == ".." {
		value := c.compile(node.Left)
		return logic(false, ordered(">=", value, c.compile(span.Left)), ordered("<=", value, c.compile(span.Right)))
	}
	left, right := c.compile(node.Left), c.compile(node.Right)
	switch {
	case operator == "&&" || operator == "and" || operator == "||" || operator == "or":
		c.wantBool(node.Left)
		c.wantBool(node.Right)
		return logic(operator == "||" || operator == "or", left, right)
	case operator == "??":
		return func(r *run) any {
			if value := left(r); value != nil {
				return value
			}
			return right(r)
		}
	case operator == "==" || operator == "!=":
		return equality(operator == "==", isNil(node.Left) || isNil(node.Right), left, right)
	case operator == "in":
		return known(left, right, (*run).within)
	case operator == "matches":
		return c.matches(node, left)
	case orders[operator] != nil:
		return ordered(operator, left, right)
	case onTexts[operator] != nil:
		test := onTexts[operator]
		return known(left, right, func(r *run, a, b any) any { return test(r.wantText(operator, a), r.wantText(operator, b)) })
	case slices.Contains(arithmetic, operator):
		return known(left, right, func(r *run, a, b any) any { return r.calculate(operator, a, b) })
	}
	return c.refuse(node, "%s is allowed only after in, as in: age in 18..30", operator)
}

// logic is "or" if true decides, and "and" if false does.
func logic(decides bool, left, right step) step {
	return func(r *run) any {
		a := truth(left(r))
		if a == decides {
			return a
		} else if b := truth(right(r)); b == decides || a != nil {
			return b
		}
		return nil
	}
}

func equality(wanted, withNil bool, left, right step) step {
	if withNil {
		return func(r *run) any { return (left(r) == nil && right(r) == nil) == wanted }
	}
	return known(left, right, func(r *run, a, b any) any { return r.equal(a, b) == wanted })
}

func (r *run) equal(a, b any) bool {
	r.spend(nodeCost)
	switch a := a.(type) {
	case string:
		other, isText := b.(string)
		r.spend(min(len(a), len(other)))
		return isText && a == other
	case []any:
		other, isList := b.([]any)
		return isList && slices.EqualFunc(a, other, r.equal)
	case map[string]any:
		other, isObject := b.(map[string]any)
		for name, value := range a {
			if r.spend(len(name)); !r.equal(value, other[name]) {
				return false
			}
		}
		return isObject && len(a) == len(other)
	case time.Time:
		other, isTime := b.(time.Time)
		return isTime && a.Equal(other)
	}
	if order, areNumbers := r.compareNumbers(a, b); areNumbers {
		return order == 0
	}
	return a == b
}

func (r *run) within(value, among any) any {
	switch among := among.(type) {
	case []any:
		return slices.ContainsFunc(among, func(item any) bool { return r.equal(value, item) })
	case map[string]any:
		_, found := among[r.wantText("in", value)]
		return found
	}
	fail("looks in %s, and not in a list; for a part of a text use contains", kindOf(among))
	return nil
}

func ordered(operator string, left, right step) step {
	wanted := orders[operator]
	return known(left, right, func(r *run, a, b any) any { return slices.Contains(wanted, r.compare(a, b)) })
}

func (r *run) compare(a, b any) int {
	if order, areNumbers := r.compareNumbers(a, b); areNumbers {
		return order
	}
	if kindOf(a) == kindOf(b) {
		switch a := a.(type) {
		case string:
			return cmp.Compare(a, b.(string))
		case time.Time:
			return a.Compare(b.(time.Time))
		case time.Duration:
			return cmp.Compare(a, b.(time.Duration))
		}
	}
	fail("compares %s with %s; convert one with int(), float(), string() or date()", kindOf(a), kindOf(b))
	return 0
}

func (r *run) calculate(operator string, a, b any) any {
	if result := r.compute(operator, a, b); result != nil {
		return result
	}
	_, isTime := a.(time.Time)
	switch alike := kindOf(a) == kindOf(b); {
	case operator == "+" && (alike || isTime):
		return runtime.Add(a, b)
	case operator == "-" && (alike || isTime):
		return runtime.Subtract(a, b)
	}
	fail("has %s %s %s; convert one with int(), float() or string()", kindOf(a), operator, kindOf(b))
	return nil
}

func (r *run) wantText(user string, value any) string {
	text, isText := value.(string)
	if r.spend(len(text)); !isText {
		fail("gives %s to %s, which needs text; convert it with string()", kindOf(value), user)
	}
	return text
}

func (c *compiler) matches(node *ast.BinaryNode, left step) step {
	text, fixed := node.Right.(*ast.StringNode)
	if !fixed {
		return c.refuse(node, "matches needs a text in quotes")
	}
	parsed, err := syntax.Parse(text.Value, syntax.Perl)
	if err != nil {
		return c.refuse(text, "%v", err)
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil || len(program.Inst) > maxRegexpSteps {
		return c.refuse(text, "the regular expression has over %d steps; simplify it", maxRegexpSteps)
	}
	pattern, steps := regexp.MustCompile(text.Value), len(program.Inst)
	return known(left, constant(true), func(r *run, value, _ any) any {
		subject := r.wantText("matches", value)
		r.spend(len(subject) * steps)
		return pattern.MatchString(subject)
	})
}
