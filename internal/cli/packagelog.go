package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func packageLog(r *remote) *cobra.Command {
	var attempt int
	cmd := r.packageVerb(&cobra.Command{
		Use:     "log PACKAGE",
		Short:   "Show the end of the job's log, for a pick on the cluster",
		Long:    "Phones and emails are masked, and control characters escaped.",
		Example: "  crowdpick package log \"app users\"\n  crowdpick package log \"app users\" --attempt 1",
		Args: cobra.MatchAll(takes("PACKAGE"), func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("attempt") && attempt < 1 {
				return misusef("--attempt %d is out of range; attempts count from 1", attempt)
			}
			return nil
		}),
	}, func(ctx context.Context, c call, pkg model.Package) error {
		log, err := c.api.JobLog(ctx, pkg.PackageCode, attempt)
		if err != nil {
			return err
		}
		if c.json {
			return c.print(log)
		}
		note("%s: %s", pkg.PackageCode, display.LogTitle(log))
		if log.Text == "" {
			note("The job has written nothing.")
			return nil
		}
		_, err = fmt.Println(strings.Join(display.Lines(log.Text), "\n"))
		return err
	})
	cmd.Flags().IntVar(&attempt, "attempt", 0, "that of attempt `N` and not of the latest")
	return cmd
}
