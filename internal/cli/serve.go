package cli

import (
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/server"
)

func serveCommand() *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Run the server",
		Long:    "Run the server until SIGINT or SIGTERM. Its log goes to standard error.",
		Example: "  crowdpick serve --config /etc/crowdpick/config.toml",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			hangups := make(chan os.Signal, 1)
			signal.Notify(hangups, syscall.SIGHUP)
			cfg, err := config.Load(path)
			if err != nil {
				return err
			}
			log := slog.New(slog.NewTextHandler(os.Stderr, nil))
			running, err := server.Start(cfg, server.Options{Log: log, ConfigPath: path})
			if err != nil {
				return err
			}
			log.Info("ready", "url", running.URL())
			for {
				select {
				case <-hangups:
					_, _ = running.Reload(model.BySystem) // It logs its outcome.
				case <-ctx.Done():
					log.Info("stopping")
					return running.Close()
				case err = <-running.Failed():
					return errors.Join(err, running.Close())
				}
			}
		},
	}
	configFlag(cmd.Flags(), &path)
	return cmd
}
