package files

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
)

// WriteWhole makes a local file appear durably, whole or not at all. Its folder may be new.
func WriteWhole(path string, write func(io.Writer) error) error {
	dir, part := filepath.Dir(path), path+".part"
	if err := os.MkdirAll(dir, privateFolder); err != nil {
		return err
	}
	file, err := os.OpenFile(part, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, privateFile)
	if err != nil {
		return err
	}
	if err = cmp.Or(write(file), file.Sync(), file.Close()); err == nil {
		err = os.Rename(part, path)
	}
	if err != nil {
		_ = os.Remove(part)
		return err
	}
	return cmp.Or(SyncDir(dir), SyncDir(filepath.Dir(dir)))
}

// SyncDir makes the names in a local folder durable.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(dir.Sync(), dir.Close())
}
