package crashtest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
	"crowdpick/store"
)

func everyPage[T any](read func(model.Page) (model.List[T], error)) (all []T, _ error) {
	for page := (model.Page{Limit: 200}); ; {
		list, err := read(page)
		if all, page.Cursor = append(all, list.Items...), list.Next; err != nil || list.Next == "" {
			return all, err
		}
	}
}

// look reads all packages, and notes which can be inputs.
func (r *round) look() ([]model.Package, error) {
	packages, err := everyPage(func(page model.Page) (model.List[model.Package], error) {
		return r.api.Packages(r.t.Context(), model.PackageFilter{Page: page})
	})
	for _, pkg := range packages {
		wanted := r.packages[pkg.PackageName]
		if wanted == nil || wanted.code != "" && wanted.code != pkg.PackageCode {
			r.t.Fatalf("nobody asked for the package %s, %q", pkg.PackageCode, pkg.PackageName)
		} else if wanted.ready && !pkg.PullStatus.Ready() {
			r.t.Fatalf("%s was ready, and is now %s", pkg.PackageName, pkg.PullStatus)
		}
		wanted.code, wanted.ready = pkg.PackageCode, pkg.PullStatus.Ready()
	}
	return packages, err
}

func (r *round) allPushes() ([]model.Push, error) {
	return everyPage(func(page model.Page) (model.List[model.Push], error) {
		return r.api.Pushes(r.t.Context(), model.PushFilter{Page: page})
	})
}

// busy names something that is not finished, or gives "".
func (r *round) busy() string {
	packages, err := r.look()
	if err != nil {
		return err.Error()
	} else if r.lastRun != nil && !r.lastRun.ready {
		return r.lastRun.name + " is due"
	}
	for _, pkg := range packages {
		if !pkg.Settled() || pkg.PendingCut != nil || len(pkg.PendingPushes) > 0 {
			return fmt.Sprintf("%s is %s: %s", pkg.PackageName, pkg.PullStatus, pkg.Remark)
		}
	}
	pushes, err := r.allPushes()
	if err != nil {
		return err.Error()
	}
	for _, push := range pushes {
		if !push.Over() {
			return fmt.Sprintf("push %d is %s: %s %s", push.PushID, push.PushStatus, push.Hold, push.Remark)
		}
	}
	return ""
}

func (r *round) judge() {
	packages, err := r.look()
	r.check(err)
	slices.SortFunc(packages, func(a, b model.Package) int { return a.ReadyAt.Compare(b.ReadyAt) })
	found, files, taken := map[string]int{}, map[string]bool{}, map[string][]person{}
	for _, pkg := range packages {
		found[pkg.PackageName]++
		wanted := r.packages[pkg.PackageName]
		if pkg.FailureKind == model.FailureCancelled && wanted.cancelled != notAsked {
			continue
		} else if !pkg.PullStatus.Ready() || wanted.cancelled == acknowledged {
			r.t.Errorf("%s is %s: %s", pkg.PackageName, pkg.PullStatus, pkg.Remark)
			continue
		}
		people := wanted.people
		if wanted.tag != "" {
			people = without(people, taken[wanted.tag], byPhone)
			taken[wanted.tag] = append(taken[wanted.tag], people...)
		}
		files[path.Base(pkg.FTPPath)] = true
		r.judgePackage(pkg, people, wanted.tag != "")
	}
	for name, wanted := range r.packages {
		if n := found[name]; n > 1 || n == 1 && wanted.deleted == acknowledged || n == 0 && wanted.made == acknowledged && wanted.deleted == notAsked {
			r.t.Errorf("there are %d packages %s", n, name)
		}
	}
	r.judgePushes()
	queues, err := r.api.Queues(r.t.Context(), model.QueueFilter{})
	r.check(err)
	for _, queue := range queues.Items {
		if len(queue.Running)+len(queue.Retrying)+queue.WaitingTotal > 0 {
			r.t.Errorf("a queue is not empty: %+v", queue)
		}
	}
	r.await("leftovers to go", func() string {
		return strays(filepath.Join(r.ftp.Root, "packages"), files) + strays(filepath.Join(r.dataDir, "drops"), files) + strays(filepath.Join(r.dataDir, "work"), nil)
	})
}

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func (r *round) judgePackage(pkg model.Package, people []person, tagged bool) {
	file, err := os.ReadFile(filepath.Join(r.ftp.Root, pkg.FTPPath))
	r.check(err)
	if string(file) != csvOf(people) || checksum(file) != pkg.SHA256 || int64(len(file)) != pkg.Bytes {
		r.t.Errorf("%s has %d lines and the checksum %s; want %d people and %s", pkg.PackageName, strings.Count(string(file), "\n"), checksum(file), len(people), pkg.SHA256)
	}
	var dropped int64
	for _, count := range pkg.Counts.Dropped {
		dropped += count
	}
	if n := int64(len(people)); pkg.PeopleNumber != n || pkg.Counts.Written != n || pkg.Counts.Read != n+dropped {
		r.t.Errorf("%s counts %d and %+v, for %d people", pkg.PackageName, pkg.PeopleNumber, pkg.Counts, n)
	}
	if drops, err := os.ReadFile(filepath.Join(r.dataDir, "drops", path.Base(pkg.FTPPath))); dropped > 0 && int64(strings.Count(string(drops), "\n")) != dropped+1 {
		r.t.Errorf("%s does not list the %d whom it dropped: %v\n%s", pkg.PackageName, dropped, err, drops)
	}
	events := map[model.Event]int{}
	for _, entry := range pkg.History {
		events[entry.Event]++
	}
	if events[model.EventPicked]+events[model.EventReceived] != 1+failedDedups(pkg) || tagged && events[model.EventDeduplicated] != 1 {
		r.t.Errorf("%s has not finished once: %+v", pkg.PackageName, pkg.History)
	}
	r.done["packages checked"]++
	r.done["attempts broken off"] += events[model.EventInterrupted] + events[model.EventFailed]
	r.done["reconnects within a pick"] += int(pkg.Counts.Reconnects)
}

