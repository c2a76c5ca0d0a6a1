// Package crashtest kills the real binary in the midst of its work, and holds what is left to a model.
package crashtest

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	_ "crowdpick/internal/cli" // So that a change to the binary outdates go test's cached result.
	"crowdpick/internal/failpoint"
	"crowdpick/internal/testenv"
)

var (
	kills = flag.Int("kills", 1, "play rounds until the server has been killed this often")
	seed  = flag.Uint64("seed", 1, "the seed of the first round; each further round takes the next")
)

// atRandom stands among the points for a kill from outside.
const atRandom failpoint.Point = "random"

const (
	randomKills = 6
	// patience only turns a hang into a failure.
	patience = 90 * time.Second
)

func TestMain(m *testing.M) { testenv.Main(m) }

// tally counts what a run has done, by name.
type tally map[string]int

func TestCrashes(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector cannot see into the binary")
	}
	schema := testenv.MySQL(t)
	table := fillTable(t, schema)
	binary := filepath.Join(t.TempDir(), "crowdpick")
	if out, err := exec.Command("go", "build", "-tags", "failpoints", "-ldflags", "-s -w", "-o", binary, "crowdpick").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	done := tally{}
	for seed := *seed; done["kills"] < *kills && !t.Failed(); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			newRound(t, binary, schema, table, rand.New(rand.NewPCG(seed, 0)), done).play()
			t.Log("kills so far:", done["kills"])
		})
	}
	for _, name := range slices.Sorted(maps.Keys(done)) {
		t.Logf("%7d %s", done[name], name)
	}
}

// play kills the server at every point and at random, lets it finish, and judges the outcome.
func (r *round) play() {
	r.start("", 0)
	atRest := r.goroutines()
	r.setUp()
	r.kill()

	left := append(failpoint.Points(), slices.Repeat([]failpoint.Point{atRandom}, randomKills)...)
	r.random.Shuffle(len(left), func(i, j int) { left[i], left[j] = left[j], left[i] })
	for misses := 0; len(left) > 0; {
		if r.live(left[0], misses == 0) {
			left, misses = left[1:], 0
		} else if misses++; misses == 8 {
			r.t.Fatalf("%s was never reached", left[0])
		}
	}

	// Only a server that lives through faults can show that they leak nothing.
	r.start("", 0)
	for _, fault := range r.faults() {
		heal := r.inject(fault)
		fault.provoke()
		r.anyRequest()
		heal()
	}
	r.await("all work to end", r.busy)
	r.pickOverCutConnections()
	r.await("goroutines to end", func() string { return leaked(atRest, r.goroutines()) })
	r.await("the spools to go", func() string { return strays(filepath.Join(r.dataDir, "work"), nil) })
	_, err := r.api.PauseSchedule(r.t.Context(), r.schedule)
	r.check(err)
	r.stop()

	// By then the cleanups that a fault put off, and those of broken uploads, are due.
	r.shift += 48 * time.Hour
	r.start("", 0)
	r.judge()
	r.stop()
	r.checkStore()
}

// pickOverCutConnections makes a pick go on from its last key, since no connection lasts for all its rows.
func (r *round) pickOverCutConnections() {
	r.toDatabase.CutAfter(8000)
	defer r.toDatabase.Heal()
	r.await("a pick to reconnect", func() string {
		wanted := r.generateAges(0, 99, false, "")
		r.await("the pick", r.busy)
		if pkg, err := r.api.Package(r.t.Context(), wanted.code); err != nil || pkg.Counts.Reconnects == 0 {
			return "none has"
		}
		return ""
	})
}

// live runs the server until it dies, and reports whether that was where it should.
func (r *round) live(point failpoint.Point, mayPass bool) bool {
	skip := 0
	if mayPass && !slices.Contains(oncePerLife, point) {
		skip = r.random.IntN(3)
	}
	r.nextHour()
	if r.start(point, skip) {
		if point == atRandom {
			process := r.process
			defer time.AfterFunc(time.Duration(r.random.IntN(300))*time.Millisecond, func() { _ = process.Kill() }).Stop()
		}
		heal := func() {}
		if faults := r.faults(); r.random.IntN(3) == 0 {
			heal = r.inject(faults[r.random.IntN(len(faults))])
		}
		_, _ = r.look() // The server may be dead already.
		r.anyRequest()
		r.anyRequest()
		for range skip + 1 {
			r.leadTo(point)
		}
		heal()
		r.await("the server to die or to rest", func() string {
			if r.dead() {
				return ""
			}
			return r.busy()
		})
	}
	r.kill()
	hit := point == atRandom || bytes.Contains(r.log.Bytes(), []byte(failpoint.LastWords+point))
	if hit {
		r.done["kills"]++
		r.done["kills at "+string(point)]++
	} else {
		r.done["further kills, at rest"]++
	}
	return hit
}

var oncePerLife = []failpoint.Point{failpoint.ScheduleDue, failpoint.CutPlanned, failpoint.FollowPlanned}

// leadTo asks for work that passes a point. The schedule's are passed as the clock moves on.
func (r *round) leadTo(point failpoint.Point) {
	switch point {
	case failpoint.DedupBegun, failpoint.DedupRenamed, failpoint.CleanupRemoved:
		r.pickTagged()
	case failpoint.OperationFilled:
		r.operate()
	case failpoint.UploadReserved, failpoint.UploadRenamed:
		r.upload()
	case failpoint.BatchJournalled, failpoint.BatchAnswered, failpoint.PushSent:
		r.push(webhook)
	case failpoint.OutboxWritten:
		r.push(outbox)
	default:
		r.pick()
	}
}

// await asks until nothing is amiss. Another process offers no signal to wait on.
func (r *round) await(what string, amiss func() string) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		if found := amiss(); found == "" {
			return
		} else if time.Now().After(deadline) {
			r.t.Fatalf("waited in vain for %s: %s", what, found)
		}
	}
}

func (r *round) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// strays names what a folder holds beside the wanted files.
func strays(dir string, wanted map[string]bool) (names string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err.Error()
	}
	for _, entry := range entries {
		if !wanted[entry.Name()] {
			names += filepath.Join(dir, entry.Name()) + " "
		}
	}
	return names
}
