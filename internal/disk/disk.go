// Package disk makes local files outlast a power cut, and appear whole or not at all.
package disk

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
)

// PartSuffix ends the name of a file that is still being written. Backups pass over such files.
const PartSuffix = ".part"

// Sync makes a file, or the names in a folder, durable.
func Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(file.Sync(), file.Close())
}

// PutInPlace gives a finished file its name. It syncs first, so that the name never stands for half a file.
func PutInPlace(part, path string) error {
	if err := Sync(part); err != nil {
		return err
	}
	if err := os.Rename(part, path); err != nil {
		return err
	}
	return Sync(filepath.Dir(path))
}

// WriteWhole makes a private file of what write writes. Its folder may be new.
func WriteWhole(path string, write func(io.Writer) error) error {
	dir, part := filepath.Dir(path), path+PartSuffix
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(part, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(part)
	if err := cmp.Or(write(file), file.Close()); err != nil {
		return err
	}
	return cmp.Or(PutInPlace(part, path), Sync(filepath.Dir(dir)))
}
