package ledger

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
)

// After any damage a journal gives a beginning of its entries or an error. Bytes after its end lose nothing.
func FuzzReplay(f *testing.F) {
	f.Add(uint16(1000), []byte("0000"), false)
	f.Add(uint16(70), []byte("\n"), false)
	f.Add(uint16(90), []byte("\x00\x00\x00"), true)
	f.Add(uint16(0), []byte("00000000 \n"), false)
	file, err := os.Create(filepath.Join(f.TempDir(), "journal"))
	if err != nil {
		f.Fatal(err)
	}
	defer file.Close()
	const entries = 4
	f.Fuzz(func(t *testing.T, place uint16, damage []byte, cut bool) {
		written, faults := &journal{file: file}, file.Truncate(0)
		for n := range entries {
			faults = errors.Join(faults, written.append(entry{Sent: n + 1, People: &people{roaring.BitmapOf(uint32(n))}}))
		}
		at := min(int64(place), written.size)
		size := at + int64(len(damage))
		if _, err := file.WriteAt(damage, at); errors.Join(faults, err) != nil {
			t.Fatal(faults, err)
		} else if !cut {
			size = max(size, written.size)
		}
		read := 0
		_, err := replay(file, size, func(next entry) {
			if read++; next.Sent != read || !next.People.Equals(roaring.BitmapOf(uint32(read-1))) {
				t.Fatalf("entry %d is %+v", read, next)
			}
		})
		if err != nil && !IsDamaged(err) || at == written.size && read != entries {
			t.Fatalf("read %d entries, %v", read, err)
		}
	})
}
