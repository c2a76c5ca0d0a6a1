package ledger

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"crowdpick/internal/model"
)

const journalFile = "journal"

// Dir is the folder of a push's ledger.
func Dir(dataDir string, id model.PushID) string {
	return filepath.Join(dataDir, "pushes", strconv.FormatInt(int64(id), 10))
}

// CheckJournal holds a journal to the counts that were stored before it is read, and changes nothing.
// It may be ahead of them, since it is written first, but it must never know less.
func CheckJournal(dir string, stored model.PushCounts) error {
	path, l := filepath.Join(dir, journalFile), blank(stored.Total)
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		if _, err := replay(file, wholeFile, l.apply); err != nil {
			return err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	own, unsent := l.counts(), int64(l.in[fresh].GetCardinality())
	if !own.Balanced() || own.Delivered < stored.Delivered || own.Skipped < stored.Skipped || own.Delivered+own.Rejected < stored.Delivered+stored.Rejected ||
		unsent > stored.Pending-stored.Awaiting {
		return fmt.Errorf("%s is missing or has lost entries: it gives %s, and the store %s", path, own, stored)
	}
	return nil
}

// CheckCopy holds a ledger's copy of its package to the number of its people. It gives the path and
// size of the records, or no path if the package has not been copied.
func CheckCopy(dir string, total int64) (path string, size int64, _ error) {
	offsets, err := os.Open(filepath.Join(dir, offsetsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", 0, nil
	} else if err != nil {
		return "", 0, err
	}
	defer offsets.Close()
	path = filepath.Join(dir, recordsFile)
	records, err := os.Stat(path)
	if err != nil {
		return "", 0, err
	}
	var end [offsetBytes + 1]byte
	if read, _ := offsets.ReadAt(end[:], total*offsetBytes); read != offsetBytes || binary.BigEndian.Uint64(end[:]) != uint64(records.Size()) {
		return "", 0, fmt.Errorf("%s does not hold the push's %d people", path, total)
	}
	return path, records.Size(), nil
}