// failedDedups counts the tag dedups after which a package had to be picked again.
func failedDedups(pkg model.Package) (count int) {
	for i, entry := range pkg.History[1:] {
		if entry.PullStatus == model.PullFail && pkg.History[i].PullStatus == model.PullDistincting {
			count++
		}
	}
	return count
}

func (r *round) judgePushes() {
	pushes, err := r.allPushes()
	r.check(err)
	reached := r.readOutbox()
	r.receiver.mu.Lock()
	defer r.receiver.mu.Unlock()
	for id, people := range r.receiver.reached {
		reached[id] = append(reached[id], people...)
	}
	r.done["batches sent again under their key"] += r.receiver.repeats
	for _, wanted := range r.pushes {
		at := slices.IndexFunc(pushes, func(p model.Push) bool { return p.PackageName == wanted.of.name && p.Channel == wanted.channel })
		if at < 0 {
			if wanted.made == acknowledged {
				r.t.Errorf("the push of %s to %s is lost", wanted.of.name, wanted.channel)
			}
			continue
		}
		push, n := pushes[at], int64(len(wanted.of.people))
		if push.PushStatus != model.PushEnded || push.Counts != (model.PushCounts{Total: n, Delivered: n}) {
			r.t.Errorf("push %d of %d people is %s with %+v", push.PushID, n, push.PushStatus, push.Counts)
		}
		if got := reached[push.PushID]; !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(lines(wanted.of.people)))) {
			r.t.Errorf("push %d to %s made %d contacts, and not one with each of its %d people", push.PushID, push.Channel, len(got), n)
		}
		delete(reached, push.PushID)
		pushes = slices.Delete(pushes, at, at+1)
		r.done["pushes checked"]++
		r.done["people reached once"] += int(n)
	}
	if len(pushes)+len(reached) > 0 {
		r.t.Errorf("nobody asked for the pushes %+v, or for the contacts %v", pushes, reached)
	}
}

// readOutbox is the receiver of the ftp channel: it takes each file that has a .done.
func (r *round) readOutbox() map[model.PushID][]string {
	dir, reached, known := filepath.Join(r.ftp.Root, "outbox"), map[model.PushID][]string{}, map[string]bool{}
	manifests, err := filepath.Glob(filepath.Join(dir, "*.done"))
	r.check(err)
	for _, name := range manifests {
		var done struct {
			PushID       model.PushID
			File, SHA256 string
			Count        int
		}
		text, err := os.ReadFile(name)
		r.check(err)
		r.check(json.Unmarshal(text, &done))
		file, err := os.ReadFile(filepath.Join(dir, done.File))
		r.check(err)
		people := strings.Fields(string(file))[1:]
		if checksum(file) != done.SHA256 || len(people) != done.Count {
			r.t.Errorf("%s is not as %s says", done.File, text)
		}
		reached[done.PushID] = append(reached[done.PushID], people...)
		known[done.File], known[filepath.Base(name)] = true, true
	}
	if left := strays(dir, known); left != "" {
		r.t.Error("left in the outbox:", left)
	}
	return reached
}

func (r *round) checkStore() {
	records, err := store.Open(r.dataDir, store.Options{Clock: clock.System{}, Location: time.UTC, PriorityAging: 10 * time.Minute})
	r.check(err)
	defer records.Close()
	r.check(records.Check())
}
