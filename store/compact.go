package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	bolt "go.etcd.io/bbolt"

	"crowdpick/internal/disk"
	"crowdpick/internal/model"
)

// compactStep is how much one transaction of a compaction holds in memory.
const compactStep = 16 << 20

// Compact rewrites each database of a stopped folder without its free pages. Each is replaced whole or not at all.
func Compact(dir string) (sizes []model.Compacted, _ error) {
	stopped, err := OpenStopped(dir)
	if err != nil {
		return nil, err
	}
	_ = stopped.Close() // Only its format was of interest.
	opened, err := openEach(dir, bolt.Options{Timeout: lockWait})
	if err != nil {
		return nil, err
	}
	defer opened.close()
	// The store comes last, since its lock ends with its file.
	for _, name := range slices.Backward(Databases) {
		size, err := compact(opened[name])
		if err != nil {
			return sizes, fmt.Errorf("%s is left as it was: %w", name, err)
		}
		sizes = append(sizes, size)
	}
	return sizes, nil
}

func compact(db *bolt.DB) (size model.Compacted, _ error) {
	if err := checkPages(db); err != nil {
		return size, fmt.Errorf("%w; restore a backup", err)
	}
	part := db.Path() + disk.PartSuffix
	_ = os.Remove(part) // A compaction that was killed leaves it.
	defer os.Remove(part)
	fresh, err := bolt.Open(part, 0o600, &bolt.Options{NoSync: true, NoGrowSync: true})
	if err != nil {
		return size, err
	}
	if err := errors.Join(bolt.Compact(fresh, db, compactStep), checkPages(fresh), fresh.Close()); err != nil {
		return size, err
	}
	before, beforeErr := os.Stat(db.Path())
	after, afterErr := os.Stat(part)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return size, err
	}
	// Run by root, it must not take the file from the server's user.
	if owner, known := before.Sys().(*syscall.Stat_t); known && int(owner.Uid) != os.Getuid() {
		if err := os.Chown(part, int(owner.Uid), int(owner.Gid)); err != nil {
			return size, err
		}
	}
	return model.Compacted{File: filepath.Base(db.Path()), Before: before.Size(), After: after.Size()}, disk.PutInPlace(part, db.Path())
}

// CheckPages is bbolt's own check of every database.
func (s *Stopped) CheckPages() (err error) {
	for _, name := range Databases {
		if db := s.databases[name]; db != nil {
			if fault := checkPages(db); fault != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", name, fault))
			}
		}
	}
	return err
}

// checkPages must not run beside a write.
func checkPages(db *bolt.DB) error {
	return db.View(func(tx *bolt.Tx) (first error) {
		if info, err := os.Stat(db.Path()); err != nil {
			return err
		} else if info.Size() < tx.Size() {
			return fmt.Errorf("it is cut short, at %d of %d bytes", info.Size(), tx.Size())
		}
		faults := 0
		for fault := range tx.Check() {
			if faults++; faults == 1 {
				first = fault
			}
		}
		if faults == 0 {
			return nil
		}
		return fmt.Errorf("its pages are damaged in %d places, first: %w", faults, first)
	})
}
