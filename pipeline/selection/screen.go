package selection

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
)

// Screen tells whom of a finished package the lists that apply always name now. Close it.
type Screen struct {
	// Unapplied words each list that cannot be applied.
	Unapplied []string

	selection *Selection
	end       func()
	file      model.PackageFile
	columns   []*query.Column
	// barred holds, after the number of each probe, the values that it stops, as its column would hold them.
	barred        *dedup.Set
	probes        []probe
	normal, value []byte
}

// probe is one way in which a list stops a row.
type probe struct {
	reason string
	at     int
	kind   model.FieldKind
	// whole is true if the values are whole numbers, however the package pads them.
	whole bool
}

// Screen reads the lists. people gives all of the package's rows, as often as it is called.
func (s *Selector) Screen(ctx context.Context, file model.PackageFile, source model.QuotaCode, people rows.Producer, workDir string) (_ *Screen, err error) {
	selection, env := s.open(ctx, time.Now())
	defer selection.Close()
	planned, err := query.NewScreen(file, source, env)
	if err != nil {
		return nil, err
	}
	selection.returned = people
	screen := &Screen{Unapplied: planned.Unapplied, selection: selection, end: selection.begin(workDir), file: file, columns: planned.Columns}
	screen.barred = selection.budget.NewSet()
	for _, exclusion := range planned.Exclusions {
		if err := screen.load(ctx, exclusion); err != nil {
			screen.Close()
			return nil, query.UnreadExclusion(exclusion.Name, err)
		}
	}
	return screen, nil
}

// ScreenNotes says by which columns each list will be matched, without reading any.
func (s *Selector) ScreenNotes(ctx context.Context, file model.PackageFile, source model.QuotaCode) ([]string, error) {
	selection, env := s.open(ctx, time.Now())
	defer selection.Close()
	planned, err := query.NewScreen(file, source, env)
	if err != nil {
		return nil, err
	}
	notes := planned.Unapplied
	for _, exclusion := range planned.Exclusions {
		columns := slices.Clone(exclusion.Shared)
		for _, match := range exclusion.Named {
			columns = append(columns, match.Column)
		}
		var names []string
		for _, column := range planned.Columns {
			if slices.Contains(columns, column) {
				names = append(names, column.Name)
			}
		}
		notes = append(notes, "those on the list "+exclusion.Name+" are skipped, by "+strings.Join(names, ", "))
	}
	return notes, nil
}

// Close frees the lists.
func (s *Screen) Close() { s.end() }

// StopsNobody is true if there is no need to ask for anybody's Reason.
func (s *Screen) StopsNobody() bool { return s.barred.Len() == 0 }

func (s *Screen) addProbe(reason string, column *query.Column, kind model.FieldKind) int {
	s.probes = append(s.probes, probe{reason, slices.Index(s.columns, column), kind, false})
	return len(s.probes) - 1
}

func (s *Screen) load(ctx context.Context, exclusion query.Exclusion) error {
	for _, match := range exclusion.Named {
		set := match.Node.(query.Member).Set
		number := s.addProbe("on the list "+exclusion.Name+", by "+match.Column.Name, match.Column, set.Kind)
		s.probes[number].whole = set.Kind == model.KindPlain && (set.Column.Type == model.TypeInteger || match.Column.Type == model.TypeInteger)
		reader, err := s.selection.prepareSet(ctx, set)
		if err == nil {
			err = s.bar(ctx, reader, number)
		}
		if err != nil {
			return err
		}
	}
	for _, shared := range exclusion.Shared {
		number := s.addProbe("shares a phone or email with somebody on the list "+exclusion.Name, shared, shared.Kind)
		for _, scan := range exclusion.Contacts {
			if scan.Keys = slices.DeleteFunc(slices.Clone(scan.Keys), func(theirs *query.Column) bool { return theirs.Kind != shared.Kind }); len(scan.Keys) == 0 {
				continue
			}
			reader, err := s.selection.prepare(ctx, scan)
			if err == nil {
				err = s.bar(ctx, reader, number)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// bar makes a probe stop the values of a scan's keys.
func (s *Screen) bar(ctx context.Context, reader *reader, number int) error {
	probe := s.probes[number]
	return reader.batches(ctx, func(batch []rows.Row) error {
		for _, row := range batch {
			for _, at := range reader.KeyAt {
				if s.normal = s.selection.normalizer.Append(s.normal[:0], probe.kind, row[at]); len(s.normal) == 0 {
					continue
				}
				if s.value = binary.AppendUvarint(s.value[:0], uint64(number)); probe.whole {
					s.normal = dedup.WholeNumber(s.normal)
				}
				if hash := s.file.Columns[probe.at].Hash; hash != "" {
					s.value = AppendDigest(s.value, hash, s.normal)
				} else {
					s.value = append(s.value, s.normal...)
				}
				if _, err := s.barred.Add(s.value); err != nil {
					return spillFailure(err)
				}
			}
		}
		return nil
	})
}

// Reason says why a row must not be sent, or is empty.
func (s *Screen) Reason(row rows.Row) (string, error) {
	for number, probe := range s.probes {
		value := row[probe.at]
		if column := s.file.Columns[probe.at]; column.Hash != "" {
			probe.kind = dedup.KindOf(column)
		} else if probe.whole {
			value = dedup.WholeNumber(value)
		}
		s.value = s.selection.normalizer.Append(binary.AppendUvarint(s.value[:0], uint64(number)), probe.kind, value)
		if barred, err := s.barred.Has(s.value); barred || err != nil {
			return probe.reason, spillFailure(err)
		}
	}
	return "", nil
}
