package profile

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
)

var shanghai = time.FixedZone("Shanghai", 8*3600)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %.500s, want %.500s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

type rig struct {
	*Profiles
	t     testing.TB
	clock *clock.Fake
	dir   string
}

func newRig(t testing.TB) *rig {
	r := &rig{t: t, clock: clock.NewFake(time.Date(2030, 3, 1, 9, 0, 0, 0, time.UTC)), dir: filepath.Join(t.TempDir(), Folder)}
	r.Profiles = must(r.reopen())(t)
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func (r *rig) reopen() (*Profiles, error) {
	return Open(Options{Dir: r.dir, Clock: r.clock, Zone: shanghai})
}

// restart is a kill: what has not been written is not.
func (r *rig) restart() {
	r.t.Helper()
	_ = r.log.file.Close()
	r.Profiles = must(r.reopen())(r.t)
}

func (r *rig) send(lines ...string) model.ProfileResult {
	r.t.Helper()
	return must(r.ApplyLines("test", strings.NewReader(strings.Join(lines, "\n"))))(r.t)
}

func (r *rig) tags(user string) string {
	r.t.Helper()
	return encode(must(r.Detail(model.ProfileRef{UserID: user}, true))(r.t).Tags)
}

func TestBadLinesAreNamedAndGoodOnesKept(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	lines := []string{"\ufeff" + `{"userId":7,"tags":{"age":30,"big":9007199254740993,"at":"2030-01-01T00:00:00Z","mobile":"13800138000"}}` + "\r", ""}
	bad := [][2]string{
		{`{"userId":"7","tags":{"age":"thirty","fresh":1}}`, `tag "age" is of type number`},
		{`{"userId":"7","tags":{"at":"soon"}}`, `tag "at" is of type time`},
		{`{"userId":"7"`, "is not one JSON object"},
		{`{"userid":"7"}`, "userId"},
		{`{"tags":{"age":1}}`, "names nobody"},
		{`{"userId":" 7"}`, "space"},
		{`{"userId":1.5}`, "whole number"},
		{`{"userId":"7","tags":{"age":1,"age":2}}`, "twice"},
		{`{"userId":"7","tags":{"a":{"b":1}}}`, "object"},
		{`{"userId":"7","tags":{"a":[[1]]}}`, "items are texts or numbers"},
		{`{"userId":"7","tags":{"did":"x"}}`, "person's id"},
		{`{"userId":"7","tags":{"a(b)":"x"}}`, "no name for a tag"},
		{`{"userId":"7","tags":{"big":92233720368547758070}}`, "beyond 64 bits"},
		{`{"userId":"7","tags":{"mobile":"138****8000"}}`, "masked"},
		{"{\"userId\":\"\xb1\xb1\"}", "UTF-8"},
		{`{"userId":"` + strings.Repeat("7", 257) + `"}`, "limit is 256"},
		{`{"userId":"7","tags":{"` + strings.Repeat("a", 65) + `":1}}`, "over 64"},
		{`{"userId":"7","tags":{"a":"` + strings.Repeat("a", 4097) + `"}}`, "limit is 4096"},
		{`{"userId":"7","tags":{"a":[` + strings.Repeat("1,", 256) + `1]}}`, "limit is 256"},
		{strings.Repeat("x", 3<<20), "over 1 MiB"},
	}
	for _, one := range bad {
		lines = append(lines, one[0])
	}
	result := r.send(append(lines, `{"userId":"7","tags":{"age":30.0,"unknown":null}}`, `{"userId":"7","tags":{"mobile":null}}`)...)
	equal(t, "accepted, changed, rejected", []int64{result.Accepted, result.Changed, result.Rejected}, []int64{3, 2, int64(len(bad))})
	for i, fault := range result.Errors {
		if fault.Line != int64(i+3) || !strings.Contains(fault.Message, bad[i][1]) {
			t.Errorf("line %d: %s; want line %d: %s", fault.Line, fault.Message, i+3, bad[i][1])
		}
	}
	r.restart()
	equal(t, "tags", r.tags("7"), `{"age":30,"at":"2030-01-01T08:00:00+08:00","big":9007199254740993}`)
	equal(t, "tags in the catalogue", len(r.Catalogue().Items), 4)
}

func TestTagsAndDevicesAreLimited(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var lines []string
	for i := range model.MaxProfileTags + 1 {
		lines = append(lines, fmt.Sprintf(`{"userId":"1","did":"d%d","tags":{"t%[1]d":1}}`, i))
	}
	equal(t, "the refused line", r.send(lines...).Errors[0].Line, model.MaxProfileTags+1)
	devices := must(r.Detail(model.ProfileRef{DID: "d900"}, false))(t).DIDs
	equal(t, "devices", []string{fmt.Sprint(len(devices)), devices[0]}, []string{"100", "d900"})
	must(r.Drop("test", "t0"))(t)
	equal(t, "a dropped tag with another type", r.send(`{"userId":"2","tags":{"t0":"text"}}`).Accepted, 1)
	check(t, r.snapshot(context.Background()))
	r.restart()
	equal(t, "holders", must(r.Count(context.Background(), []byte(`{"field":"t0","operator":"notNull"}`)))(t).Count, 1)
}

func TestALifetimeIsRenewedQuietlyAndNeverBringsAValueBack(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const one = `{"userId":"1","tags":{"cart":true}}`
	r.send(one, `{"userId":"2","tags":{"cart":true}}`)
	created := r.clock.Now()
	must(r.Declare("test", model.TagDeclaration{Name: "cart", Lifetime: new("60m")}))(t)
	r.clock.Advance(30 * time.Minute)
	equal(t, "entries for a refresh", r.send(one).Changed, 0)
	r.clock.Advance(30 * time.Minute)
	r.restart()
	equal(t, "catalogue", encode(r.Catalogue().Items), encode([]model.ProfileTag{{
		Name: "cart", Type: model.TagBool, Lifetime: "1h", Origin: "test", People: 1, Coverage: 0.5, CreatedAt: created.In(shanghai), UpdatedAt: created.Add(30 * time.Minute).In(shanghai),
	}}))
	must(r.Declare("test", model.TagDeclaration{Name: "cart", Lifetime: new("")}))(t)
	equal(t, "tags", r.tags("1")+r.tags("2"), `{"cart":true}{}`)
	equal(t, "the last entry", must(r.Changes(2, 10, false))(t)[0].Cause, model.ProfileExpired)
}

func TestAnErasedPersonLeavesTheDiskWithTheFeed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.send(`{"userId":"leaving","did":"gone-phone","tags":{"note":"gone"}}`, `{"userId":"1","tags":{"note":"`+strings.Repeat("stays", 50)+`"}}`)
	check(t, r.snapshot(context.Background()))
	must(r.Erase("test", model.ProfileRef{DID: "gone-phone"}))(t)
	check(t, r.SetCursor("reader", 1))
	onDisk := func() bool {
		for _, path := range must(filepath.Glob(filepath.Join(r.dir, "*")))(t) {
			if content := string(must(os.ReadFile(path))(t)); strings.Contains(content, "leaving") || strings.Contains(content, "gone") {
				return true
			}
		}
		return false
	}
	for _, kept := range []bool{true, true, false} {
		r.clock.Advance(day)
		check(t, r.Tidy(context.Background(), 2*day))
		equal(t, "on disk", onDisk(), kept)
	}
	r.restart()
	r.send(`{"userId":"2"}`)
	cursor, _ := r.Cursor("reader")
	_, err := r.Changes(cursor, 10, false)
	equal(t, "a reader that fell behind", model.CodeOf(err), model.CodeRemoved)
	equal(t, "the oldest entry", must(r.Changes(0, 10, false))(t)[0].Seq, 4)
}

