// Package unsubscribe knows who wants no more messages: from requests and links, uploaded lists and tables.
// A push asks it for a Screen before each batch.
package unsubscribe

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/turns"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/selection"
	"crowdpick/store"
)

const (
	codeRead model.FailureCode = "unsubscribe.read"
	// readShare keeps the reading of a large table to a small part of the time.
	readShare = 10
)

// Parts is what unsubscribing needs.
type Parts struct {
	Config   *config.Live
	Store    *store.Store
	Selector func() *selection.Selector
	Clock    clock.Clock
	// PublicURL gives where people reach the server.
	PublicURL func() string
}

// Unsubscribes is every origin of unsubscribes, read into memory when first needed. It is safe for concurrent use.
type Unsubscribes struct {
	Parts
	normalizer dedup.Normalizer
	links      sealer
	version    atomic.Uint64
	// uploading and loading each hold a token while that is done.
	uploading, loading turns.Limit

	// These belong to whoever is loading.
	hashes []model.HashName
	lists  map[string]*set
	tables map[string]*table

	// storing is shared by those who add to the store and then to own, so that no reading of own falls between.
	storing sync.RWMutex
	// mu guards the content of own, which is nil until it is read.
	mu  sync.RWMutex
	own *set
}

// table is a configured table as it was last read.
type table struct {
	*set
	config *config.Config
	stale  time.Time
}

// New makes an Unsubscribes, and reads nothing yet.
func New(parts Parts) (*Unsubscribes, error) {
	links, err := newSealer(parts.Store)
	return &Unsubscribes{
		Parts: parts, normalizer: dedup.Normalizer{PhonePrefix: parts.Config.Get().Pick.PhonePrefix}, links: links,
		uploading: make(turns.Limit, 1), loading: make(turns.Limit, 1), lists: map[string]*set{}, tables: map[string]*table{},
	}, err
}

func (u *Unsubscribes) speller() *speller { return &speller{normalizer: u.normalizer} }

// current gives every origin as it is now, also known by some hashes, or fails if one cannot be read.
func (u *Unsubscribes) current(ctx context.Context, hashes ...model.HashName) (*Screen, error) {
	if err := u.loading.Take(ctx); err != nil {
		return nil, err
	}
	defer u.loading.Release()
	for _, hash := range hashes {
		if !slices.Contains(u.hashes, hash) {
			u.hashes = append(slices.Clip(u.hashes), hash)
		}
	}
	own, err := u.currentOwn(ctx)
	if err != nil {
		return nil, err
	}
	sets, err := u.currentLists(ctx)
	if err != nil {
		return nil, err
	}
	cfg := u.Config.Get()
	for _, name := range cfg.UnsubscribeNames() {
		table, err := u.currentTable(ctx, cfg, name)
		if err != nil {
			return nil, err
		}
		sets = append(sets, table)
	}
	return &Screen{Version: u.version.Load(), from: u, sets: append(sets, own), speller: u.speller()}, nil
}

func (u *Unsubscribes) fits(held *set) bool { return held != nil && len(held.hashes) == len(u.hashes) }

func (u *Unsubscribes) read(ctx context.Context, source model.UnsubscribeSource, each store.EachValue) (*set, error) {
	read, speller := newSet(source, u.hashes), u.speller()
	err := each(func(value []byte, kind model.MessageType) error {
		read.add(speller, value, kind)
		return ctx.Err()
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		where := model.Unsubscribe{Origin: source.Origin, Name: source.Name}.Where()
		return nil, model.Passing(codeRead, fmt.Errorf("the unsubscribes of %s cannot be read, so nothing is sent: %w", where, err))
	}
	u.version.Add(1)
	return read, nil
}

func (u *Unsubscribes) currentOwn(ctx context.Context) (_ *set, err error) {
	u.mu.RLock()
	own := u.own
	u.mu.RUnlock()
	if u.fits(own) {
		return own, nil
	}
	u.storing.Lock()
	defer u.storing.Unlock()
	if own, err = u.read(ctx, model.UnsubscribeSource{Origin: model.ViaRequest}, u.Store.EachUnsubscribe); err != nil {
		return nil, err
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.own = own
	return own, nil
}

func (u *Unsubscribes) currentLists(ctx context.Context) (sets []*set, _ error) {
	stored, err := u.Store.UnsubscribeLists()
	if err != nil {
		return nil, model.Passing(codeRead, fmt.Errorf("the uploaded unsubscribes cannot be read, so nothing is sent: %w", err))
	}
	for _, list := range stored {
		if !u.fits(u.lists[list.Name]) {
			each := func(use func([]byte, model.MessageType) error) error { return u.Store.EachListed(list.Name, use) }
			if u.lists[list.Name], err = u.read(ctx, list, each); err != nil {
				return nil, err
			}
		}
		sets = append(sets, u.lists[list.Name])
	}
	return sets, nil
}

func (u *Unsubscribes) currentTable(ctx context.Context, cfg *config.Config, name string) (*set, error) {
	began := u.Clock.Now()
	if held := u.tables[name]; held != nil && u.fits(held.set) && held.config == cfg && began.Before(held.stale) {
		return held.set, nil
	}
	delete(u.tables, name)
	settings := cfg.Unsubscribes[name]
	columns := slices.DeleteFunc([]string{settings.Value, settings.Type}, func(column string) bool { return column == "" })
	source := model.UnsubscribeSource{Origin: model.ViaTable, Name: name, Columns: columns, At: u.Store.Now()}
	var unclear int64
	var first error
	read, err := u.read(ctx, source, func(use func([]byte, model.MessageType) error) error {
		return u.Selector().EachOf(ctx, settings.Source, columns, func(row rows.Row) error {
			var written model.MessageType
			if len(row) > 1 {
				written = model.MessageType(row[1])
			}
			// One bad row must not stop all sending, so it counts as far as it can, and is reported.
			wanted, fault := understand(string(row[0]), written, "")
			if fault != nil && strings.TrimSpace(wanted.value) != "" {
				if unclear++; first == nil {
					first = fmt.Errorf("%s: %w", model.Quote(model.MaskPerson(model.Shorten(wanted.value, maxValueBytes))), fault)
				}
			}
			return wanted.each(use)
		})
	})
	if err == nil && unclear > 0 {
		read.Unclear, read.Problem = unclear, fmt.Sprintf("rows that may stop nobody: %d; the first is %v", unclear, first)
	}
	if err == nil {
		u.tables[name] = &table{read, cfg, began.Add(max(cfg.Push.RecheckEvery.Duration, readShare*u.Clock.Now().Sub(began)))}
	}
	return read, err
}
