// Package audience publishes sets of people, says which of them a person is in, and charts them by a profile tag.
package audience

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/turns"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/profile"
	"crowdpick/store"
)

// Parts are what Audiences work with.
type Parts struct {
	Config   *config.Live
	Store    *store.Store
	Files    files.Store
	Profiles *profile.Profiles
	Log      *slog.Logger
	// Mask hides the personal values in a condition.
	Mask func(json.RawMessage) json.RawMessage
	// Remove removes a file of the data folder, once no backup needs it.
	Remove func(path string) error
}

// entry is one audience in memory. It never changes; it is replaced.
type entry struct {
	store.Audience
	// answer is its model.Membership in JSON.
	answer []byte
	// members is set for a fixed audience, unless lost says why its file could not be read.
	members *members
	lost    error
	live    *condition
}

// Audiences holds every audience in memory. It is safe for concurrent use.
type Audiences struct {
	Parts
	dir string
	// entries is in the order of a lookup's answer. changing is held from a commit until it shows there.
	entries  atomic.Pointer[[]*entry]
	changing sync.Mutex
	// reading admits one package at a time, and charting one breakdown, which bounds the memory and leaves a core to lookups.
	reading  turns.Limit
	charting turns.Limit
}

// New reads the audiences, and removes the files that none of them has.
func New(parts Parts) (*Audiences, error) {
	a := &Audiences{Parts: parts, dir: filepath.Join(parts.Config.Get().Server.DataDir, Folder), reading: make(turns.Limit, 1), charting: make(turns.Limit, 1)}
	records, err := a.Store.Audiences()
	if err != nil {
		return nil, err
	}
	var entries []*entry
	for _, record := range records {
		e := newEntry(record, nil)
		if e.live == nil {
			e.members, e.lost = readMembers(a.dir, record)
		}
		entries = append(entries, e)
	}
	a.set(entries)
	found, err := os.ReadDir(a.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return a, nil
	}
	for _, file := range found {
		if !slices.ContainsFunc(records, func(record store.Audience) bool { return record.File == file.Name() }) {
			a.discard(file.Name())
		}
	}
	return a, err
}

func newEntry(record store.Audience, people *members) *entry {
	e := &entry{Audience: record, members: people}
	e.answer = model.PlainJSON(model.Membership{Name: e.Name, Kind: e.Kind, Priority: e.Priority, EndsAt: e.EndsAt, Payload: e.Payload})
	if e.Live() {
		e.live = &condition{tree: e.Condition}
	}
	return e
}

func (a *Audiences) all() []*entry { return *a.entries.Load() }

func (a *Audiences) set(entries []*entry) {
	slices.SortFunc(entries, func(x, y *entry) int { return cmp.Or(cmp.Compare(y.Priority, x.Priority), cmp.Compare(x.Name, y.Name)) })
	a.entries.Store(&entries)
}

// named gives nil for a name that no audience has.
func (a *Audiences) named(name model.AudienceName) *entry {
	for _, e := range a.all() {
		if e.Name == name {
			return e
		}
	}
	return nil
}

func (a *Audiences) find(name model.AudienceName) (*entry, error) {
	if name == "" {
		return nil, model.Invalid("name", "is missing; \"crowdpick audience list\" shows the names")
	} else if e := a.named(name); e != nil {
		return e, nil
	}
	return nil, model.Errorf(model.CodeNotFound, "there is no audience %s; \"crowdpick audience list\" shows the names", model.Quote(name))
}

// replace shows a committed change to lookups, all at once. Either entry may be nil.
func (a *Audiences) replace(old, next *entry) {
	entries := slices.DeleteFunc(slices.Clone(a.all()), func(e *entry) bool { return e == old })
	if next != nil {
		entries = append(entries, next)
	}
	if a.set(entries); old != nil && old.File != "" && (next == nil || next.File != old.File) {
		a.discard(old.File)
	}
}

