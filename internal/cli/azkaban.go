package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/azkaban"
)

func azkabanCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:     "azkaban",
		Short:   "Set Azkaban up for picks on the cluster",
		Example: "  crowdpick azkaban install",
	}, azkabanInstall())
}

func azkabanInstall() *cobra.Command {
	var path, only, zipPath string
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Create the config's projects on Azkaban, and upload their flows",
		Long: `Each project of [azkaban.flows] that is missing is created. It is safe to repeat, and needs no running server.
An upload replaces all that the project held, so give crowdpick projects of its own.`,
		Example: "  crowdpick azkaban install\n  crowdpick azkaban install --flow crowd_pick --zip flow.zip",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("zip") && zipPath == "" {
				return misusef("--zip is empty; name the file to write")
			}
			cfg, err := config.Load(path)
			if err != nil {
				return err
			}
			flows := cfg.FlowNames()
			if len(flows) == 0 {
				return fmt.Errorf("%s has no flow; add [azkaban] and an [azkaban.flows.NAME] with its projects", path)
			}
			if cmd.Flags().Changed("flow") {
				if err := model.OneOf("--flow", "flow", model.FlowName(only), flows); err != nil {
					return misuse{err}
				}
				flows = []model.FlowName{model.FlowName(only)}
			}
			if zipPath == "" {
				return installFlows(cmd.Context(), *cfg.Azkaban, flows)
			}
			if len(flows) > 1 {
				return misusef("a zip holds one flow, and %s has %d; name one with --flow", path, len(flows))
			}
			return writeFlowZip(zipPath, flows[0], cfg.Azkaban.Flows[flows[0]])
		},
	}
	flags := cmd.Flags()
	configFlag(flags, &path)
	flags.StringVar(&only, "flow", "", "only the flow of this `NAME`")
	flags.StringVar(&zipPath, "zip", "", "only write the flow to this `FILE`, to be uploaded by hand; of several flows, name one")
	return cmd
}

func installFlows(ctx context.Context, cfg config.Azkaban, flows []model.FlowName) error {
	api := azkaban.New(cfg)
	for _, name := range flows {
		for _, project := range cfg.Flows[name].Projects {
			if err := api.Install(ctx, project, name, cfg.Flows[name].Command); err != nil {
				return errors.Join(fmt.Errorf("cannot install %s in the project %s: %w", name, project, err), errors.New("it is safe to run this again"))
			}
			fmt.Print(line("Installed %s in the project %s", name, project))
		}
	}
	return nil
}

func writeFlowZip(path string, name model.FlowName, flow config.Flow) error {
	archive, err := azkaban.FlowZip(name, flow.Command)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, archive, 0o600); err != nil {
		return fmt.Errorf("cannot write the flow: %w", err)
	}
	fmt.Print(line("Wrote %s to %s; upload it to each of these projects: %s", name, path, strings.Join(flow.Projects, ", ")))
	return nil
}