func TestAWriteCutAnywhereLosesOnlyItself(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.send(`{"userId":"1","tags":{"a":1}}`)
	path, acknowledged := r.log.last().path(r.dir), int(r.log.last().size)
	r.send(`{"userId":"1","tags":{"a":2,"b":2}}`)
	whole := must(os.ReadFile(path))(t)
	for size := acknowledged; size < len(whole); size += 7 {
		check(t, os.WriteFile(path, whole[:size], 0o600))
		r.restart()
		r.send(`{"userId":"1","tags":{"c":3}}`)
		r.restart()
		equal(t, "tags", r.tags("1"), `{"a":1,"c":3}`)
	}
}

func TestLostAndDamagedFilesAreRefused(t *testing.T) {
	t.Parallel()
	flip := func(at int) func(string) error {
		return func(path string) error {
			content := must(os.ReadFile(path))(t)
			content[at] ^= 0x40
			return os.WriteFile(path, content, 0o600)
		}
	}
	for _, harm := range []func(string) error{os.Remove, flip(2), flip(20)} {
		for _, pattern := range []string{snapshotName, "*.log"} {
			r := newRig(t)
			r.send(`{"userId":"1","tags":{"a":1}}`)
			r.clock.Advance(day)
			check(t, r.Tidy(context.Background(), 0))
			r.send(`{"userId":"2","tags":{"a":1}}`)
			check(t, Verify(r.dir, true))
			check(t, harm(must(filepath.Glob(filepath.Join(r.dir, pattern)))(t)[0]))
			if _, err := r.reopen(); err == nil || Verify(r.dir, true) == nil {
				t.Errorf("harm to %s went unnoticed", pattern)
			}
		}
	}
}

