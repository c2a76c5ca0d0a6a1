package unsubscribe

import (
	"bytes"
	"testing"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/rows"
	"crowdpick/store"
)

func FuzzOnlyASealedTokenOpens(f *testing.F) {
	stored, err := store.Open(f.TempDir(), store.Options{Clock: clock.System{}, Location: time.UTC})
	if err != nil {
		f.Fatal(err)
	}
	defer stored.Close()
	links, err := newSealer(stored)
	if err != nil {
		f.Fatal(err)
	}
	f.Add([]byte("promo\x00ann@example.com"), uint(3))
	f.Fuzz(func(t *testing.T, content []byte, at uint) {
		token := links.seal(content)
		if opened, err := links.open(token); err != nil || !bytes.Equal(opened, content) {
			t.Fatalf("%q comes back as %q, %v", content, opened, err)
		}
		if _, err := links.open(token[:at%uint(len(token))]); err == nil {
			t.Errorf("%s opens when it is cut at %d", token, at)
		}
	})
}

// Whatever is accepted must stop a row that holds it, in a column of any kind.
func FuzzAnAcceptedValueStopsItsOwnRow(f *testing.F) {
	for _, value := range []string{"007", "12-345", "+86 138-0000-0001", " Ann@Example.com", "１３８", "Ann <mailto:a@x.com>", "7.0", "138.0000.0001", `""`} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		value, err := cleanValue(value)
		if err != nil {
			t.Skip()
		}
		u := &Unsubscribes{normalizer: dedup.Normalizer{PhonePrefix: "+86"}}
		held := newSet(model.UnsubscribeSource{}, nil)
		held.add(u.speller(), []byte(value), "promo")
		for _, kind := range []model.FieldKind{model.KindPlain, model.KindPhone, model.KindEmail} {
			screen := Screen{from: u, sets: []*set{held}, speller: u.speller(), probes: []probe{{Column: model.Column{Name: "who", Kind: kind}}}}
			if row := (rows.Row{[]byte(value)}); screen.Reason(row, "promo") == "" || screen.Reason(row, "chat") != "" {
				t.Errorf("%q, as a %q, is not stopped for just its type", value, kind)
			}
		}
	})
}
