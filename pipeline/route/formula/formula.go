// Package formula evaluates expr expressions on events. The syntax and the functions are expr's. The tree is run
// here and not on expr's machine, which fails on a missing field, rounds long integers and does not count its steps.
//
// A missing field, like a null, is unknown, as in SQL: so is whatever is computed from it, and a condition that is
// unknown does not hold.
package formula

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"

	"crowdpick/internal/model"
)

const (
	// budget is the work of one evaluation, in bytes read or written. A node within a loop costs nodeCost each time.
	budget   = 32 << 20
	nodeCost = 16
	callCost = 128
	maxNodes = 5000
)

// Formula is a compiled expression. It is safe for concurrent use.
type Formula struct {
	root  step
	paths [][]string
}

// step gives a value, or nil for unknown. It fails by a panic, as the functions of expr do.
type step func(*run) any

// run is the state of one evaluation.
type run struct {
	fields map[string]any
	now    time.Time
	left   int
	// item and index are those of the innermost loop.
	item  any
	index int
	named []any
}

func fail(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

func (r *run) spend(cost int) {
	if r.left -= cost; r.left < 0 {
		fail("takes too many steps on this event")
	}
}

// Scope is an event that formulas are evaluated on. It is not safe for concurrent use.
type Scope struct{ run run }

// Set puts an event in the scope. at is what now() gives, and its zone is that of date().
func (s *Scope) Set(fields map[string]any, at time.Time) { s.run.fields, s.run.now = fields, at }

// Value evaluates a formula.
func (s *Scope) Value(f *Formula) (value any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = errors.New(model.Shorten(model.MaskText(model.CutReason(fmt.Sprint(cause))), 200))
		}
	}()
	s.run.left, s.run.named = budget, s.run.named[:0]
	return f.root(&s.run), nil
}

// Holds evaluates a condition.
func (s *Scope) Holds(f *Formula) (bool, error) {
	value, err := s.Value(f)
	holds, isBool := value.(bool)
	if !isBool && value != nil {
		return false, fmt.Errorf("gives %s, and not true or false", kindOf(value))
	}
	return holds, err
}

// Paths lists the fields that the formula reads, each as the names that lead to it.
func (f *Formula) Paths() [][]string { return f.paths }

// Compile refuses, as a request's field and with its position, an expression that cannot run.
func Compile(field, text string) (*Formula, error) { return compile(field, text, false) }

// CompileCondition is Compile for an expression that must give true or false.
func CompileCondition(field, text string) (*Formula, error) { return compile(field, text, true) }

func compile(field, text string, condition bool) (*Formula, error) {
	if strings.TrimSpace(text) == "" {
		return nil, model.Invalid(field, "is missing; give an expression, such as %s", map[bool]string{true: "type == 'paid', or true for every event", false: "user.id"}[condition])
	} else if len(text) > model.MaxRouteExpression {
		return nil, model.Invalid(field, "is over %d KiB; shorten it, or split the route", model.MaxRouteExpression>>10)
	}
	c := &compiler{long: map[int]any{}}
	tree, err := parser.Parse(c.hideLongIntegers(text))
	if err == nil {
		if condition {
			c.wantBool(tree.Node)
		}
		if root := c.compile(tree.Node); c.refusal == nil {
			return &Formula{root, c.paths}, nil
		}
		err = c.refusal.Bind(file.NewSource(text))
	}
	if at, ok := errors.AsType[*file.Error](err); ok {
		return nil, model.Invalid(field, "%s, at line %d, column %d", at.Message, max(at.Line, 1), at.Column+1)
	}
	return nil, model.Invalid(field, "%v", err)
}

type compiler struct {
	// long holds the integers that expr cannot parse, by their place in the text.
	long    map[int]any
	paths   [][]string
	named   []string
	nodes   int
	refusal *file.Error
}

// hideLongIntegers turns each integer of over 64 bits into a name of the same length.
func (c *compiler) hideLongIntegers(text string) string {
	tokens, _ := lexer.Lex(file.NewSource(text)) // The parser meets the same error.
	letters := []rune(text)
	for _, token := range tokens {
		digits := strings.TrimLeft(strings.ReplaceAll(token.Value, "_", ""), "0")
		if token.Kind != lexer.Number || digits == "" || strings.Trim(digits, "0123456789") != "" {
			continue
		}
		if _, fits := number(digits).(int); !fits {
			c.long[token.From], letters[token.From] = number(digits), '_'
		}
	}
	return string(letters)
}

func (c *compiler) refuse(node ast.Node, format string, args ...any) step {
	c.refusal = cmp.Or(c.refusal, &file.Error{Location: node.Location(), Message: fmt.Sprintf(format, args...)})
	return nil
}

func (c *compiler) wantBool(node ast.Node) {
	switch node := node.(type) {
	case *ast.IntegerNode, *ast.FloatNode, *ast.StringNode, *ast.ArrayNode, *ast.MapNode, *ast.NilNode:
	case *ast.BinaryNode:
		if !slices.Contains(arithmetic, node.Operator) {
			return
		}
	default:
		return
	}
	c.refuse(node, "this is never true or false; compare it with something")
}

func constant(value any) step { return func(*run) any { return value } }

func (c *compiler) compile(node ast.Node) step {
	// A chain of comparisons shares nodes, so the tree can be far larger than its text.
	if c.nodes++; c.nodes > maxNodes {
		return c.refuse(node, "it has over %d parts; shorten it, or split the route", maxNodes)
	}
	if path := c.pathOf(node); path != nil {
		return c.field(path)
	}
	switch node := node.(type) {
	case *ast.NilNode:
		return constant(nil)
	case *ast.BoolNode:
		return constant(node.Value)
	case *ast.IntegerNode:
		return constant(node.Value)
	case *ast.FloatNode:
		return constant(node.Value)
	case *ast.StringNode:
		return constant(node.Value)
	case *ast.IdentifierNode:
		return c.name(node)
	case *ast.ChainNode:
		return c.compile(node.Node)
	case *ast.PredicateNode:
		return c.compile(node.Node)
	case *ast.MemberNode:
		whole, part := c.compile(node.Node), c.compile(node.Property)
		return func(r *run) any { return r.member(whole(r), part(r)) }
	case *ast.SliceNode:
		return c.slice(node)
	case *ast.UnaryNode:
		return c.unary(node)
	case *ast.BinaryNode:
		return c.binary(node)
	case *ast.ConditionalNode:
		return c.choice(node)
	case *ast.ArrayNode:
		items := c.compileAll(node.Nodes)
		return func(r *run) any { return r.all(items) }
	case *ast.MapNode:
		return c.object(node)
	case *ast.VariableDeclaratorNode:
		return c.let(node)
	case *ast.PointerNode:
		return c.pointer(node)
	case *ast.BuiltinNode:
		return c.builtin(node)
	case *ast.CallNode:
		return c.refuseFunction(node, node.Callee.String())
	}
	return c.refuse(node, "this kind of expression is not allowed in a route")
}

func (c *compiler) compileAll(nodes []ast.Node) (steps []step) {
	for _, node := range nodes {
		steps = append(steps, c.compile(node))
	}
	return steps
}

func (r *run) all(steps []step) []any {
	values := make([]any, len(steps))
	for i, step := range steps {
		values[i] = step(r)
	}
	return values
}
