package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func reloadCommand() *cobra.Command {
	var r remote
	cmd := r.verb(&cobra.Command{
		Use:   "reload",
		Short: "Make the server read its config again",
		Long: `This is what SIGHUP does, and needs an admin's token. Running picks and pushes go on. Keys that change only at
a restart are named. A config with a fault is refused, and the earlier one stays in force.`,
		Example: "  crowdpick reload --config /etc/crowdpick/config.toml",
		Args:    takes(),
	}, func(ctx context.Context, c call) error {
		reloaded, err := c.api.Reload(ctx)
		if err != nil {
			return err
		}
		if len(reloaded.NeedRestart) > 0 {
			return c.print(reloaded, line("Reloaded, but these keys change only at a restart: %s.", joined(reloaded.NeedRestart)))
		}
		return c.print(reloaded, line("Reloaded."))
	})
	r.addFlags(cmd.Flags())
	cmd.Flags().BoolVar(&r.json, "json", false, "print the API's object as JSON")
	return cmd
}
