// Package upkeep looks after the data folder over the years: backup, restore, check and retention.
package upkeep

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/pipeline/audience"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/profile"
	"crowdpick/store"
)

const (
	pushesFolder = "pushes"
	dropsFolder  = "drops"
	filesFolder  = "files"
)

// folders names the data folder's own folders that a backup holds and a restore replaces. A file in
// one must be renamed into place or only appended to, or end in .part. For bbolt files see store.Databases.
var folders = []string{pushesFolder, dropsFolder, filesFolder, profile.Folder, audience.Folder}

// parts lists all that a backup holds, the store last, since its lock ends when it is moved.
func parts() []string { return slices.Concat(folders, store.Databases[1:], store.Databases[:1]) }

// Snapshots copies a data folder's databases: a store.Store, or a store.Stopped.
type Snapshots interface {
	Snapshot(dir string) (format int, err error)
}

// Keeper looks after one data folder. It is safe for concurrent use.
type Keeper struct {
	// Config need only have its data folder for a Backup.
	Config    *config.Live
	Snapshots Snapshots
	Files     files.Store
	Clock     clock.Clock
	// Live is nil if no server runs on the folder.
	Live *store.Store

	// removing is read-locked while files are removed, and locked while a backup pins them.
	removing sync.RWMutex
}

// Removing makes a timer's handler wait while a backup pins the files that its snapshot refers to.
func (k *Keeper) Removing(handle func(context.Context, store.Timer) error) func(context.Context, store.Timer) error {
	return func(ctx context.Context, timer store.Timer) error {
		k.removing.RLock()
		defer k.removing.RUnlock()
		return handle(ctx, timer)
	}
}

// Remove removes a file of the data folder, and waits like Removing.
func (k *Keeper) Remove(path string) error {
	k.removing.RLock()
	defer k.removing.RUnlock()
	return os.Remove(path)
}

// withWorkDir runs work in a folder on the data folder's disk, which a start clears away if it is left.
func (k *Keeper) withWorkDir(work func(dir string) error) error {
	if err := os.MkdirAll(k.Config.Get().Server.WorkDir(), 0o700); err != nil {
		return files.LocalFailure("upkeep", err)
	}
	dir, err := os.MkdirTemp(k.Config.Get().Server.WorkDir(), "upkeep-*")
	if err != nil {
		return files.LocalFailure("upkeep", err)
	}
	defer os.RemoveAll(dir)
	return work(dir)
}

// openCopy opens a store that no server will run on as it is. That migrates it, if it is of an older format.
func openCopy(dir string, now clock.Clock) (*store.Store, error) {
	return store.Open(dir, store.Options{Clock: now, Location: time.Local})
}

// namesIn takes a missing folder for an empty one.
func namesIn(dir ...string) (names []string, _ error) {
	entries, err := os.ReadDir(filepath.Join(dir...))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}
