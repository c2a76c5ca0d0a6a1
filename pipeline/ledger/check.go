package ledger

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"crowdpick/internal/disk"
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
	l := blank(stored.Total)
	file, err := os.Open(filepath.Join(dir, journalFile))
	if errors.Is(err, fs.ErrNotExist) {
		return checkJournalKept(dir, stored)
	} else if err != nil {
		return err
	}
	defer file.Close()
	if _, err := replay(file, wholeFile, l.apply); err != nil {
		return err
	}
	return l.checkKnows(dir, stored)
}

const remedyDamaged = "put it back from a backup, or end the push, which counts everyone as unknown"

// checkJournalKept refuses a missing journal, unless the push has not begun. A journal is older than its copy of the package.
func checkJournalKept(dir string, stored model.PushCounts) error {
	_, copyErr := os.Stat(filepath.Join(dir, recordsFile))
	path := filepath.Join(dir, journalFile)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && (copyErr == nil || blank(stored.Total).checkKnows(dir, stored) != nil) {
		return model.Lasting(codeDamaged, fmt.Errorf("%s is missing, so who was reached cannot be told; %s", path, remedyDamaged))
	}
	return nil
}

func (l *Ledger) checkKnows(dir string, stored model.PushCounts) error {
	own, unsent := l.counts(), int64(l.in[fresh].GetCardinality())
	if !own.Balanced() || own.Delivered < stored.Delivered || own.Skipped < stored.Skipped || own.Delivered+own.Rejected < stored.Delivered+stored.Rejected ||
		unsent > stored.Pending-stored.Awaiting {
		return model.Lasting(codeDamaged, fmt.Errorf("%s has lost entries: it gives %s, and the store %s; %s", filepath.Join(dir, journalFile), own, stored, remedyDamaged))
	}
	return nil
}

// Abandon replaces a damaged journal, which it keeps beside it, by one in which anybody may have been reached.
func Abandon(dir string, total int64, now func() time.Time) error {
	path, l := filepath.Join(dir, journalFile), blank(total)
	file, err := os.OpenFile(path+disk.PartSuffix, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return diskFailure(err)
	}
	l.now, l.journal.file = now, file
	defer l.Close()
	if err := errors.Join(l.MayHaveSent("the push's journal was lost"), l.Sync()); err != nil {
		return err
	}
	if err := os.Rename(path, path+".damaged"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return diskFailure(err)
	}
	return diskFailure(disk.PutInPlace(file.Name(), path))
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
