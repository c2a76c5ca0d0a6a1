package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var (
	exampleCall = regexp.MustCompile(`crowdpick((?: +(?:"[^"]*"|'[^']*'|[^\s|&;<>()#]+))*)`)
	shellWord   = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
)

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, verb := range cmd.Commands() {
		eachCommand(verb, visit)
	}
}

// accepts takes a command line as far as it goes without running it.
func accepts(words []string) error {
	cmd, rest, err := rootCommand().Find(words)
	if err != nil {
		return err
	} else if cmd.HasSubCommands() {
		return misusef("%s lacks its verb", cmd.CommandPath())
	} else if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}

func TestEveryCommandHasExamplesThatItAccepts(t *testing.T) {
	eachCommand(rootCommand(), func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for _, example := range exampleCall.FindAllStringSubmatch(strings.ReplaceAll(cmd.Example, "\\\n", ""), -1) {
			words := shellWord.FindAllString(example[1], -1)
			for i, word := range words {
				words[i] = strings.Trim(word, `"'`)
			}
			if err := accepts(words); err != nil {
				t.Errorf("%s: %v", example[0], err)
			}
		}
	})
	for _, wrong := range []string{"package lst", "package list --serach x", "package detail"} {
		if accepts(strings.Fields(wrong)) == nil {
			t.Errorf("%s passes for an example", wrong)
		}
	}
}

func TestEveryFlagTakesTheValuesThatAreOfferedForIt(t *testing.T) {
	eachCommand(rootCommand(), func(cmd *cobra.Command) {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			values := flagValues(cmd, flag)
			if len(values) == 0 && slices.Contains([]string{"status", "sort"}, flag.Name) {
				t.Errorf("nothing is offered for %s --%s", cmd.CommandPath(), flag.Name)
			}
			for _, value := range values {
				if err := flag.Value.Set(value); err != nil {
					t.Errorf("%s --%s %s: %v", cmd.CommandPath(), flag.Name, value, err)
				}
			}
		})
	})
}
