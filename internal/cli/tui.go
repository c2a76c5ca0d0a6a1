package cli

import (
	"os"

	"github.com/spf13/cobra"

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
	return cmd
}

func canShowConsole() bool { return isTerminal(os.Stdin) && isTerminal(os.Stdout) }
