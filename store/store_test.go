package store

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/model"
)

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	dir, options := t.TempDir(), newRig(t).options
	newer := must(Open(dir, options))(t)
	check(t, newer.write(model.BySystem, func(tx *txn) error {
		tx.put(bucketMeta, []byte(metaFormat), []byte(strconv.Itoa(Format()+1)))
		return nil
	}))
	check(t, newer.Close())
	before := must(os.ReadFile(filepath.Join(dir, fileName)))(t)

	if _, err := Open(dir, options); err == nil || !strings.Contains(err.Error(), "newer crowdpick") {
		t.Errorf("got %v", err)
	}
	equal(t, "untouched", bytes.Equal(must(os.ReadFile(filepath.Join(dir, fileName)))(t), before), true)
}

func TestSecondOpenIsRefused(t *testing.T) {
	r := newRig(t)
	if _, err := Open(r.dir, r.options); err == nil || !strings.Contains(err.Error(), r.dir+" is in use") {
		t.Errorf("got %v", err)
	}
}

func TestCheckCatchesDamage(t *testing.T) {
	empty := func(name bucket) func(*txn) { return func(tx *txn) { tx.removeAll(name, tx.ascending(name, nil)) } }
	for says, damage := range map[string]func(*txn){
		"waiting lacks":    empty(bucketWaiting),
		"running lacks":    empty(bucketRunning),
		"timers lacks":     empty(bucketTimers),
		"has no version 1": empty(bucketRuleVersions),
		"names holds":      func(tx *txn) { tx.put(bucketNames, []byte("stray"), numberKey(9)) },
		"is 7":             func(tx *txn) { tx.put(bucketCounters, waitingCounter(people), numberKey(7)) },
		"damaged":          func(tx *txn) { tx.put(bucketPackages, numberKey(1), []byte("{")) },
		"do not add up": func(tx *txn) {
			pkg := must(tx.packageAt(1))(t)
			pkg.Counts.Read++
			tx.put(bucketPackages, numberKey(1), encode(*pkg))
		},
	} {
		r := newRig(t)
		r.generate("running", 5)
		r.generate("waiting", 5)
		r.claim(1)
		check(t, r.Check())
		check(t, r.write(model.BySystem, func(tx *txn) error { damage(tx); return nil }))
		if err := r.Check(); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
		// The rig's own check at the end needs a sound store.
		r.dir = t.TempDir()
		r.reopen(time.Minute)
	}
}

func TestCheckFindsAnUnreadablePolicyOrRoute(t *testing.T) {
	r := newRig(t)
	for _, in := range []bucket{bucketPolicies, bucketRoutes} {
		check(t, r.write(model.BySystem, func(tx *txn) error { tx.put(in, numberKey(0), []byte("{")); return nil }))
		equal(t, string(in)+" is found damaged", r.Check() != nil, true)
		check(t, r.write(model.BySystem, func(tx *txn) error { tx.remove(in, numberKey(0)); return nil }))
	}
}
