// Package cli holds the commands. All but serve, demo, init, doctor, azkaban and execute are clients of the HTTP API.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// Main runs the command that the process's arguments name, and gives its exit status.
func Main() int {
	cmd, err := rootCommand().ExecuteC()
	if err == nil {
		return exitDone
	}
	report(os.Stderr, err)
	if _, failed := errors.AsType[failure](err); failed {
		return exitFailed
	}
	fmt.Fprintf(os.Stderr, "See \"%s --help\".\n", cmd.CommandPath())
	return exitUsage
}

// topCommands gives the commands, and the headings under which --help lists them.
func topCommands() (commands []*cobra.Command, headings []*cobra.Group) {
	under := func(title string, members ...*cobra.Command) {
		for _, cmd := range members {
			cmd.GroupID = title
		}
		commands, headings = append(commands, members...), append(headings, &cobra.Group{ID: title, Title: title + ":"})
	}
	under("Getting started", demoCommand(), initCommand(), doctorCommand(), serveCommand(), tuiCommand())
	under("Picking people", sourceCommand(), ruleCommand(), excludeCommand(), packageCommand(), queueCommand(), scheduleCommand())
	under("Reaching them", channelCommand(), pushCommand(), policyCommand(), messageCommand(), hourlyCommand(), personCommand())
	under("Profiles and live events", profileCommand(), loadCommand(), audienceCommand(), routeCommand())
	under("Failures", strategyCommand(), unknownCommand(), alertCommand())
	under("Looking after the server", reloadCommand(), auditCommand(), backupCommand(), restoreCommand(), checkCommand(), compactCommand(), retentionCommand())
	under("The cluster", azkabanCommand(), executeCommand())
	return append(commands, versionCommand(), completionCommand()), headings
}

func rootCommand() *cobra.Command {
	commands, headings := topCommands()
	root := group(&cobra.Command{
		Use:   "crowdpick",
		Short: "Turn selection rules into lists of people, and deliver them",
		Long: `Most commands call a running server. They find it, and a token, in --server and --token, else in
CROWDPICK_SERVER and CROWDPICK_TOKEN, else in the config, whose token goes only to its own address. Other
users of a machine can see flags, so prefer CROWDPICK_TOKEN. A bare HOST:PORT means TLS if a CA is given, or
if it is the address of a config with tls_cert.

Results go to standard output, and all else to standard error. Tables may change, and give times in this
machine's zone; for scripts, --json prints the API's object. A file of JSON is UTF-8, or UTF-16 with a byte
order mark; - is standard input.

The exit status is 0 if done, 1 if failed, and 2 for wrong usage.`,
		Example: `  crowdpick demo
  crowdpick serve --config config.toml
  crowdpick package generate vip --name "vip week 12" --wait
  crowdpick push send "vip week 12" --channel sms --at 18:00`,
		Version:           string(currentBuild().Version),
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}, commands...)
	root.AddGroup(headings...)
	markFailures(root)
	addCompletions(root)
	describe(root)
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Example = "  crowdpick help package generate"
	}
	return root
}

// group makes cmd the parent of verbs. Left to itself, cobra answers an unknown verb with help and status 0.
func group(cmd *cobra.Command, verbs ...*cobra.Command) *cobra.Command {
	names := make([]string, len(verbs))
	for i, verb := range verbs {
		names[i] = verb.Name()
	}
	cmd.AddCommand(verbs...)
	cmd.Args = cobra.ArbitraryArgs
	// After a misspelt verb, the verb is the news and not its flags.
	cmd.FParseErrWhitelist.UnknownFlags = true
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return misusef("name a command: %s", strings.Join(names, ", "))
		}
		return misusef("%s", model.Unknown("command", args[0], names))
	}
	return cmd
}

// takes demands one argument for each name.
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		for i, name := range names {
			if i >= len(args) || args[i] == "" {
				return misusef("%s is missing; write %s", name, cmd.UseLine())
			}
		}
		if len(args) > len(names) {
			return misusef("%s is one argument too many; write %s", model.Quote(args[len(names)]), cmd.UseLine())
		}
		return nil
	}
}

// takesSeveral demands at least so many arguments of one name, and that none is empty.
func takesSeveral(least int, name string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		return takes(slices.Repeat([]string{name}, max(len(args), least))...)(cmd, args)
	}
}

// misuse is wrong usage that a command finds itself.
type misuse struct{ error }

func misusef(format string, args ...any) error { return misuse{fmt.Errorf(format, args...)} }

// failure is the error of a command that was called rightly. Every other error is wrong usage.
type failure struct{ error }

func markFailures(cmd *cobra.Command) {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if _, misused := errors.AsType[misuse](err); err == nil || misused {
			return err
		}
		return failure{err}
	}
	for _, verb := range cmd.Commands() {
		markFailures(verb)
	}
}

func report(w io.Writer, err error) {
	for line := range strings.SplitSeq(err.Error(), "\n") {
		fmt.Fprintln(w, "crowdpick:", display.Text(line))
	}
}

// interruptible gives a context that ends on SIGINT, SIGTERM or one of more, for a command that has
// to tidy up. A second signal ends the process at once.
func interruptible(ctx context.Context, more ...os.Signal) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, append(more, os.Interrupt, syscall.SIGTERM)...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
