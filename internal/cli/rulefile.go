package cli

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"crowdpick/internal/strictjson"
)

const maxRuleFileMiB = 8

// readRuleFile decodes a file, or standard input for "-".
func readRuleFile[Rule any](path string) (rule Rule, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return rule, fmt.Errorf("cannot read the rule: %w", err)
		}
		defer file.Close()
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxRuleFileMiB<<20+1))
	if err != nil {
		return rule, fmt.Errorf("cannot read the rule: %w", err)
	}
	if len(text) > maxRuleFileMiB<<20 {
		return rule, fmt.Errorf("%s is over the limit of %d MiB for a rule; shorten its lists", file.Name(), maxRuleFileMiB)
	}
	if err := strictjson.Decode("", text, &rule); err != nil {
		return rule, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return rule, nil
}
