package lang

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/model"
)

var (
	verb  = regexp.MustCompile(`%%|%[-+#0-9.]*(?:\[(\d)\])?([a-zA-Z])`)
	prose = regexp.MustCompile(`[A-Za-z]{2} [a-z]{2}|^[A-Z][a-z]{2,}\b`)
	// spelled are the types whose values the console shows through T.
	spelled = []string{"Event", "Outcome", "Stage", "Sort", "Origin", "relation"}
	// notProse looks like English, and is the same in every language.
	notProse = []string{"count(distinct ", "Cron"}
)

// literals visits each string in the product's code under dir, with the nodes that enclose it.
func literals(t *testing.T, dir string, visit func(at token.Position, text string, node ast.Expr, stack []ast.Node)) {
	positions := token.NewFileSet()
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(positions, path, nil, 0)
		if err != nil {
			return err
		}
		ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				text, _ := strconv.Unquote(literal.Value)
				visit(positions.Position(literal.Pos()), text, literal, stack)
			}
			return true
		})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func isSpelled(node ast.Node) bool {
	spec, ok := node.(*ast.ValueSpec)
	return ok && spec.Type != nil && slices.Contains(spelled, types.ExprString(spec.Type))
}

func TestEveryTextHasAnEntryAndEveryEntryAText(t *testing.T) {
	unused := maps.Clone(chinese())
	need := func(at any, text string) {
		if delete(unused, text); chinese()[text] == "" {
			t.Errorf("%v: %q has no entry in zh/", at, text)
		}
	}
	inConsole := func(at token.Position, text string, node ast.Expr, stack []ast.Node) {
		parent, called, arg := stack[len(stack)-1], "", 0
		if call, ok := parent.(*ast.CallExpr); ok {
			called, arg = types.ExprString(call.Fun), slices.Index(call.Args, node)
		}
		_, declared := parent.(*ast.ValueSpec)
		switch {
		case (called == "lang.T" || called == "lang.F") && arg == 0:
			if need(at, text); !slices.ContainsFunc(stack, isFunction) {
				t.Errorf("%v: %q is translated before the language is set; move it into a function", at, text)
			}
		case called == "plural" || strings.HasPrefix(called, "counted["):
			if arg == 2 {
				need(at, "%s "+text)
			}
		case filepath.Base(filepath.Dir(at.Filename)) == "keys":
			if describesKey(parent, called, arg) {
				need(at, text)
			}
		case isSpelled(parent), declared && prose.MatchString(text):
			need(at, text)
		case declared:
			delete(unused, text)
		case prose.MatchString(text) && !slices.Contains(notProse, text):
			t.Errorf("%v: %q is not in lang.T or lang.F", at, text)
		}
	}
	literals(t, "../../tui", inConsole)
	literals(t, "../display", inConsole)
	literals(t, "../model", func(at token.Position, text string, _ ast.Expr, stack []ast.Node) {
		if isSpelled(stack[len(stack)-1]) {
			need(at, text)
		}
	})
	literals(t, "../demo/story.go", func(at token.Position, text string, _ ast.Expr, stack []ast.Node) {
		if pair, ok := stack[len(stack)-1].(*ast.KeyValueExpr); ok && slices.Contains([]string{"Caption", "Screen"}, types.ExprString(pair.Key)) {
			need(at, text)
		}
	})
	for n := range 7 {
		need("a weekday", time.Weekday(n).String()[:3])
		need("a pullStatus", fmt.Sprintf("%d %[1]s", model.PullStatus(n)))
	}
	for status := range model.PushEnded + 1 {
		need("a pushStatus", fmt.Sprintf("%d %[1]s", status))
	}
	for _, word := range []string{
		string(model.LogicOr), string(model.ChangePackage), string(model.ChangeQueue),
		string(model.ChangeAudience),
		string(model.ChangeStrategy), string(model.ChangeChannel), string(model.ChangeAlert), string(model.ChangeUnknown),
	} {
		need("a word of the API", word)
	}
	for text := range unused {
		t.Errorf("nothing uses the entry %q", text)
	}
}

// describesKey tells a key's word and help from its label and presses.
func describesKey(parent ast.Node, called string, arg int) bool {
	if pair, ok := parent.(*ast.KeyValueExpr); ok {
		return slices.Contains([]string{"Word", "Help"}, types.ExprString(pair.Key))
	}
	return arg == 1 || arg == 2 && called != "move"
}

func isFunction(node ast.Node) bool {
	switch node.(type) {
	case *ast.FuncDecl, *ast.FuncLit:
		return true
	}
	return false
}

// verbs gives the verb that takes each argument.
func verbs(format string) map[int]string {
	taken, next := map[int]string{}, 1
	for _, match := range verb.FindAllStringSubmatch(format, -1) {
		if match[0] == "%%" {
			continue
		}
		if match[1] != "" {
			next, _ = strconv.Atoi(match[1])
		}
		taken[next] += match[2]
		next++
	}
	return taken
}

func TestEachEntryTakesTheSameArgumentsAsItsText(t *testing.T) {
	for text, translated := range chinese() {
		// The one text that explains the sign itself is no format.
		if !strings.HasPrefix(text, "% is") && !maps.Equal(verbs(text), verbs(translated)) {
			t.Errorf("%q and %q differ in their verbs", text, translated)
		}
	}
}
