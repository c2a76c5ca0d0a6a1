package policy

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"crowdpick/internal/model"
)

func compileText(text string) (*rules, error) {
	var policy model.Policy
	if err := json.Unmarshal([]byte(text), &policy); err != nil {
		return nil, err
	}
	return compile(policy, time.UTC)
}

func TestAPolicyThatCannotBeFollowedIsRefusedByItsField(t *testing.T) {
	t.Parallel()
	for text, field := range map[string]string{
		`"identity": " "`:                                                      "identity",
		`"timezone": "Mars/Olympus"`:                                           "timezone",
		`"quietPeriod": "two weeks"`:                                           "quietPeriod",
		`"providers": {"a": ["x.com"], "b": ["X.com"]}`:                        "providers.b",
		`"providers": {"a": ["@x.com"]}`:                                       "providers.a",
		`"types": {"UGC": {}, "ugc": {}}`:                                      "types.ugc",
		`"types": {"ugc": {"rank": -1}}`:                                       "types.ugc.rank",
		`"caps": [{"per": "1d"}]`:                                              "caps[0].max",
		`"caps": [{"max": 1}]`:                                                 "caps[0].per",
		`"caps": [{"max": 1, "per": "1d", "domain": "netease"}]`:               "caps[0].domain",
		`"contents": [{"template": "gone"}]`:                                   "contents[0].template",
		`"templates": {"a": {"body": "{{.name"}}`:                              "templates.a",
		`"windows": [{"from": "9:00", "to": "09:00"}]`:                         "windows[0]",
		`"windows": [{"from": "9:00", "to": "25:00"}]`:                         "windows[0].to",
		`"speeds": [{"max": 0, "per": "1s"}]`:                                  "speeds[0].max",
		`"senders": [{"from": "a@x.com\r\nBcc: b@x.com"}]`:                     "senders[0].from",
		`"senders": [{"from": "a@x.com"}, {"from": "b@x.com"}]`:                "senders[1]",
		`"caps": [` + strings.Repeat(`{"max": 1, "per": "1d"},`, 1000) + `{}]`: "caps",
	} {
		_, err := compileText(`{"name": "p", "identity": "id", ` + text + `}`)
		if refusal, ok := errors.AsType[*model.Error](err); !ok || refusal.Field != field {
			t.Errorf("%.80s: got %v, want a refusal of %s", text, err, field)
		}
	}
}

// The zones' clocks change within these days, by an hour and by half of one.
func TestAWindowOpensAtTheFirstMinuteAtWhichItIsOpen(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for name, days := range map[string][]string{"America/New_York": {"2030-03-09", "2030-11-02"}, "Australia/Lord_Howe": {"2030-04-05", "2030-10-04"}} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for i := range 400 {
			from, length := 15*random.IntN(20), 15*(1+random.IntN(95))
			w := window{from: from, to: (from + length) % minutesADay, zone: zone}
			now, _ := time.Parse(time.DateOnly, days[i%2])
			now = now.Add(time.Duration(random.IntN(48*3600)) * time.Second)
			want := now
			for (want.In(zone).Hour()*60+want.In(zone).Minute()-from+minutesADay)%minutesADay >= length {
				want = want.Truncate(time.Minute).Add(time.Minute)
			}
			if got := w.opens(now); !got.Equal(want) {
				t.Fatalf("%+v at %v: got %v, want %v", w, now.In(zone), got, want.In(zone))
			}
		}
	}
}

func TestTheIndexKeepsAllThatIsRecentAsItGrows(t *testing.T) {
	t.Parallel()
	const people, messages = 30_000, 150_000
	x := newIndex()
	defer x.release()
	hash := func(n int) person { return xxh3.Hash128([]byte{byte(n), byte(n >> 8)}) }
	for n := range 2 * messages {
		x.floor = int64(n/2 - 3*people)
		if err := x.put(entry{who: hash(n / 2 % people), row: uint32(n / 2), at: int64(n/2 - n%2)}); err != nil {
			t.Fatal(err)
		}
	}
	for n := range people {
		recent := 0
		for found := range x.of(hash(n)) {
			if found.at != int64(found.row) || int(found.row)%people != n {
				t.Fatalf("person %d has %+v", n, found)
			} else if found.at > x.floor {
				recent++
			}
		}
		if recent != 3 {
			t.Fatalf("person %d has %d recent messages", n, recent)
		}
	}
}

func TestTimesAreReadAsTablesHoldThem(t *testing.T) {
	t.Parallel()
	zone, want := time.FixedZone("", 8*3600), time.Date(2026, 12, 30, 16, 0, 0, 0, time.UTC)
	for _, text := range []string{"2026-12-31 00:00:00", "2026-12-31 00:00:00.000", "2026-12-30T16:00:00Z", " 2026-12-31", "2026/12/31 0:00", "20261231", "1798646400", "1798646400000"} {
		if got, readable := timeIn([]byte(text), zone); !readable || !got.Equal(want) {
			t.Errorf("%q: got %v", text, got)
		}
	}
	for _, text := range []string{"yesterday", "17", "2026-13-01", "12/31/26"} {
		if got, readable := timeIn([]byte(text), zone); readable {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`{"name": "p", "identity": "id", "providers": {"a": ["x.com"]}, "windows": [{"provider": "x.com", "from": "23:00", "to": "24:00"}], "speeds": [{"provider": "a", "max": 1, "per": "1d2h"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		r, err := compileText(text)
		if err != nil {
			return
		}
		now := time.Date(2030, 6, 1, 9, 30, 1, 0, time.UTC)
		for name, cohort := range r.providers {
			if at := cohort.windows.opens(now); at.Before(now) || at.Sub(now) > horizon || len(cohort.meters) < 2 {
				t.Errorf("%s opens at %v, and has %d meters", name, at, len(cohort.meters))
			}
		}
	})
}

func FuzzCells(f *testing.F) {
	for _, cell := range []string{"A@B.com", "a@b@c.com", "2026-12-31 18:00:00", "1798646400", "23"} {
		f.Add([]byte(cell))
	}
	f.Fuzz(func(t *testing.T, cell []byte) {
		if domain := domainOf(cell); strings.ContainsAny(domain, "@ \r\n,") {
			t.Errorf("the domain of %q is %q", cell, domain)
		}
		if hour, readable := hourIn(cell); readable && (hour < noHour || hour > 23) {
			t.Errorf("the hour of %q is %d", cell, hour)
		}
		if at, readable := timeIn(cell, time.UTC); !readable && !at.IsZero() {
			t.Errorf("%q is unreadable, and gives %v", cell, at)
		}
	})
}
