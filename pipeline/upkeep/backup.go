package upkeep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"crowdpick/internal/disk"
	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
)

// Backup writes an archive of the data folder to what begin gives. All is pinned on the local disk
// first, so a slow reader holds nothing up.
func (k *Keeper) Backup(ctx context.Context, begin func() (io.Writer, error)) error {
	return k.withWorkDir(func(dir string) error {
		backup, err := k.pin(ctx, dir)
		if err != nil {
			return files.LocalFailure("backup", err)
		}
		// Restore would refuse it, and that must not be the first that anybody hears of it.
		if err := checkPages(dir); err != nil {
			return fmt.Errorf("the store is not fit for a backup: %w; keep the earlier backups, and run \"crowdpick check\"", err)
		}
		to, err := begin()
		if err != nil {
			return err
		}
		return pack(ctx, to, dir, backup)
	})
}

// pin takes the files after the store. So every file that the store refers to is there, and a
// journal knows at least what the store does, as after a crash.
func (k *Keeper) pin(ctx context.Context, dir string) (backup model.Backup, err error) {
	k.removing.Lock()
	defer k.removing.Unlock()
	backup.TakenAt = k.Clock.Now()
	if zone := k.Config.Get().Server.Timezone.Location; zone != nil {
		backup.TakenAt = backup.TakenAt.In(zone)
	}
	backup.Format, err = k.Snapshots.Snapshot(dir)
	for i := 0; i < len(folders) && err == nil; i++ {
		err = pinTree(ctx, filepath.Join(k.Config.Get().Server.DataDir, folders[i]), filepath.Join(dir, folders[i]))
	}
	return backup, err
}

// pinTree passes over what vanishes meanwhile, which only work in progress does.
func pinTree(ctx context.Context, from, to string) error {
	// Unlike filepath.WalkDir, this follows a root that is a link to another disk.
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
		case entry.IsDir():
			err = os.Mkdir(filepath.Join(to, name), 0o700)
		case !entry.Type().IsRegular():
			err = errors.New(filepath.Join(from, name) + " is a link or device, which a backup cannot hold")
		case !strings.HasSuffix(name, disk.PartSuffix):
			err = pinFile(filepath.Join(from, name), filepath.Join(to, name))
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

// pinFile copies only what it cannot link, as from another disk.
func pinFile(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	return copyFile(from, to)
}

func copyFile(from, to string) error {
	content, err := os.Open(from)
	if err != nil {
		return err
	}
	defer content.Close()
	return writeFile(to, content)
}

func writeFile(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
