package cli

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

const repository = "../.."

// page is a file of the manual. Its prose has an empty line for each of an example.
type page struct {
	path     string
	prose    []string
	examples []example
}

// example is a fenced block. docs/developing.md explains the words after its fence.
type example struct {
	place, fence, text string
}

func manualPages(t *testing.T) (pages []page) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(repository, "docs", "*.md"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no pages: %v", err)
	}
	for _, path := range append(paths, filepath.Join(repository, "README.md")) {
		pages = append(pages, readPage(t, path))
	}
	return pages
}

func readPage(t *testing.T, path string) page {
	t.Helper()
	p := page{path: path}
	var open *example
	for i, line := range strings.Split(readText(t, path), "\n") {
		fence, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case open == nil && !isFence:
			p.prose = append(p.prose, line)
			continue
		case open == nil:
			open = &example{place: fmt.Sprintf("%s:%d", path, i+1), fence: fence}
		case isFence:
			p.examples, open = append(p.examples, *open), nil
		default:
			open.text += line + "\n"
		}
		p.prose = append(p.prose, "")
	}
	if open != nil {
		t.Fatalf("%s: the fence is never closed", open.place)
	}
	return p
}

var (
	headingLine = regexp.MustCompile(`^#+ (.+)`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	codeSpan    = regexp.MustCompile("`[^`]*`")
	linkTarget  = regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`)
)

// anchors spells the headings as GitHub does.
func (p page) anchors() (anchors []string) {
	for _, line := range p.prose {
		if heading := headingLine.FindStringSubmatch(line); heading != nil {
			anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
		}
	}
	return anchors
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages, anchors := manualPages(t), map[string][]string{}
	for _, p := range pages {
		anchors[p.path] = p.anchors()
	}
	for _, p := range pages {
		for i, line := range p.prose {
			for _, link := range linkTarget.FindAllStringSubmatch(codeSpan.ReplaceAllString(line, ""), -1) {
				target, anchor := p.path, link[2]
				if strings.Contains(link[1], "://") {
					continue
				} else if link[1] != "" {
					target = filepath.Join(filepath.Dir(p.path), link[1])
				}
				if _, err := os.Stat(target); err != nil {
					t.Errorf("%s:%d: %v", p.path, i+1, err)
				} else if anchor != "" && !slices.Contains(anchors[target], anchor) {
					t.Errorf("%s:%d: %s has no heading #%s", p.path, i+1, target, anchor)
				}
			}
		}
	}
}

func TestManualPagesAreInTheReadme(t *testing.T) {
	t.Parallel()
	readme := readText(t, filepath.Join(repository, "README.md"))
	for _, p := range manualPages(t) {
		if name := filepath.Base(p.path); name != "README.md" && !strings.Contains(readme, "(docs/"+name+")") {
			t.Errorf("README.md does not list %s", name)
		}
	}
}

// statedLimit matches "8 MiB<!-- server.maxBodyBytes -->".
var statedLimit = regexp.MustCompile(`([\d,]+) ?([A-Za-z]*?)s?<!-- ([\w/]+)\.(\w+) -->`)

var limitUnits = map[string]int64{
	"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30,
	"second": int64(time.Second), "minute": int64(time.Minute), "hour": int64(time.Hour), "day": int64(24 * time.Hour),
}

func TestManualLimitsAreThoseOfTheCode(t *testing.T) {
	t.Parallel()
	byPackage := map[string]map[string]string{}
	for _, row := range readPage(t, filepath.Join(repository, "docs", "limits.md")).prose {
		limits := statedLimit.FindAllStringSubmatch(row, -1)
		if cells := strings.Split(row, " | "); len(limits) == 0 && len(cells) > 1 && strings.IndexAny(cells[1], "123456789") == 0 {
			t.Errorf("no constant is named in %s", row)
		}
		for _, limit := range limits {
			figure, unit, dir, name := strings.ReplaceAll(limit[1], ",", ""), limit[2], limit[3], limit[4]
			if byPackage[dir] == nil {
				byPackage[dir] = constantsOf(t, dir)
			}
			value := byPackage[dir][name]
			same, err := types.Eval(token.NewFileSet(), nil, token.NoPos, fmt.Sprintf("(%s) == %s * %d", inNanoseconds.Replace(value), figure, limitUnits[unit]))
			if err != nil || !constant.BoolVal(same.Value) {
				t.Errorf("docs/limits.md says %s, but the code has %q (%v)", limit[0], value, err)
			}
		}
	}
}

var inNanoseconds = strings.NewReplacer("time.Second", "1e9", "time.Minute", "60e9", "time.Hour", "3600e9", "day", "86400e9")

// constantsOf reads the source, since most limits are not exported.
func constantsOf(t *testing.T, dir string) map[string]string {
	t.Helper()
	values := map[string]string{}
	paths, _ := filepath.Glob(filepath.Join(repository, dir, "*.go"))
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		ast.Inspect(file, func(node ast.Node) bool {
			if spec, ok := node.(*ast.ValueSpec); ok {
				for i, value := range spec.Values {
					values[spec.Names[i].Name] = types.ExprString(value)
				}
			}
			_, inFunction := node.(*ast.FuncDecl)
			return !inFunction
		})
	}
	return values
}
