package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"crowdpick/internal/disk"
)

// swapMark is in a data folder while a restore moves its parts, and keeps servers out.
const swapMark = "restore.unfinished"

// Swapping reports whether a restore has begun to move a folder's parts, and not finished.
func Swapping(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, swapMark))
	return err == nil
}

// Lock keeps servers off a folder, whatever state its store is in, until unlock is called.
func Lock(dir string) (unlock func(), _ error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, fileName)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	// This is the lock that bbolt takes.
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) || !stillAt(file, path) {
		return nil, errors.Join(inUse(dir), file.Close())
	} else if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() {
		if info, err := file.Stat(); err == nil && info.Size() == 0 && stillAt(file, path) {
			_ = os.Remove(path) // It was made only to be locked.
		}
		_ = file.Close()
	}, nil
}

// Swap replaces the named parts of a locked folder by those of from, and moves the old ones to aside,
// unless that is "". Whenever it stops, the folder is the old one, the new one, or refused as unfinished.
func Swap(dir string, names []string, from, aside string) error {
	mark := filepath.Join(dir, swapMark)
	if err := errors.Join(os.WriteFile(mark, nil, 0o600), disk.Sync(dir)); err != nil {
		return err
	}
	for _, name := range names {
		path := filepath.Join(dir, name)
		var err error
		if aside == "" {
			err = os.RemoveAll(path)
		} else {
			err = moveIfThere(path, filepath.Join(aside, name))
		}
		if err == nil {
			err = moveIfThere(filepath.Join(from, name), path)
		}
		if err != nil {
			return fmt.Errorf("%w; no server starts on the folder until a restore has finished, so mend that and run it again", err)
		}
	}
	if err := disk.Sync(dir); err != nil {
		return err
	}
	return errors.Join(os.Remove(mark), disk.Sync(dir))
}

func moveIfThere(from, to string) error {
	if _, err := os.Lstat(from); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return os.Rename(from, to)
}
