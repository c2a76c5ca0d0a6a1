package cli

import (
	"os"

	"github.com/spf13/cobra"

	"crowdpick/internal/config"
	"crowdpick/pipeline/executor"
)

func executeCommand() *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:   "execute",
		Short: "Run one pick on the cluster, as Azkaban's job",
		Long: "It reads the pick from the file that " + executor.PropertiesEnv + " names, uploads the package's file and calls the server back.\n" +
			"The config needs only [ftp] and [executor].",
		Example: "  crowdpick execute --config /etc/crowdpick/executor.toml",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			properties := os.Getenv(executor.PropertiesEnv)
			if properties == "" {
				return misusef(`%s is not set; this command is for Azkaban to run, in the flow that "crowdpick azkaban install" uploads`, executor.PropertiesEnv)
			}
			payload, err := executor.ReadPayload(properties)
			if err != nil {
				return err
			}
			cfg, err := config.Load(path)
			if err != nil {
				return err
			}
			job := executor.New(cfg, cmd.OutOrStdout())
			defer job.Close()
			return job.Execute(ctx, payload)
		},
	}
	configFlag(cmd.Flags(), &path)
	return cmd
}
