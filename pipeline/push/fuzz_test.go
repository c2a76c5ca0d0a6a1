package push

import (
	"strings"
	"testing"
)

// A late result counts only for the person of this push whom its id names.
func FuzzDeliveryID(f *testing.F) {
	const own ids = "7-k3v9qa-"
	for _, seed := range []string{"7-k3v9qa-1041", "7-k3v9qa-b2", "17-k3v9qa-1", "1041", "7-k3v9qa-+1", "7-k3v9qa-4294967297"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, id string) {
		number := own.number(id, "")
		if number == 0 {
			return
		}
		digits, ours := strings.CutPrefix(id, string(own))
		if written := string(own.appendDelivery(nil, uint32(number-1))); !ours || written != string(own)+strings.TrimLeft(digits, "0") {
			t.Fatalf("%q is taken for %q", id, written)
		}
	})
}
