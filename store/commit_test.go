package store

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"crowdpick/internal/clock"
)

func TestARefusedStepLeavesNothingInASharedCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, err := Open(t.TempDir(), Options{Clock: clock.System{}, Location: time.UTC, PriorityAging: time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		refusal, commits := errors.New("no"), map[int]bool{}
		key := func(text string) []byte { return []byte(text) }
		steps := []func(*txn) error{
			func(t *txn) error {
				t.put(bucketPaused, key("changed"), key("first"))
				t.put(bucketPaused, key("empty"), nil)
				t.nextNumber(bucketPaused)
				return nil
			},
			func(t *txn) error {
				t.put(bucketPaused, key("changed"), key("second"))
				t.put(bucketPaused, key("added"), key("second"))
				t.remove(bucketPaused, key("empty"))
				t.nextNumber(bucketPaused)
				return refusal
			},
			func(t *txn) error {
				t.put(bucketPaused, key("number"), []byte{'0' + byte(t.nextNumber(bucketPaused))})
				return nil
			},
		}
		s.turn <- struct{}{}
		var writers sync.WaitGroup
		for i, step := range steps {
			writers.Go(func() {
				if err := s.write("", func(t *txn) error { commits[t.tx.ID()] = true; return step(t) }); errors.Is(err, refusal) != (i == 1) {
					t.Errorf("step %d gives %v", i, err)
				}
			})
			synctest.Wait()
		}
		<-s.turn
		writers.Wait()
		stored, _ := view(s, func(t *txn) (text string, _ error) {
			for key, value := range t.ascending(bucketPaused, nil) {
				text += string(key) + "=" + string(value) + " "
			}
			return text, nil
		})
		if stored != "changed=first empty= number=2 " || len(commits) != 1 {
			t.Errorf("%d commits have stored %s", len(commits), stored)
		}
	})
}
