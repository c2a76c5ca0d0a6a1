package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"crowdpick/internal/disk"
)

// Databases names the bbolt files at the top of the data folder, the store first. One that is listed
// here is opened and closed with the store, as Store.databases[name], and is backed up, checked and compacted.
var Databases = []string{fileName, listsFile, sendsFile, messagesFile, eventsFile}

// ErrInUse is matched by the refusal of a data folder that another process has locked.
var ErrInUse = errors.New("in use by another crowdpick")

func inUse(dir string) error {
	return fmt.Errorf("the data folder %s is %w; stop that server, or give this one its own server.data_dir", dir, ErrInUse)
}

// databases holds open bbolt files by name.
type databases map[string]*bolt.DB

func (d databases) close() (err error) {
	for _, db := range d {
		err = errors.Join(err, db.Close())
	}
	return err
}

// openDatabases opens a folder for writing. It first looks without writing, so that one of a newer format stays as it is.
func openDatabases(dir string) (databases, error) {
	if stopped, err := openStopped(dir, lockWait); err == nil {
		_ = stopped.Close() // Nothing was written.
	} else if !errors.Is(err, errNoStore) {
		return nil, err
	} else if at := slices.IndexFunc(Databases[1:], func(name string) bool { return holdsData(dir, name) }); at >= 0 {
		return nil, fmt.Errorf("the data folder %s has %s and no %s; restore a backup with --replace or, to begin anew, move the folder away", dir, Databases[1+at], fileName)
	}
	opened, err := openEach(dir, bolt.Options{Timeout: lockWait, InitialMmapSize: initialMapSize, FreelistType: bolt.FreelistMapType})
	if err != nil {
		return nil, err
	}
	if err := keepBeforeMigrating(opened[fileName]); err != nil {
		return nil, errors.Join(fmt.Errorf("data folder %s: %w", dir, err), opened.close())
	}
	return opened, nil
}

func openEach(dir string, options bolt.Options) (databases, error) {
	opened := databases{}
	for _, name := range Databases {
		if options.ReadOnly && name != fileName && !holdsData(dir, name) {
			continue // The version that wrote the folder may have had no such file yet.
		}
		db, err := openDatabase(filepath.Join(dir, name), options)
		if err != nil {
			return nil, errors.Join(err, opened.close())
		}
		opened[name] = db
	}
	return opened, nil
}

func holdsData(dir, name string) bool {
	info, err := os.Stat(filepath.Join(dir, name))
	return !errors.Is(err, fs.ErrNotExist) && (err != nil || info.Size() > 0)
}

// checkNoneLost refuses a folder without one of the databases that its store was last opened with.
// Going on would, for one, forget who has unsubscribed.
func checkNoneLost(dir string, db *bolt.DB) error {
	return db.View(func(tx *bolt.Tx) error {
		meta := tx.Bucket([]byte(bucketMeta))
		if meta == nil {
			return nil
		}
		for name := range strings.FieldsSeq(string(meta.Get([]byte(metaDatabases)))) {
			if _, err := os.Stat(filepath.Join(dir, name)); errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s is missing; put it back or restore a backup. To go on without all that it held, leave an empty file in its place", name)
			}
		}
		return nil
	})
}

func openDatabase(path string, options bolt.Options) (db *bolt.DB, err error) {
	var file *os.File
	options.OpenFile = func(name string, flag int, mode os.FileMode) (*os.File, error) {
		opened, err := os.OpenFile(name, flag, mode)
		if name == path {
			file = opened
		}
		return opened, err
	}
	err = surviving(func() (err error) {
		if db, err = bolt.Open(path, 0o600, &options); err != nil && file != nil {
			return fmt.Errorf("%w; if the disk is sound, restore a backup", err)
		}
		return err
	})
	switch _, ofTheDisk := errors.AsType[*fs.PathError](err); {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, inUse(filepath.Dir(path))
	case ofTheDisk:
		return nil, fmt.Errorf("cannot open the store: %w", err)
	case err != nil:
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	case !stillAt(file, path):
		// A compact or restore has replaced the file while this waited for its lock.
		return nil, errors.Join(inUse(filepath.Dir(path)), db.Close())
	}
	return db, nil
}

func stillAt(file *os.File, path string) bool {
	held, heldErr := file.Stat()
	named, namedErr := os.Stat(path)
	return heldErr == nil && namedErr == nil && os.SameFile(held, named)
}

// surviving runs a read of pages that may be damaged, at which bbolt panics or leaves its mapping.
func surviving(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its pages are damaged (%v); restore a backup", cause)
		}
	}()
	return read()
}

// Snapshot copies each database, as of one moment, into a local folder, and gives their format.
// The store comes first, so the others know all that it refers to.
func (s *Store) Snapshot(dir string) (format int, err error) {
	return Format(), s.databases.copyTo(dir)
}

func (d databases) copyTo(dir string) error {
	for _, name := range Databases {
		if db := d[name]; db != nil {
			if err := copyDatabase(db, filepath.Join(dir, name)); err != nil {
				return fmt.Errorf("cannot copy %s: %w", name, err)
			}
		}
	}
	return nil
}

// copyDatabase makes a copy appear whole or not at all.
func copyDatabase(db *bolt.DB, path string) error {
	part := path + disk.PartSuffix
	defer os.Remove(part)
	if err := db.View(func(tx *bolt.Tx) error { return tx.CopyFile(part, 0o600) }); err != nil {
		return err
	}
	return disk.PutInPlace(part, path)
}

func createBuckets(tx *bolt.Tx, names ...bucket) error {
	for _, name := range names {
		if _, err := tx.CreateBucketIfNotExists([]byte(name)); err != nil {
			return err
		}
	}
	return nil
}
