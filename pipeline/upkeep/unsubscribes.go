package upkeep

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"crowdpick/internal/clock"
	"crowdpick/store"
)

// keepUnsubscribes gives a staged backup the unsubscribes of the folder that it replaces, and counts those that it lacked.
// It reads a copy, since that folder is locked, may be damaged, and is to be set aside as it is.
func keepUnsubscribes(dir, staging string, now clock.Clock) (int64, error) {
	copied, err := os.MkdirTemp(staging, "former-*")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(copied)
	for _, name := range store.Databases {
		if store.HoldsUnsubscribes(name) {
			err = copyFile(filepath.Join(dir, name), filepath.Join(copied, name))
		} else {
			// An empty file stands in, so that damage to the others loses nobody's wish.
			err = os.WriteFile(filepath.Join(copied, name), nil, 0o600)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
	}
	if err := checkPages(copied); err != nil {
		return 0, errors.New(strings.ReplaceAll(err.Error(), copied, dir))
	}
	former, err := openCopy(copied, now)
	if err != nil {
		return 0, err
	}
	defer former.Close()
	records, err := openCopy(staging, now)
	if err != nil {
		return 0, err
	}
	defer records.Close()
	return records.AdoptUnsubscribes(former)
}
