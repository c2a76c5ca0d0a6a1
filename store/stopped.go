package store

import (
	"errors"
	"fmt"
	"time"

	bolt "go.etcd.io/bbolt"
)

var errNoStore = errors.New("holds no store")

// Stopped is the databases of a folder that no server runs on. None can start until it is closed.
type Stopped struct {
	databases databases
	format    int
}

// OpenStopped opens a data folder without changing it. It matches ErrInUse at once if a server runs on it.
func OpenStopped(dir string) (*Stopped, error) { return openStopped(dir, time.Nanosecond) }

func openStopped(dir string, wait time.Duration) (*Stopped, error) {
	if Swapping(dir) {
		return nil, fmt.Errorf("a restore into the data folder %s has not finished; wait for it, or run \"crowdpick restore\" again", dir)
	}
	if !holdsData(dir, fileName) {
		return nil, fmt.Errorf("the data folder %s %w; check server.data_dir, or name a running server with --server", dir, errNoStore)
	}
	opened, err := openEach(dir, bolt.Options{Timeout: wait, ReadOnly: true})
	if err != nil {
		return nil, err
	}
	stopped := &Stopped{databases: opened}
	err = surviving(func() (err error) {
		if stopped.format, err = formatOf(opened[fileName]); err != nil {
			return err
		}
		return checkNoneLost(dir, opened[fileName])
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("data folder %s: %w", dir, err), opened.close())
	}
	return stopped, nil
}

// Close releases the folder.
func (s *Stopped) Close() error { return s.databases.close() }

// Snapshot is Store.Snapshot.
func (s *Stopped) Snapshot(dir string) (format int, err error) {
	return s.format, s.databases.copyTo(dir)
}
