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

func revealFlag(flags *pflag.FlagSet, reveal *bool) {
	flags.BoolVar(reveal, "reveal", false, "mask nothing; the audit log records it")
}

// textFlag refuses an empty value, which is what a script's unset variable gives.
func textFlag[Text ~string](flags *pflag.FlagSet, value *Text, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		*value = Text(text)
		return notBlank(text)
	})
}

// notBlank keeps a script's unset variable from meaning "now" or "the usual channel".
func notBlank(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("it is empty; give a value, or leave the flag out")
	}
	return nil
}

// priorityValue is a priority on the command line. It implements pflag.Value.
type priorityValue model.Priority

func (p *priorityValue) String() string { return strconv.Itoa(int(*p)) }

func (*priorityValue) Type() string { return "N" }

func (p *priorityValue) Set(text string) error {
	number, err := strconv.Atoi(text)
	if err != nil || model.Priority(number).Check() != nil {
		return fmt.Errorf("%s is not a priority; use %d (last) to %d (first)", model.Quote(text), model.MinPriority, model.MaxPriority)
	}
	*p = priorityValue(number)
	return nil
}
