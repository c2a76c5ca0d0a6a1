package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"crowdpick/internal/model"
)

func refusedAs(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %q", err, words)
	}
}

func TestMigrationsRunInOrderAllOrNoneAfterACopy(t *testing.T) {
	r := newRig(t)
	code, known := r.generate("old", 5), migrations
	from := Format()
	check(t, r.Close())
	defer func() { migrations = known }()
	adding := func(letter string) migration {
		return migration{"add " + letter, func(tx *txn) error {
			_, err := tx.changePackage(must(tx.packageByCode(code))(t), func(pkg *model.Package) error { pkg.Remark += letter; return nil })
			return err
		}}
	}
	migrations = slices.Concat(known, []migration{adding("a"), {"fail", func(*txn) error { return errors.New("no") }}})
	_, err := Open(r.dir, r.options)
	refusedAs(t, err, fmt.Sprintf("it is still of format %d", from))

	migrations[from] = adding("b")
	r.open(time.Minute)
	r.reopen(time.Minute)
	equal(t, "remark", must(r.Package(code))(t).Remark, "ab")
	check(t, r.Close())

	migrations = known
	_, err = Open(r.dir, r.options)
	refusedAs(t, err, "newer crowdpick")
	path := filepath.Join(r.dir, fileName)
	check(t, os.Rename(fmt.Sprint(path, ".format", from), path))
	r.open(time.Minute)
	equal(t, "remark in the copy", must(r.Package(code))(t).Remark, "")
}

// Opening such a file for writing would write its free list, before any format is read.
func TestNewerFolderWithoutAFreeListIsLeftAsItIs(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, fileName)
	db := must(bolt.Open(path, 0o600, &bolt.Options{NoFreelistSync: true}))(t)
	check(t, db.Update(func(tx *bolt.Tx) error {
		return must(tx.CreateBucket([]byte(bucketMeta)))(t).Put([]byte(metaFormat), []byte("999"))
	}))
	check(t, db.Close())
	before := must(os.ReadFile(path))(t)
	_, err := Open(dir, newRig(t).options)
	refusedAs(t, err, "format 999")
	_, err = Compact(dir)
	refusedAs(t, err, "format 999")
	equal(t, "untouched", bytes.Equal(must(os.ReadFile(path))(t), before), true)
	equal(t, "files", len(must(os.ReadDir(dir))(t)), 1)
}

func TestAListedDatabaseIsCopiedCheckedAndCompacted(t *testing.T) {
	const name = "more.db"
	known := Databases
	Databases = slices.Concat(known, []string{name})
	t.Cleanup(func() { Databases = known })
	r := newRig(t)
	code := r.generate("kept", 5)
	fill := func(value []byte) {
		check(t, r.databases[name].Update(func(tx *bolt.Tx) error {
			return must(tx.CreateBucketIfNotExists([]byte("b")))(t).Put([]byte("k"), value)
		}))
	}
	fill(make([]byte, 1<<20))
	fill([]byte("small"))
	_, err := Compact(r.dir)
	equal(t, "while open", errors.Is(err, ErrInUse), true)
	check(t, r.Close())
	for _, size := range must(Compact(r.dir))(t) {
		equal(t, size.File+" has shrunk", size.After < 1<<20 && size.Before > 1<<20, size.File == name || size.File == fileName || size.File == messagesFile || size.File == sendsFile || size.File == eventsFile)
	}
	r.open(time.Minute)
	equal(t, "the next serial", serialOf(r.generate("next", 5)), serialOf(code)+1)

	dir := t.TempDir()
	must(r.Snapshot(dir))(t)
	copied := must(OpenStopped(dir))(t)
	check(t, copied.CheckPages())
	check(t, copied.databases[name].View(func(tx *bolt.Tx) error {
		equal(t, "value", string(tx.Bucket([]byte("b")).Get([]byte("k"))), "small")
		return nil
	}))
	check(t, copied.Close())
	path := filepath.Join(dir, name)
	content := must(os.ReadFile(path))(t)
	clear(content[2*os.Getpagesize():])
	check(t, os.WriteFile(path, content, 0o600))
	damaged := must(OpenStopped(dir))(t)
	defer damaged.Close()
	refusedAs(t, damaged.CheckPages(), name+": its pages are damaged")
}

func TestAnUnfinishedSwapKeepsServersOut(t *testing.T) {
	r, from := newRig(t), t.TempDir()
	must(r.Snapshot(from))(t)
	check(t, r.Close())
	refusedAs(t, Swap(r.dir, Databases, from, filepath.Join(from, "missing")), "run it again")
	_, err := Open(r.dir, r.options)
	refusedAs(t, err, "has not finished")
	check(t, Swap(r.dir, Databases, from, ""))
	r.open(time.Minute)
}
