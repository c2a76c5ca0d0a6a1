package formula

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/expr-lang/expr/ast"
)

// The two names that are no fields: the whole event, and JSON's word for nil.
const wholeEvent, null = "$env", "null"

// pathOf gives the names of a plain field, or nil for any other node.
func (c *compiler) pathOf(node ast.Node) []string {
	switch node := node.(type) {
	case *ast.IdentifierNode:
		if node.Value != wholeEvent && node.Value != null && c.long[node.Location().From] == nil && !slices.Contains(c.named, node.Value) {
			return []string{node.Value}
		}
	case *ast.MemberNode:
		if name, fixed := node.Property.(*ast.StringNode); fixed {
			if path := c.pathOf(node.Node); path != nil {
				return append(path, name.Value)
			}
		}
	}
	return nil
}

func (c *compiler) field(path []string) step {
	c.paths, c.nodes = append(c.paths, path), c.nodes+len(path)-1
	return func(r *run) any { return At(r.fields, path) }
}

// At gives the field that some names lead to, or nil.
func At(fields map[string]any, path []string) any {
	for _, name := range path[:len(path)-1] {
		fields, _ = fields[name].(map[string]any)
	}
	return fields[path[len(path)-1]]
}

func (c *compiler) name(node *ast.IdentifierNode) step {
	for at, name := range slices.Backward(c.named) {
		if name == node.Value {
			return func(r *run) any { return r.named[at] }
		}
	}
	if node.Value == wholeEvent {
		return func(r *run) any { return r.fields }
	}
	return constant(c.long[node.Location().From])
}

func (c *compiler) let(node *ast.VariableDeclaratorNode) step {
	value, at := c.compile(node.Value), len(c.named)
	c.named = append(c.named, node.Name)
	body := c.compile(node.Expr)
	c.named = c.named[:at]
	return func(r *run) any {
		named := value(r)
		r.named = append(r.named[:at], named)
		return body(r)
	}
}

func (c *compiler) pointer(node *ast.PointerNode) step {
	switch node.Name {
	case "":
		return func(r *run) any { return r.item }
	case "index":
		return func(r *run) any { return r.index }
	}
	return c.refuse(node, "#%s is not known; use # or #index", node.Name)
}

func (r *run) member(whole, part any) any {
	switch part := part.(type) {
	case string:
		r.spend(len(part))
		fields, _ := whole.(map[string]any)
		return fields[part]
	case int:
		items, _ := whole.([]any)
		if part < 0 {
			part += len(items)
		}
		if part >= 0 && part < len(items) {
			return items[part]
		}
	}
	return nil
}

func (c *compiler) slice(node *ast.SliceNode) step {
	whole, bounds := c.compile(node.Node), [2]step{}
	for i, bound := range []ast.Node{node.From, node.To} {
		if bound != nil {
			bounds[i] = c.compile(bound)
		}
	}
	return func(r *run) any {
		switch value := whole(r).(type) {
		case string:
			r.spend(4 * len(value))
			if letters, known := cut(r, []rune(value), bounds); known {
				return string(letters)
			}
		case []any:
			if items, known := cut(r, value, bounds); known {
				return items
			}
		}
		return nil
	}
}

func cut[T any](r *run, whole []T, bounds [2]step) (part []T, known bool) {
	at := [2]int{0, len(whole)}
	for i, bound := range bounds {
		if bound == nil {
			continue
		} else if at[i], known = bound(r).(int); !known {
			return nil, false
		} else if at[i] < 0 {
			at[i] += len(whole)
		}
		at[i] = max(0, min(at[i], len(whole)))
	}
	return whole[min(at[0], at[1]):at[1]], true
}

func (c *compiler) object(node *ast.MapNode) step {
	var parts []step
	for _, pair := range node.Pairs {
		if pair, ok := pair.(*ast.PairNode); ok {
			parts = append(parts, c.compile(pair.Key), c.compile(pair.Value))
		}
	}
	return func(r *run) any {
		r.spend(callCost * len(parts))
		fields := map[string]any{}
		for pair := range slices.Chunk(r.all(parts), 2) {
			fields[r.text(pair[0])] = pair[1]
		}
		return fields
	}
}

// size is what it costs to read a value, without the items within.
func size(value any) int {
	switch value := value.(type) {
	case string:
		return len(value)
	case json.Number:
		return len(value)
	case []any:
		return nodeCost * len(value)
	}
	return 0
}

func kindOf(value any) string {
	switch value.(type) {
	case string:
		return "text"
	case bool:
		return "true or false"
	case []any:
		return "a list"
	case map[string]any:
		return "an object"
	case time.Time:
		return "a time"
	case time.Duration:
		return "a duration"
	}
	return "a number"
}
