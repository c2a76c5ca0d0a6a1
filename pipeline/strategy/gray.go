package strategy

import (
	"cmp"
	"fmt"
	"math"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/zeebo/xxh3"

	"crowdpick/internal/model"
)

const (
	maxGrayKeys    = 10_000
	maxExprBytes   = 1000
	maxRegexpSteps = 300
	// shares lets a percentage have two decimals.
	shares = 10_000
)

// rollout reports whether a failure is inside a gradual rollout.
type rollout func(Question) bool

// parseGray gives nil for a strategy that applies to every key.
func parseGray(gray *model.Gray) (rollout, error) {
	if gray == nil {
		return nil, nil
	}
	ways := slices.DeleteFunc([]bool{gray.Percent != nil, gray.Keys != nil, gray.Divisor != nil, gray.Expr != ""}, func(given bool) bool { return !given })
	switch {
	case len(ways) != 1:
		return nil, model.Invalid("gray", "needs exactly one of percent, keys, divisor and expr; leave it out to apply to every key")
	case gray.Percent != nil:
		return byPercent(*gray.Percent)
	case gray.Keys != nil:
		return byKeys(gray.Keys)
	case gray.Divisor != nil:
		return byDivisor(*gray.Divisor)
	}
	return byExpr(gray.Expr)
}

func byPercent(percent float64) (rollout, error) {
	if !(percent >= 0 && percent <= 100) {
		return nil, model.Invalid("gray.percent", "%v is out of range; use 0 to 100", percent)
	} else if percent == 100 {
		return nil, nil
	}
	inside := uint64(math.Round(percent * shares / 100))
	return func(q Question) bool { return q.Key != "" && xxh3.HashString(q.Key)%shares < inside }, nil
}

func byKeys(keys []string) (rollout, error) {
	if len(keys) == 0 || len(keys) > maxGrayKeys || slices.Contains(keys, "") {
		return nil, model.Invalid("gray.keys", "must hold 1 to %d keys, none of them empty; for more, use percent", maxGrayKeys)
	}
	sorted := slices.Sorted(slices.Values(keys))
	return func(q Question) bool {
		_, found := slices.BinarySearch(sorted, q.Key)
		return found
	}, nil
}

func byDivisor(divisor int64) (rollout, error) {
	if divisor < 1 {
		return nil, model.Invalid("gray.divisor", "%d is below 1; give 4 for one key in four", divisor)
	}
	return func(q Question) bool {
		number, err := strconv.ParseUint(q.Key, 10, 64)
		if err != nil {
			number = xxh3.HashString(q.Key)
		}
		return q.Key != "" && number%uint64(divisor) == 0
	}, nil
}

// facts is what an expression can read.
type facts struct {
	Key     string `expr:"key"`
	Reason  string `expr:"reason"`
	Channel string `expr:"channel"`
	Own     bool   `expr:"own"`
}

func byExpr(text string) (rollout, error) {
	refuse := func(err error) (rollout, error) {
		problem, _, _ := strings.Cut(err.Error(), "\n")
		return nil, model.Invalid("gray.expr", `%s; write a condition on key, reason, channel or own, like: key startsWith "13"`, problem)
	}
	if len(text) > maxExprBytes {
		return refuse(fmt.Errorf("is over %d bytes", maxExprBytes))
	}
	tree, err := parser.Parse(text)
	if err != nil {
		return refuse(err)
	}
	var cost costCheck
	if ast.Walk(&tree.Node, &cost); cost.refusal != nil {
		return refuse(cost.refusal)
	}
	program, err := expr.Compile(text, expr.Env(facts{}), expr.AsBool())
	if err != nil {
		return refuse(err)
	}
	return func(q Question) bool {
		inside, err := expr.Run(program, facts{q.Key, q.Reason, q.Channel, q.Own})
		return err == nil && inside == true
	}, nil
}

var cheapFunctions = []string{"abs", "float", "hasPrefix", "hasSuffix", "indexOf", "int", "len", "lower", "string", "trim", "upper"}

// costCheck refuses all that could make an expression slow, or give another answer next time.
type costCheck struct {
	refusal     error
	regexpSteps int
}

func (c *costCheck) Visit(node *ast.Node) { c.refusal = cmp.Or(c.refusal, c.check(*node)) }

func (c *costCheck) check(node ast.Node) error {
	switch node := node.(type) {
	case *ast.VariableDeclaratorNode:
		return fmt.Errorf("%q is not allowed", "let")
	case *ast.BuiltinNode:
		if !slices.Contains(cheapFunctions, node.Name) {
			return fmt.Errorf("the function %s is not among %s", node.Name, strings.Join(cheapFunctions, ", "))
		}
	case *ast.BinaryNode:
		switch node.Operator {
		case "..":
			return fmt.Errorf("%q is not allowed, so compare with < and >", node.Operator)
		case "matches":
			return c.checkRegexp(node.Right)
		}
	}
	return nil
}

func (c *costCheck) checkRegexp(node ast.Node) error {
	text, constant := node.(*ast.StringNode)
	if !constant {
		return fmt.Errorf("%q needs a text in quotes", "matches")
	}
	parsed, err := syntax.Parse(text.Value, syntax.Perl)
	if err != nil {
		return err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return err
	}
	if c.regexpSteps += len(program.Inst); c.regexpSteps > maxRegexpSteps {
		return fmt.Errorf("its regular expressions take over %d steps", maxRegexpSteps)
	}
	return nil
}
