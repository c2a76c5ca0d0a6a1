package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/internal/disk"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
	"crowdpick/pipeline/upkeep"
)

func backupCommand() *cobra.Command {
	return folderCommand(&cobra.Command{
		Use:     "backup FILE",
		Short:   "Save the data folder in one archive, while serving or stopped",
		Long:    "The archive appears verified or not at all, and only then replaces a file of its name. Files on an FTP server are not in it.",
		Example: "  crowdpick backup /backups/crowdpick-2030-03-01.tar.gz",
		Args:    takes("FILE"),
	}, func(ctx context.Context, out printer, folder dataFolder, args []string) error {
		var backup model.Backup
		err := saveWhole(args[0], func(file io.Writer) (err error) {
			archive, feed := io.Pipe()
			sent := make(chan error, 1)
			go func() {
				err := folder.Backup(ctx, feed)
				sent <- err
				feed.CloseWithError(err)
			}()
			backup, err = upkeep.Verify(ctx, io.TeeReader(archive, file))
			// A fault of the reader's reaches the writer, which then tells of the first of the two.
			archive.CloseWithError(err)
			return cmp.Or(<-sent, err)
		})
		if err != nil {
			return fmt.Errorf("%s was not written: %w", args[0], err)
		} else if err := disk.Sync(filepath.Dir(args[0])); err != nil {
			return err
		}
		return out.print(backup, line("Saved %s to %s; files: %d, %s before compression", backupTitle(backup), args[0], backup.Files, display.Bytes(backup.Bytes)))
	})
}

func backupTitle(backup model.Backup) string { return "the backup of " + when(backup.TakenAt) }

func restoreCommand() *cobra.Command {
	var path string
	var replace bool
	var out printer
	cmd := &cobra.Command{
		Use:     "restore FILE",
		Short:   "Put a backup into the data folder of a stopped server",
		Long:    "Its unfinished pushes and its schedules are held, since they may have gone out after it was taken.",
		Example: "  crowdpick restore /backups/crowdpick-2030-03-01.tar.gz --replace",
		Args:    takes("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := config.DataDir(path)
			if err != nil {
				return err
			}
			archive, err := os.Open(args[0])
			if err != nil {
				return fmt.Errorf("cannot read the backup: %w", err)
			}
			defer archive.Close()
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			restored, err := upkeep.Restore(ctx, archive, dir, replace, clock.System{})
			if err != nil {
				return err
			}
			var facts table
			facts.fact("Held pushes", fmt.Sprintf("%d; see \"crowdpick push list --faults\", and release each that has not gone out", restored.HeldPushes))
			facts.fact("Held schedules", fmt.Sprintf("%d; see \"crowdpick schedule list\", and resume each", restored.HeldSchedules))
			if restored.Replaced != "" && restored.UnsubscribesLost == "" {
				facts.fact("Unsubscribes", fmt.Sprintf("%d kept from after the backup", restored.KeptUnsubscribes))
			} else {
				facts.facts("Unsubscribes", []string{"those from after the backup are missing; hand them in again before any push", restored.UnsubscribesLost})
			}
			if restored.HeldRoutes > 0 {
				facts.fact("Held routes", fmt.Sprintf("%d; see \"crowdpick route list\", and resume each", restored.HeldRoutes))
			}
			if restored.HeldHourly {
				facts.fact("Held hourly run", "discard the pending messages that may have gone out since, then \"crowdpick hourly resume\"")
			}
			facts.fact("Moved aside to", restored.Replaced)
			return out.print(restored, line("Restored %s into %s. It knows of no push that was made after that.", backupTitle(restored.Backup), dir), facts)
		},
	}
	configFlag(cmd.Flags(), &path)
	cmd.Flags().BoolVar(&replace, "replace", false, "move aside what the data folder holds")
	cmd.Flags().BoolVar(&out.json, "json", false, "print the result as JSON")
	return cmd
}