func TestNothingIsAcknowledgedWhileTheLogCannotBeWritten(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.send(`{"userId":"1","tags":{"a":1}}`)
	working := r.log.file
	r.log.file = must(os.Open(working.Name()))(t)
	defer r.log.file.Close()
	for range 2 {
		if _, err := r.ApplyLines("test", strings.NewReader(`{"userId":"1","tags":{"a":2}}`)); err == nil {
			t.Fatal("acknowledged")
		}
	}
	r.log.file = working
	r.send(`{"userId":"1","tags":{"a":2}}`)
	r.restart()
	equal(t, "tags", r.tags("1"), `{"a":2}`)
}

func TestSnapshotsAndCountsBesideUpdatesSeeWholeLines(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.send(`{"userId":"0","tags":{"a":0,"b":"0"}}`)
	const torn = `{"logic":"and","conditions":[{"field":"a","operator":"eq","value":1},{"field":"b","operator":"neq","value":"1"}]}`
	var writers sync.WaitGroup
	for writer := range 3 {
		writers.Go(func() {
			for i := range 100 {
				if _, err := r.ApplyLines("test", strings.NewReader(fmt.Sprintf(`{"userId":"%d","tags":{"a":%d,"b":"%[2]d"}}`, writer*10+i%10, i%3))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	early := r.Freeze()
	before := encode(early.Profile(0, true))
	for range 20 {
		check(t, r.snapshot(context.Background()))
		equal(t, "half-made changes", must(r.Count(context.Background(), []byte(torn)))(t).Count, 0)
	}
	writers.Wait()
	r.send(`{"userId":"0","tags":{"a":9,"b":null}}`)
	nine, _, _ := query.Condition(early.Table(), []byte(`{"field":"a","operator":"eq","value":9}`), r.clock.Now())
	equal(t, "a frozen view's people", must(early.selectUntil(context.Background(), early.compile(nine)))(t).GetCardinality(), 0)
	equal(t, "a frozen view", encode(early.Profile(0, true)), before)
	r.restart()
	equal(t, "people", r.Catalogue().People, 30)
	equal(t, "the last line", r.tags("29"), `{"a":0,"b":"0"}`)
}

// FuzzLines holds that both readers of a line agree, and that what detail gives can be sent back unchanged.
func FuzzLines(f *testing.F) {
	f.Add(`{"userId":7,"did":"d","tags":{"a":1e3,"b":["x\"",2],"c":"2030-01-01T00:00:00.5Z","d":true,"e":null,"f":-0.1}}`)
	f.Add("{\"did\":\"d\",\"tags\":{\"a\":\"\\ud800\"}}\n{\"userId\":\"u\",\"did\":\"d\"}\n[")
	f.Add(`{ "tags" : { "a\u0062" : [ "}" , "\\" ] , "c":"a:b,"} , "did" : "d" }`)
	f.Fuzz(func(t *testing.T, text string) {
		if line := []byte(strings.TrimSpace(text)); json.Valid(line) && utf8.Valid(line) && line[0] == '{' {
			decoded, err := decodeLine(line)
			if split, ok := splitLine(line); ok && err == nil {
				equal(t, "the quick reading", fmt.Sprint(split), fmt.Sprint(decoded))
			}
		}
		r := newRig(t)
		r.send(`{"userId":"first"}`, text)
		v := r.Freeze()
		r.restart()
		eachIn(v.Everyone(), func(who Ordinal) {
			profile := v.Profile(who, true)
			line := map[string]any{"userId": profile.UserID, "tags": profile.Tags}
			if profile.UserID == "" {
				line["did"] = profile.DIDs[0]
			}
			result := r.send(encode(line))
			equal(t, "rejected and changed on "+encode(line), result.Rejected+result.Changed, 0)
		})
	})
}