func (a *Audiences) discard(file string) {
	if err := a.Remove(filepath.Join(a.dir, file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		a.Log.Warn("an audience's old file stays until the next start", "cause", err)
	}
}

// fault says why an audience does not answer as it should, or gives nil.
func (a *Audiences) fault(e *entry) *model.AudienceFault {
	if e.live != nil {
		if err := a.check(e.live); err != nil {
			return &model.AudienceFault{Remark: fmt.Sprintf("audience.condition: it holds nobody, as its condition no longer fits the profile tags: %v; publish it again", err)}
		}
	} else if e.lost != nil && e.Fault == nil {
		return &model.AudienceFault{PackageCode: e.PackageCode, Remark: lostRemark(e)}
	}
	return e.Fault
}

// describe gives an audience as it is now, and as the caller may see it. Who may edit a condition needs it whole.
func (a *Audiences) describe(ctx context.Context, caller model.Caller, e *entry) (model.Audience, error) {
	described := e.Audience.Audience
	described.State, described.Fault = e.StateAt(a.Store.Now()), a.fault(e)
	if e.members == nil {
		described.People = 0
	}
	if e.live == nil {
		return described, nil
	}
	if viewer := !caller.Role.Covers(model.RoleOperator); viewer && described.Fault != nil {
		described.Condition = nil // Which of its values are personal went with the tag.
	} else if viewer {
		described.Condition = a.Mask(e.Condition)
	}
	counted, err := a.Profiles.Count(ctx, e.Condition)
	if described.People, described.Words = counted.Count, counted.Words; model.CodeOf(err) == model.CodeInvalid {
		return described, nil // Its fault says why it holds nobody.
	}
	return described, err
}

// Detail reads one audience.
func (a *Audiences) Detail(ctx context.Context, caller model.Caller, ref model.AudienceRef) (model.Audience, error) {
	e, err := a.find(ref.Name)
	if err != nil {
		return model.Audience{}, err
	}
	return a.describe(ctx, caller, e)
}

// List lists audiences in the order of a lookup's answer.
func (a *Audiences) List(ctx context.Context, caller model.Caller, filter model.AudienceFilter) (model.List[model.Audience], error) {
	list := model.List[model.Audience]{Items: []model.Audience{}}
	size, err := filter.Size()
	if err != nil {
		return list, err
	}
	from, err := filter.Number(math.MaxInt)
	if err != nil {
		return list, err
	}
	chosen := slices.DeleteFunc(slices.Clone(a.all()), func(e *entry) bool {
		text := strings.ToLower(string(e.Name) + "\x00" + e.PackageName + "\x00" + e.RuleName)
		return !strings.Contains(text, strings.ToLower(filter.Search)) || filter.Faults && a.fault(e) == nil
	})
	if chosen = chosen[min(from, len(chosen)):]; len(chosen) > size {
		chosen, list.Next = chosen[:size], strconv.Itoa(from+size)
	}
	for _, e := range chosen {
		described, err := a.describe(ctx, caller, e)
		if err != nil {
			return list, err
		}
		list.Items = append(list.Items, described)
	}
	return list, nil
}

// Checks gives a warning for each audience that has a fault, and has not ended.
func (a *Audiences) Checks() (checks []model.Check) {
	now := a.Store.Now()
	for _, e := range a.all() {
		if fault := a.fault(e); fault != nil && e.StateAt(now) != model.AudienceEnded {
			checks = append(checks, model.Check{Name: "audience " + string(e.Name), State: model.CheckWarning, Message: fault.Remark, At: now})
		}
	}
	return checks
}

// Delete removes an audience, which the next lookup no longer gives.
func (a *Audiences) Delete(_ context.Context, caller model.Caller, ref model.AudienceRef) (model.Audience, error) {
	a.changing.Lock()
	defer a.changing.Unlock()
	e, err := a.find(ref.Name)
	if err != nil {
		return model.Audience{}, err
	}
	if err = a.Store.DeleteAudience(caller.Name, e.Audience); err == nil {
		a.replace(e, nil)
	}
	return e.Audience.Audience, err
}
