package upkeep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
	"crowdpick/store"
)

// stagingFolder is within the data folder, which may be a disk of its own or in a folder that is not ours.
const stagingFolder = "restoring"

// Restore puts a backup into a data folder, with all held that may have gone out since. The folder is
// not touched until the whole backup is ready beside it. What it holds is refused or, with replace, moved aside.
func Restore(ctx context.Context, archive io.Reader, dir string, replace bool, now clock.Clock) (restored model.Restored, _ error) {
	unlock, err := store.Lock(dir)
	if errors.Is(err, store.ErrInUse) {
		return restored, fmt.Errorf("a server is running on the data folder %s; stop it first", dir)
	} else if err != nil {
		return restored, err
	}
	defer unlock()
	used := holdsData(dir)
	if used && !replace && !store.Swapping(dir) {
		return restored, fmt.Errorf("the data folder %s already holds data; add --replace to move that aside, or restore into another server.data_dir", dir)
	}
	staging := filepath.Join(dir, stagingFolder)
	if err := errors.Join(os.RemoveAll(staging), os.Mkdir(staging, 0o700)); err != nil {
		return restored, err
	}
	defer os.RemoveAll(staging)
	if restored, err = stage(ctx, archive, staging, now); err != nil {
		return restored, fmt.Errorf("nothing was restored: %w", err)
	}
	if used {
		// A folder that cannot be read is the usual reason to restore, so that stops nothing.
		if restored.KeptUnsubscribes, err = keepUnsubscribes(dir, staging, now); err != nil {
			restored.UnsubscribesLost = err.Error()
		}
		if restored.Replaced, err = os.MkdirTemp(dir, now.Now().Format("replaced-20060102-150405-*")); err != nil {
			return restored, err
		}
	}
	return restored, store.Swap(dir, parts(), staging, restored.Replaced)
}

func holdsData(dir string) bool {
	return slices.ContainsFunc(parts(), func(part string) bool {
		info, err := os.Stat(filepath.Join(dir, part))
		if err != nil || !info.IsDir() {
			return err == nil && info.Size() > 0
		}
		names, err := namesIn(dir, part)
		return err != nil || len(names) > 0
	})
}

func stage(ctx context.Context, archive io.Reader, dir string, now clock.Clock) (restored model.Restored, _ error) {
	backup, err := Unpack(ctx, archive, dir)
	if err != nil {
		return restored, err
	}
	if err := checkPages(dir); err != nil {
		return restored, err
	}
	records, err := openCopy(dir, now)
	if err != nil {
		return restored, err
	}
	defer records.Close()
	if err := removeLaterPushes(dir, records); err != nil {
		return restored, err
	}
	return records.MarkRestored(backup)
}

// removeLaterPushes removes the folders of pushes that were made between a backup's snapshot and its files.
func removeLaterPushes(dir string, records *store.Store) error {
	owners, err := records.Owners()
	if err != nil {
		return err
	}
	names, err := namesIn(dir, pushesFolder)
	for _, name := range names {
		if id, ours := pushOf(name); ours && !owners.Pushes[id] {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, pushesFolder, name)))
		}
	}
	return err
}
