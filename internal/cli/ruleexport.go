package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

const maxFileNameLetters = 50

var notInFileName = regexp.MustCompile(`[^\pL\pN]+`)

// exported is one rule's file after an export.
type exported struct {
	File     string         `json:"file"`
	RuleCode model.RuleCode `json:"ruleCode"`
	RuleName string         `json:"ruleName"`
	Changed  bool           `json:"changed"`
}

func ruleExport(r *remote) *cobra.Command {
	var dir string
	cmd := r.verb(&cobra.Command{
		Use:   "export [RULE...]",
		Short: "Write rules as files, to keep in git",
		Long: `It writes the named rules, or all, as the JSON that "rule apply" reads, with no version or times, and needs an
operator's token. One named rule is printed as an object, and anything else as a list.

With --dir, each rule gets a file such as R000003-lapsed.json, for its owner only, or overwrites the one that
it has there under any name. No file is deleted. --json then prints items with file, ruleCode, ruleName and
changed.`,
		Example: "  crowdpick rule export vip > vip.json\n  crowdpick rule export --dir rules/",
	}, func(ctx context.Context, c call) error {
		if _, err := c.editor(ctx, "export them"); err != nil {
			return err
		}
		rules, err := c.namedRules(ctx)
		if err != nil {
			return err
		}
		if dir != "" {
			return c.exportTo(ctx, dir, rules)
		}
		return writeRules(os.Stdout, rules, len(c.args) != 1)
	})
	cmd.Flags().StringVar(&dir, "dir", "", "write one file a rule into `DIR`")
	return cmd
}

// namedRules reads the rules of the arguments, or all: each once, oldest first.
func (c call) namedRules(ctx context.Context) (rules []model.Rule, err error) {
	if len(c.args) == 0 {
		rules, err = c.allRules(ctx, "")
	}
	for _, name := range c.args {
		rule, err := c.findRule(ctx, name)
		if err != nil {
			return nil, err
		}
		rules = append(rules, rule)
	}
	slices.SortFunc(rules, func(a, b model.Rule) int { return cmp.Compare(a.RuleID, b.RuleID) })
	return slices.CompactFunc(rules, func(a, b model.Rule) bool { return a.RuleID == b.RuleID }), err
}

func writeRules(w io.Writer, rules []model.Rule, asList bool) error {
	texts := make([]string, len(rules))
	for i, rule := range rules {
		texts[i] = display.RuleFile(rule.RuleCode, rule.RuleSpec)
	}
	text := strings.Join(texts, ",\n")
	if len(rules) == 0 {
		text = "[]"
	} else if asList {
		text = "[\n  " + strings.ReplaceAll(text, "\n", "\n  ") + "\n]"
	}
	if len(text) >= maxExportMiB<<20 {
		return fmt.Errorf("that is over the limit of %d MiB for a rule file; name fewer rules, or give --dir", maxExportMiB)
	}
	_, err := fmt.Fprintln(w, text)
	return err
}

func (c call) exportTo(ctx context.Context, dir string, rules []model.Rule) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return fmt.Errorf("cannot make the folder: %w", err)
	}
	filed, err := c.filesByRule(ctx, dir)
	if err != nil {
		return fmt.Errorf("%w\nnothing was written", err)
	}
	for _, rule := range rules {
		if file := filed[rule.RuleID]; file.inList {
			return fmt.Errorf("%s is already in the list %s; move that file away, or name another folder\nnothing was written", ruleTitle(rule), file.path)
		}
	}
	result := model.List[exported]{Items: []exported{}}
	for _, rule := range rules {
		path := filed[rule.RuleID].path
		if path == "" {
			path = freeFileName(dir, rule)
		}
		changed, err := saveRule(path, rule)
		if err != nil {
			return fmt.Errorf("%s was not written: %w", path, err)
		}
		result.Items = append(result.Items, exported{path, rule.RuleCode, rule.RuleName, changed})
	}
	return printList(c.printer, result, []string{"FILE", "CODE", "NAME", "CHANGED"}, func(e exported) []string {
		return []string{e.File, string(e.RuleCode), e.RuleName, yesNo(e.Changed)}
	})
}

// filesByRule matches the files in dir as apply would, since a second file for a rule would stop it.
func (c call) filesByRule(ctx context.Context, dir string) (map[model.RuleID]filedRule, error) {
	paths, err := ruleFilesIn(dir)
	if err != nil {
		return nil, err
	}
	files, problems := readAllRules(paths)
	saved, err := c.allRules(ctx, "")
	if err := errors.Join(problems, err); err != nil {
		return nil, err
	}
	rules, err := c.matcher(ctx, saved, files).matchAll(files)
	filed := map[model.RuleID]filedRule{}
	for i, rule := range rules {
		if rule != nil {
			filed[rule.RuleID] = files[i]
		}
	}
	return filed, err
}

// freeFileName gives a name like R000003-北京-lapsed.json that no file has. The code in front keeps
// it apart from a namesake's, and from the names that Windows reserves.
func freeFileName(dir string, rule model.Rule) string {
	letters := []rune(notInFileName.ReplaceAllString(string(rule.RuleCode)+" "+strings.ToLower(rule.RuleName), "-"))
	stem := filepath.Join(dir, strings.Trim(string(letters[:min(len(letters), maxFileNameLetters)]), "-"))
	path := stem + ".json"
	for n := 2; ; n++ {
		if _, err := os.Lstat(path); err != nil {
			return path
		}
		path = fmt.Sprintf("%s-%d.json", stem, n)
	}
}

// saveRule leaves alone a file that already says the same, whatever its line ends.
func saveRule(path string, rule model.Rule) (changed bool, err error) {
	old, err := readLimited(path, maxExportMiB, ruleFileAdvice)
	if err == nil && strings.ReplaceAll(string(old), "\r\n", "\n") == display.RuleFile(rule.RuleCode, rule.RuleSpec)+"\n" {
		return false, nil
	}
	return true, saveWhole(path, func(w io.Writer) error { return writeRules(w, []model.Rule{rule}, false) })
}
