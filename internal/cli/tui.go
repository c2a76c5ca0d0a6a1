package cli

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"crowdpick/internal/model"
	"crowdpick/tui"
)

func tuiCommand() *cobra.Command {
	var to connection
	var options tui.Options
	cmd := &cobra.Command{
		Use:   "tui",
		Short: "Open the console on a running server",
		Example: `  crowdpick tui
  CROWDPICK_TOKEN=... crowdpick tui --server 10.0.0.5:8640 --readonly`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := settleLanguage(&options.Language); err != nil {
				return err
			}
			if !canShowConsole() {
				return misusef("the console needs a terminal; connect with \"ssh -t\", or use the other commands")
			}
			api, err := to.connect()
			if err != nil {
				return err
			}
			return tui.Run(cmd.Context(), api, options)
		},
	}
	to.addFlags(cmd.Flags())
	cmd.Flags().BoolVar(&options.ReadOnly, "readonly", false, "offer nothing that makes a change")
	addLanguageFlag(cmd, &options.Language)
	return cmd
}

func addLanguageFlag(cmd *cobra.Command, language *model.Language) {
	cmd.Flags().StringVar((*string)(language), "language", "", "show the console in `LANGUAGE`, en or zh (default: $CROWDPICK_LANGUAGE, else the server's)")
}

// settleLanguage leaves the language empty if the server's is to be used.
func settleLanguage(language *model.Language) error {
	if *language = cmp.Or(*language, model.Language(os.Getenv("CROWDPICK_LANGUAGE"))); *language == "" {
		return nil
	}
	if err := language.Check(); err != nil {
		return misusef("--language or CROWDPICK_LANGUAGE: %w", err)
	}
	return nil
}

func canShowConsole() bool { return isTerminal(os.Stdin) && isTerminal(os.Stdout) }
