package cli

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crowdpick/internal/display"
)

// completionPatience is how long a tab may wait for the server.
const completionPatience = 700 * time.Millisecond

func completionCommand() *cobra.Command {
	shell := func(name, example string, write func(root *cobra.Command) error) *cobra.Command {
		return &cobra.Command{
			Use: name, Short: "Print the script for " + name, Example: example, Args: takes(),
			RunE: func(cmd *cobra.Command, _ []string) error { return write(cmd.Root()) },
		}
	}
	const bash = "  source <(crowdpick completion bash)"
	return group(&cobra.Command{
		Use:   "completion",
		Short: "Let a shell complete commands, flags and names",
		Long: `Add the line of a shell's example to ~/.bashrc (with bash-completion installed), to ~/.zshrc (after compinit)
or to config.fish. Names come from the server; if it does not answer within ` + completionPatience.String() + `, none are offered.`,
		Example: bash,
	},
		shell("bash", bash, func(root *cobra.Command) error { return root.GenBashCompletionV2(os.Stdout, true) }),
		shell("zsh", "  source <(crowdpick completion zsh)", func(root *cobra.Command) error { return root.GenZshCompletion(os.Stdout) }),
		shell("fish", "  crowdpick completion fish | source", func(root *cobra.Command) error { return root.GenFishCompletion(os.Stdout, true) }),
	)
}

// addCompletions goes by the placeholders that the help shows, so a new command needs nothing of its own.
func addCompletions(cmd *cobra.Command) {
	if !cmd.HasSubCommands() {
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return complete(cmd, argumentAt(cmd.Use, len(args)), typed, args)
		}
	}
	register := func(flag *pflag.Flag) {
		placeholder, _ := pflag.UnquoteUsage(flag)
		// This fails only for a flag that has a completion already.
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if values := flagValues(cmd, flag); values != nil {
				return completeFixed(values, typed, strings.HasSuffix(placeholder, "S") && placeholder != "STATUS")
			} else if flag.Name == "push" {
				return complete(cmd, "CHANNEL", typed, nil)
			}
			return complete(cmd, placeholder, typed, nil)
		})
	}
	cmd.Flags().VisitAll(register)
	cmd.PersistentFlags().VisitAll(register)
	for _, verb := range cmd.Commands() {
		addCompletions(verb)
	}
}

// argumentAt gives the placeholder of an argument in a line such as "merge PACKAGE PACKAGE... --name NAME".
func argumentAt(use string, at int) string {
	use, _, _ = strings.Cut(use, "--")
	words := strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(use))[1:]
	if len(words) == 0 || at >= len(words) && !strings.HasSuffix(words[len(words)-1], "...") {
		return ""
	}
	first, _, _ := strings.Cut(words[min(at, len(words)-1)], "|")
	return strings.TrimSuffix(first, "...")
}

func complete(cmd *cobra.Command, placeholder, typed string, given []string) ([]cobra.Completion, cobra.ShellCompDirective) {
	switch placeholder {
	case "FILE":
		return nil, cobra.ShellCompDirectiveDefault
	case "DIR":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case "PRIORITY":
		return completeFixed(priorities(), typed, false)
	}
	var offered []cobra.Completion
	for _, found := range liveNames(cmd, placeholder, typed) {
		// A word that would be read as a flag, or could steer the terminal, is passed over.
		at := slices.IndexFunc(found.words, func(word string) bool {
			return strings.HasPrefix(word, typed) && !strings.HasPrefix(word, "-") && display.Text(word) == word
		})
		if at >= 0 && !slices.ContainsFunc(found.words, func(word string) bool { return slices.Contains(given, word) }) {
			offered = append(offered, cobra.CompletionWithDesc(found.words[at], display.Text(found.about)))
		}
	}
	if len(offered) == 0 && strings.Contains(cmd.Use, "[RULE] FILE") && len(given) == 0 && placeholder == "RULE" {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return offered, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// completeFixed offers values; of several with commas between, the last.
func completeFixed(values []string, typed string, several bool) (offered []cobra.Completion, _ cobra.ShellCompDirective) {
	before := ""
	if several {
		before = typed[:strings.LastIndex(typed, ",")+1]
	}
	for _, value := range values {
		if strings.HasPrefix(before+value, typed) {
			offered = append(offered, before+value)
		}
	}
	return offered, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// liveNames gives nothing if the server cannot be asked: an error would land in the middle of the line being typed.
func liveNames(cmd *cobra.Command, placeholder, typed string) []candidate {
	list, known := listers[placeholder]
	if !known || cmd.Flag("server") == nil {
		return nil
	}
	value := func(flag string) string { return cmd.Flag(flag).Value.String() }
	api, err := (&connection{value("server"), value("token"), value("ca-file"), value("config")}).connect()
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
	defer cancel()
	return list(ctx, api, typed)
}
