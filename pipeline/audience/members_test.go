package audience

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/profile"
)

func TestMembersAgreeWithAMapAfterTheirFile(t *testing.T) {
	t.Parallel()
	dice := rand.New(rand.NewPCG(1, 1))
	for _, size := range []int{0, 1, 2, 30, 20_000} {
		id := func() string {
			return fmt.Sprint([]string{"", "", "0", "u", "429496", "-"}[dice.IntN(6)], "", dice.IntN(size+3))
		}
		built, want := newMembers(), map[string]bool{}
		for range size {
			one := id()
			built.add(one)
			want[one] = true
		}
		built.seal()
		var file bytes.Buffer
		if err := built.encode(&file); err != nil {
			t.Fatal(err)
		}
		read, err := decodeMembers(file.Bytes())
		if err != nil || read.size() != int64(len(want)) {
			t.Fatalf("%d ids: read %v, %v", len(want), read, err)
		}
		for range 100 + 5*size {
			if one := id(); read.has(newProbe(one)) != want[one] {
				t.Fatalf("among %d ids, %q is not %v", size, one, want[one])
			}
		}
	}
}

func FuzzDecodeMembers(f *testing.F) {
	m := newMembers()
	m.add("7")
	m.add("seven")
	var file bytes.Buffer
	_ = m.encode(&file)
	f.Add(file.Bytes())
	f.Fuzz(func(_ *testing.T, data []byte) {
		if m, err := decodeMembers(data); err == nil {
			m.has(newProbe("7"))
			m.has(newProbe("seven"))
		}
	})
}

func TestRangesCoverAnyValuesWithinTheLimit(t *testing.T) {
	t.Parallel()
	ends := []float64{-math.MaxFloat64, -1e18, -7.5, -1, 0, 5e-324, 1e-7, 0.3, 1, 99, 1 << 62, 1<<62 + 1024, math.MaxFloat64}
	check := func(ranges []exactBar, least, most float64, limit int) {
		if len(ranges) == 0 || len(ranges) > limit || ranges[0].value > least || ranges[len(ranges)-1].value > most {
			t.Errorf("%v to %v in %d: %v", least, most, limit, ranges)
		}
	}
	for _, limit := range []int{1, 2, 7, 20} {
		for i, least := range ends {
			for _, most := range ends[i:] {
				check(numberRanges(least, most, least == math.Trunc(least) && most == math.Trunc(most), limit), least, most, limit)
			}
		}
		first := time.Date(1969, 12, 31, 23, 30, 0, 0, time.UTC)
		for hours := 1; hours < 2_000_000; hours *= 3 {
			least, most := float64(first.UnixMicro()), float64(first.Add(time.Duration(hours)*time.Hour).UnixMicro())
			check(timeRanges(least, most, time.FixedZone("", 19800), limit), least, most, limit)
		}
	}
}

func TestTheCommonValueIsFoundAmongTooManyToCount(t *testing.T) {
	t.Parallel()
	profiles, err := profile.Open(profile.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer profiles.Close()
	const rare, common = maxTerms + 100, 5
	updates := make([]profile.Update, rare+common)
	for n := range updates {
		name := fmt.Append(nil, "n", min(n, rare))
		updates[n] = profile.Update{UserID: fmt.Append(nil, n), Tags: []profile.Field{{Name: "name", Type: model.TagText, Text: name}}}
	}
	if _, err := profiles.Apply("test", updates); err != nil {
		t.Fatal(err)
	}
	a := &Audiences{Parts: Parts{Profiles: profiles}, charting: make(chan struct{}, 1)}
	chart, err := a.Breakdown(t.Context(), model.Caller{}, model.BreakdownRequest{Tag: "name", Limit: 1})
	want := model.Bar{Value: fmt.Sprint("n", rare), Share: model.Share{Count: common, Everyone: common}}
	if err != nil || len(chart.Items) != 1 || chart.Items[0] != want || chart.Other.Count != rare {
		t.Errorf("got %+v, %v", chart, err)
	}
}
