package upkeep

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"crowdpick/pipeline/files"
	"crowdpick/pipeline/profile"
)

// TidyProfiles is one pass of the profiles' chores. A backup sees their files before it or after it.
func (k *Keeper) TidyProfiles(ctx context.Context, profiles *profile.Profiles) (time.Time, error) {
	if err := profiles.Sweep(); err != nil {
		return time.Time{}, err
	}
	k.removing.RLock()
	defer k.removing.RUnlock()
	return time.Time{}, profiles.Tidy(ctx, k.Config.Get().Profiles.Keep())
}

func (i *inspection) checkProfiles() error {
	expected, err := i.records.HasProfiles()
	if err != nil {
		return err
	}
	return i.withWorkDir(func(work string) error {
		dir, pinned := filepath.Join(i.Config.Get().Server.DataDir, profile.Folder), filepath.Join(work, profile.Folder)
		i.removing.Lock()
		err := pinTree(i.ctx, dir, pinned)
		i.removing.Unlock()
		if err != nil {
			return files.LocalFailure("check", err)
		}
		if err := profile.Verify(pinned, expected); err != nil {
			i.report.Add("profiles", strings.ReplaceAll(err.Error(), pinned, dir), remedyRestore)
		}
		return nil
	})
}
