package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/upkeep"
	"crowdpick/store"
)

// dataFolder is a running server's, through the API, or a stopped one's.
type dataFolder interface {
	Backup(ctx context.Context, to io.Writer) error
	CheckData(ctx context.Context) (model.DataReport, error)
	TryRetention(ctx context.Context, given model.Retention) (model.RetentionReport, error)
}

// folderCommand makes cmd run on the config's data folder, unless a server has that or is named.
func folderCommand(cmd *cobra.Command, run func(ctx context.Context, out printer, folder dataFolder, args []string) error) *cobra.Command {
	var server connection
	var out printer
	server.addFlags(cmd.Flags())
	cmd.Flags().BoolVar(&out.json, "json", false, "print the result as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := interruptible(cmd.Context())
		defer stop()
		if server.server == "" && os.Getenv("CROWDPICK_SERVER") == "" {
			dir, err := config.DataDir(server.config)
			if err != nil {
				return err
			}
			if stopped, err := store.OpenStopped(dir); err == nil {
				defer stopped.Close()
				return run(ctx, out, stoppedFolder{server.config, dir, stopped}, args)
			} else if !errors.Is(err, store.ErrInUse) && !errors.Is(err, fs.ErrPermission) {
				return err
			}
		}
		api, err := server.connect()
		if err != nil {
			return err
		}
		return run(ctx, out, api, args)
	}
	return cmd
}

type stoppedFolder struct {
	configPath, dir string
	databases       *store.Stopped
}

// Backup needs none of the config's secrets.
func (s stoppedFolder) Backup(ctx context.Context, to io.Writer) error {
	keeper := upkeep.Keeper{Config: config.NewLive(&config.Config{Server: config.Server{DataDir: s.dir}}), Snapshots: s.databases, Clock: clock.System{}}
	return keeper.Backup(ctx, func() (io.Writer, error) { return to, nil })
}

func (s stoppedFolder) keeper() (*upkeep.Keeper, error) {
	cfg, err := config.Load(s.configPath)
	if err != nil {
		return nil, err
	}
	stored, err := files.New(cfg)
	return &upkeep.Keeper{Config: config.NewLive(cfg), Snapshots: s.databases, Files: stored, Clock: clock.System{}}, err
}

func (s stoppedFolder) CheckData(ctx context.Context) (model.DataReport, error) {
	keeper, err := s.keeper()
	if err != nil {
		return model.DataReport{}, err
	}
	return keeper.Check(ctx)
}

func (s stoppedFolder) TryRetention(ctx context.Context, given model.Retention) (model.RetentionReport, error) {
	keeper, err := s.keeper()
	if err != nil {
		return model.RetentionReport{}, err
	}
	return keeper.DryRun(ctx, given)
}
