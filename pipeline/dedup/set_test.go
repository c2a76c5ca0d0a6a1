package dedup

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

func TestSetAgreesWithAMap(t *testing.T) {
	// The smallest budget holds about 2,000 values, so it spills and merges dozens of times.
	for budgetBytes, spills := range map[int]bool{0: true, 300_000: true, 64 << 20: false} {
		t.Run(strconv.Itoa(budgetBytes), func(t *testing.T) {
			dir, random := t.TempDir(), rand.New(rand.NewPCG(7, uint64(budgetBytes)))
			budget := NewBudget(dir, budgetBytes)
			set, seen := budget.LastSet(), map[string]bool{}
			for range 100_000 {
				added, asked := strconv.Itoa(random.IntN(80_000)), strconv.Itoa(random.IntN(80_000))
				if isNew, err := set.Add([]byte(added)); err != nil || isNew == seen[added] {
					t.Fatalf("Add(%s) = %t, %v", added, isNew, err)
				}
				seen[added] = true
				if has, err := set.Has([]byte(asked)); err != nil || has != seen[asked] {
					t.Fatalf("Has(%s) = %t, %v", asked, has, err)
				}
			}
			if set.Len() != int64(len(seen)) || set.memory.bytes() > max(budgetBytes, minSetBytes) {
				t.Errorf("%d values in %d bytes; want %d within the budget", set.Len(), set.memory.bytes(), len(seen))
			}
			if files := countFiles(t, dir); (files > 0) != spills || files > 8 {
				t.Errorf("%d files on disk", files)
			}
			if err := budget.Close(); err != nil || countFiles(t, dir) > 0 {
				t.Errorf("Close: %v, with %d files left", err, countFiles(t, dir))
			}
		})
	}
}

func countFiles(t *testing.T, dir string) int {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	return len(entries)
}

func TestFailedSpillIsAnError(t *testing.T) {
	set := NewBudget(filepath.Join(t.TempDir(), "missing"), 0).LastSet()
	for i := range 10_000 {
		if _, err := set.Add([]byte(strconv.Itoa(i))); err != nil {
			return
		}
	}
	t.Error("more was added than fits in memory, with nowhere to spill")
}

// BenchmarkMillionPhones adds a million phones, of which a tenth are duplicates.
func BenchmarkMillionPhones(b *testing.B) {
	eachPhone := func(add func([]byte)) {
		var phone []byte
		for i := range int64(1_000_000) {
			phone = strconv.AppendInt(phone[:0], 13_000_000_000+i%900_000, 10)
			add(phone)
		}
	}
	b.Run("map", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			seen := map[string]struct{}{}
			eachPhone(func(phone []byte) { seen[string(phone)] = struct{}{} })
		}
	})
	for _, mib := range []int{256, 4} {
		b.Run("set in "+strconv.Itoa(mib)+" MiB", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				set := NewBudget(b.TempDir(), mib<<20).LastSet()
				eachPhone(func(phone []byte) {
					if _, err := set.Add(phone); err != nil {
						b.Fatal(err)
					}
				})
				_ = set.Close()
			}
		})
	}
}
