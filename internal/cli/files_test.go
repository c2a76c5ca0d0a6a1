package cli

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

func TestRuleFilesMayHaveAByteOrderMarkButNotPassTheLimit(t *testing.T) {
	const rule, limit = `{"ruleName":"北"}`, maxRuleFileMiB << 20
	for name, c := range map[string]struct{ text, refusal string }{
		"UTF-8 with a mark": {text: "\xef\xbb\xbf" + rule},
		"UTF-16":            {text: "\xff\xfe{\x00\"\x00r\x00u\x00l\x00e\x00N\x00a\x00m\x00e\x00\"\x00:\x00\"\x00\x17\x53\"\x00}\x00"},
		"at the limit":      {text: rule + strings.Repeat(" ", limit-len(rule))},
		"over the limit":    {text: rule + strings.Repeat(" ", limit-len(rule)+1), refusal: "8 MiB"},
		"GBK":               {text: "{\"ruleName\":\"\xb1\xb1\"}", refusal: "not UTF-8"},
	} {
		path := filepath.Join(t.TempDir(), "rule.json")
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := readRuleFile[model.Rule](path)
		if c.refusal == "" && (err != nil || got.RuleName != "北") || c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%s: got %q, %v", name, got.RuleName, err)
		}
	}
}

func TestADownloadReplacesOnlyAnOrdinaryFile(t *testing.T) {
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink("elsewhere", link); err != nil {
		t.Fatal(err)
	}
	if err := saveWhole(link, func(io.Writer) error { return nil }); err == nil {
		t.Error("a link was accepted")
	}
	if target, err := os.Readlink(link); err != nil || target != "elsewhere" {
		t.Errorf("the link is now %q, %v", target, err)
	}
}
