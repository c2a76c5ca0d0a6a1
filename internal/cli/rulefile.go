package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"crowdpick/internal/model"
	"crowdpick/internal/strictjson"
)

const (
	maxRuleFileMiB = 8
	// maxExportMiB bounds what export writes and apply reads: many rules, laid out for people.
	maxExportMiB = 128
)

// readRuleFile decodes a file, or standard input for "-".
func readRuleFile[Rule any](path string) (rule Rule, err error) {
	text, err := readRuleText(path, maxRuleFileMiB)
	if err != nil {
		return rule, err
	}
	if err := strictjson.Decode("", text, &rule); err != nil {
		return rule, fmt.Errorf("%s: %w", fileTitle(path), err)
	}
	return rule, nil
}

func readRuleText(path string, limitMiB int) ([]byte, error) {
	return readLimited(path, limitMiB, "a rule file; shorten its lists")
}

// openInput opens a file, or standard input for "-".
func openInput(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(os.Stdin), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the file: %w", err)
	}
	return file, nil
}

// readLimited reads a text file, or standard input for "-". The limit is for what advice begins with.
func readLimited(path string, limitMiB int, advice string) (text []byte, err error) {
	file, err := openInput(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err = io.ReadAll(io.LimitReader(withoutBOM(file), int64(limitMiB)<<20+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the file: %w", err)
	}
	if len(text) > limitMiB<<20 {
		return nil, fmt.Errorf("%s is over the limit of %d MiB for %s", fileTitle(path), limitMiB, advice)
	}
	return text, nil
}

// withoutBOM also reads UTF-16 that has one.
func withoutBOM(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

func fileTitle(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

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
	text, err := readRuleText(path, maxExportMiB)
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
