package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/internal/strictjson"
)

const (
	// maxExportMiB bounds what export writes and apply reads: many rules, laid out for people.
	maxExportMiB   = 128
	ruleFileAdvice = "a rule file; shorten its lists"
)

func readRuleFile[Rule any](path string) (Rule, error) { return readJSON[Rule](path, ruleFileAdvice) }

// filedRule is a rule as a file has it.
type filedRule struct {
	model.Rule
	path string
	// place is the file and, if that is a list, where in it the rule stands.
	place  string
	inList bool
}

// readRules reads a file that holds one rule or a list of them.
func readRules(path string) ([]filedRule, error) {
	text, err := readLimited(path, maxExportMiB, ruleFileAdvice)
	if err != nil {
		return nil, err
	}
	var rules []model.Rule
	inList := bytes.HasPrefix(bytes.TrimSpace(text), []byte("["))
	if inList {
		err = strictjson.Decode("", text, &rules)
	} else {
		rules = make([]model.Rule, 1)
		err = strictjson.Decode("", text, &rules[0])
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", fileTitle(path), err)
	}
	filed := make([]filedRule, len(rules))
	for i, rule := range rules {
		filed[i] = filedRule{Rule: rule, path: path, place: fileTitle(path), inList: inList}
		if inList {
			filed[i].place += fmt.Sprintf("[%d]", i)
		}
	}
	return filed, nil
}

// readAllRules goes on after a bad file, so that one run names them all.
func readAllRules(paths []string) (all []filedRule, problems error) {
	for _, path := range paths {
		filed, err := readRules(path)
		all, problems = append(all, filed...), errors.Join(problems, err)
	}
	return all, problems
}

// ruleFilesIn lists the .json files in and under dir, but for hidden ones such as those of .git.
func ruleFilesIn(dir string) (paths []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch hidden := path != "." && strings.HasPrefix(filepath.Base(path), "."); {
		case err != nil:
			return fmt.Errorf("cannot read the folder %s: %w", dir, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && strings.EqualFold(filepath.Ext(path), ".json"):
			paths = append(paths, filepath.Join(dir, path))
		}
		return nil
	})
	return paths, err
}
