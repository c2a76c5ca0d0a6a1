package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crowdpick/internal/model"
)

// needs demands the flag that sets value.
func needs(flag string, value *string, remedy string) cobra.PositionalArgs {
	return func(*cobra.Command, []string) error {
		if *value == "" {
			return misusef("--%s is missing; %s", flag, remedy)
		}
		return nil
	}
}

func needsName(name *string) cobra.PositionalArgs {
	return needs("name", name, "give the package a name that no other has")
}

func nameFlag(flags *pflag.FlagSet, name *string) {
	flags.StringVar(name, "name", "", "the package's `NAME`, which no other may have")
}

func operatorFlag(flags *pflag.FlagSet, operator *string) {
	flags.StringVar(operator, "operator", "", "the `OPERATOR` who owns the package (default: the token's name)")
}

func queueingFlags(flags *pflag.FlagSet, queueing *model.Queueing) {
	queueing.Priority = new(model.DefaultPriority)
	flags.Var((*priorityValue)(queueing.Priority), "priority", "0 (last) to 9 (first)")
	operatorFlag(flags, &queueing.Operator)
}

func waitFlag(flags *pflag.FlagSet, wait *bool) {
	flags.BoolVar(wait, "wait", false, `follow the work to its end, as "package wait" does; exit 1 if any of it fails for good`)
}

// statusOf reads a status from first to last, as its word or its number.
func statusOf[Status model.PullStatus | model.PushStatus](text string, first, last Status) (Status, error) {
	var words []string
	for status := first; status <= last; status++ {
		word := fmt.Sprint(status)
		if strings.EqualFold(text, word) || text == strconv.Itoa(int(status)) {
			return status, nil
		}
		words = append(words, word)
	}
	return 0, errors.New(model.Unknown("status", text, words))
}
