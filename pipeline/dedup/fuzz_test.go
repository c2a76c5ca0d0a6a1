package dedup

import (
	"strings"
	"testing"

	"crowdpick/internal/model"
)

// Spaces and dashes never make another phone, nor spaces around it another email.
func FuzzNormalizer(f *testing.F) {
	for _, seed := range []string{"13800000001", "8613800000001", "+86 (138) 0000-0001", "008613800000001", "010-1234", "Jane@Example.COM"} {
		f.Add(seed)
	}
	n := Normalizer{PhonePrefix: "+86"}
	f.Fuzz(func(t *testing.T, value string) {
		value = strings.ToValidUTF8(value, "")
		if plain, spaced := n.Text(model.KindPhone, value), n.Text(model.KindPhone, " "+strings.Join(strings.Split(value, ""), "-")); plain != spaced {
			t.Fatalf("the phones %q and %q differ", plain, spaced)
		}
		if email := n.Text(model.KindEmail, value); n.Text(model.KindEmail, " "+email+"\t") != email || n.Text(model.KindPlain, value) != value {
			t.Fatalf("%q has no one spelling", value)
		}
	})
}
