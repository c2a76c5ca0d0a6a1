package unsubscribe

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/sheet"
)

// Screen tells who of a package is unsubscribed. It is not safe for concurrent use.
type Screen struct {
	// Version is the same for two screens only if nobody has been added between them.
	Version uint64

	from    *Unsubscribes
	sets    []*set
	probes  []probe
	speller *speller
	// kinds is the type last asked about, as it is compared, and any that it lists. Most rows have that of the row before.
	written model.MessageType
	kinds   []model.MessageType
}

// probe is a column by which a person is known.
type probe struct {
	at int
	model.Column
	// stray is a column of no kind, which counts only where it holds an email: a channel may mail to it.
	stray bool
}

// Screen gives the unsubscribes as they are now, for rows of some columns. It is cheap unless an origin must be
// read again, so ask for one before each batch. If it fails, nothing may be sent.
func (u *Unsubscribes) Screen(ctx context.Context, columns []model.Column, keyField string) (*Screen, error) {
	probes := u.probes(columns, keyField)
	var hashes []model.HashName
	for _, probe := range probes {
		if probe.Hash != "" {
			hashes = append(hashes, probe.Hash)
		}
	}
	screen, err := u.current(ctx, hashes...)
	if err != nil {
		return nil, err
	}
	screen.probes = probes
	return screen, nil
}

// probes finds the key, phones and emails among some columns. Where there is none, any that is no secret may be one.
func (u *Unsubscribes) probes(columns []model.Column, keyField string) []probe {
	cfg := u.Config.Get()
	var naming, others []probe
	for at, column := range columns {
		field := column.Name
		if _, inner, _ := query.SplitCall(field); column.Hash != "" && inner != "" {
			field = inner
		}
		if column.Kind == model.KindPlain {
			column.Kind = cfg.FieldKind(field)
		}
		isKey := column.Name == keyField || slices.ContainsFunc(cfg.SourceNames(), func(name model.QuotaCode) bool {
			// A source's key names the person in a package of orders too; "id" may be anything's.
			return strings.EqualFold(cfg.Sources[name].Key, field) && (keyField == "" || !strings.EqualFold(field, "id"))
		})
		if isKey || column.Kind == model.KindPhone || column.Kind == model.KindEmail {
			naming = append(naming, probe{at: at, Column: column})
		} else {
			others = append(others, probe{at: at, Column: column})
		}
	}
	for i, other := range others {
		others[i].stray = len(naming) > 0 || other.Kind == model.KindSecret
	}
	return append(naming, others...)
}

// Warnings names the tables with rows that may stop nobody.
func (s *Screen) Warnings() (warnings []string) {
	for _, held := range s.sets {
		if held.Unclear > 0 {
			warnings = append(warnings, "some unsubscribes in the table "+held.Name+` may stop nobody; "crowdpick policy sources" says why`)
		}
	}
	return warnings
}

// StopsNobody is true if there is no need to ask for anybody's Reason.
func (s *Screen) StopsNobody() bool {
	s.from.mu.RLock()
	defer s.from.mu.RUnlock()
	return !slices.ContainsFunc(s.sets, func(held *set) bool { return len(held.marks) > 0 })
}

// Reason says why a row must not get a message of a type, with its stage before it, or is empty. A message without
// a type is stopped only for those who want none at all.
func (s *Screen) Reason(row rows.Row, kind model.MessageType) string {
	if kind != s.written {
		listed, _ := cleanTypes(kind) // One that cannot be read is still compared whole.
		s.written, s.kinds = kind, slices.Compact(append(listed, model.UnsubscribedFrom(kind)))
	}
	s.from.mu.RLock()
	defer s.from.mu.RUnlock()
	for _, probe := range s.probes {
		value := row[probe.at]
		reason := s.reasonOf(probe, value)
		// One cell may hold several phones or emails, and its receiver may try them all.
		if contact := probe.stray || probe.Kind == model.KindPhone || probe.Kind == model.KindEmail; contact && bytes.ContainsFunc(value, separates) {
			for one := range bytes.FieldsFuncSeq(value, separates) {
				reason = cmp.Or(reason, s.reasonOf(probe, one))
			}
		}
		if reason != "" {
			return reason
		}
	}
	return ""
}

func separates(letter rune) bool {
	switch letter {
	case ',', ';', '/', '|', '，', '；', '、':
		return true
	}
	return false
}

func (s *Screen) reasonOf(probe probe, value []byte) string {
	for _, spelling := range s.spellings(probe, value) {
		for _, held := range s.sets {
			if held.has(s.speller, spelling, "") {
				return model.StageUnsubscribed.Reason("from all messages, by " + probe.Name)
			} else if at := slices.IndexFunc(s.kinds, func(kind model.MessageType) bool { return held.has(s.speller, spelling, kind) }); at >= 0 {
				return model.StageUnsubscribed.Reason("from " + string(s.kinds[at]) + ", by " + probe.Name)
			}
		}
	}
	return ""
}

// spellings is narrower than the speller's: a key is not read as a phone, so 12-345 and 123-45 stay two people.
func (s *Screen) spellings(probe probe, value []byte) [][]byte {
	speller, value := s.speller, bytes.TrimSpace(value)
	switch {
	case len(value) == 0 || probe.stray && bytes.IndexByte(value, '@') < 0:
		return nil
	case probe.Hash != "":
		speller.normal = speller.normalizer.Append(speller.normal[:0], model.KindEmail, value)
		value = speller.normal
	case probe.Kind == model.KindPhone || probe.Kind == model.KindEmail || bytes.IndexByte(value, '@') >= 0:
		return speller.spellings(value)
	case sheet.IsDigits(value):
		value = dedup.WholeNumber(value)
	}
	speller.found = append(speller.found[:0], value)
	return speller.found
}
