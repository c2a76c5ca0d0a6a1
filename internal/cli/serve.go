package cli

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"crowdpick/internal/config"
	"crowdpick/internal/failpoint"
	"crowdpick/internal/model"
	"crowdpick/server"
)

// ownerOnly also covers the files that libraries make in the data folder.
const ownerOnly = 0o077

func serveCommand() *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Its log goes to standard error. SIGHUP reloads the config. SIGINT or SIGTERM lets running work finish and then
stops; a second one stops at once.`,
		Example: "  crowdpick serve --config /etc/crowdpick/config.toml",
		Args:    takes(),
		RunE:    func(cmd *cobra.Command, _ []string) error { return runServer(cmd.Context(), path) },
	}
	configFlag(cmd.Flags(), &path)
	return cmd
}

func runServer(ctx context.Context, path string) error {
	hangups, stops := make(chan os.Signal, 1), make(chan os.Signal, 2)
	signal.Notify(hangups, syscall.SIGHUP)
	signal.Notify(stops, os.Interrupt, syscall.SIGTERM)
	cfg, err := config.Load(path)
	if err != nil {
		return err
	}
	syscall.Umask(ownerOnly)
	log := newLog(os.Stderr, cfg.Server)
	log.Info("starting", "version", currentBuild().Version)
	running, err := server.Start(cfg, server.Options{Log: log, Clock: failpoint.Clock(), ConfigPath: path})
	if err != nil {
		return err
	}
	log.Info("ready", "url", running.URL())
	for {
		select {
		case <-hangups:
			_, _ = running.Reload(model.BySystem) // It logs its outcome.
		case <-stops:
			log.Info("stopping")
			ctx, hurry := context.WithCancel(ctx)
			go func() {
				<-stops
				signal.Stop(stops) // A third signal kills.
				hurry()
			}()
			return running.Drain(ctx)
		case err = <-running.Failed():
			return errors.Join(err, running.Close())
		}
	}
}

func newLog(w io.Writer, settings config.Server) *slog.Logger {
	options := &slog.HandlerOptions{Level: settings.LogLevel, ReplaceAttr: maskPersonal}
	if settings.LogFormat == config.LogJSON {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

// maskPersonal masks errors and plain text, which may quote an outside system. Ids have types of their own, and stay.
func maskPersonal(_ []string, attr slog.Attr) slog.Attr {
	switch value := attr.Value.Any().(type) {
	case error:
		attr.Value = slog.StringValue(model.MaskText(value.Error()))
	case string:
		attr.Value = slog.StringValue(model.MaskText(value))
	}
	return attr
}
