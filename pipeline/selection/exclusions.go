package selection

import (
	"context"
	"slices"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
)

// barrier is one way in which an exclusion drops a row.
type barrier struct {
	exclusion int
	reason    model.DropReason
	holds     test
	// column, which is at this place, has the value that matched.
	column *query.Column
	at     int
}

// addExclusions makes a scan read what barriers will need.
func addExclusions(scan *query.Scan, exclusions []query.Exclusion) {
	for _, exclusion := range exclusions {
		for _, match := range exclusion.Named {
			scan.Tests, scan.Keys = append(scan.Tests, match.Node), append(scan.Keys, match.Column)
		}
		scan.Keys = append(scan.Keys, exclusion.Shared...)
	}
}

// barriers reads all that the exclusions need. statement has been through addExclusions.
func (s *Selection) barriers(ctx context.Context, statement query.Statement) (barriers []barrier, err error) {
	nodes, places := statement.Tests, statement.KeyAt
	for i, exclusion := range s.Plan.Exclusions {
		named, err := s.tests(ctx, nodes[:len(exclusion.Named)])
		if err != nil {
			return nil, query.UnreadExclusion(exclusion.Name, err)
		}
		for j, match := range exclusion.Named {
			barriers = append(barriers, barrier{i, model.DropExcluded, named[j], match.Column, places[j]})
		}
		nodes, places = nodes[len(named):], places[len(named):]
		for j, column := range exclusion.Shared {
			barriers = append(barriers, barrier{i, model.DropSharedContact, nil, column, places[j]})
		}
		places = places[len(exclusion.Shared):]
	}
	contacts, err := s.loadContacts(ctx)
	if err != nil {
		return nil, err
	}
	for i, b := range barriers {
		if b.holds == nil {
			barriers[i].holds = (&matcher{set: contacts[b.exclusion], normalizer: s.normalizer, at: b.at, kind: b.column.Kind}).has
		}
	}
	return barriers, nil
}

// contactScan reads one table once for all the exclusions that need it.
type contactScan struct {
	query.Scan
	parts []contactPart
}

type contactPart struct {
	exclusion int
	query.Scan
}

func (s *Selection) contactScans() (scans []contactScan) {
	for i, exclusion := range s.Plan.Exclusions {
		for _, part := range exclusion.Contacts {
			at := slices.IndexFunc(scans, func(scan contactScan) bool { return scan.Table == part.Table })
			if at < 0 {
				scans = append(scans, contactScan{part, []contactPart{{i, part}}})
				continue
			}
			scan := &scans[at]
			scan.parts, scan.Keys, scan.Tests = append(scan.parts, contactPart{i, part}), slices.Concat(scan.Keys, part.Keys), nil
			for _, one := range scan.parts {
				scan.Tests = append(scan.Tests, one.Where)
			}
			scan.Where = query.AnyOf(scan.Tests...)
		}
	}
	return scans
}

// loadContacts gives each exclusion's phones and emails.
func (s *Selection) loadContacts(ctx context.Context) ([]*dedup.Set, error) {
	contacts := s.budget.NewSets(len(s.Plan.Exclusions))
	for _, scan := range s.contactScans() {
		if err := s.readContacts(ctx, scan, contacts); err != nil {
			return nil, query.UnreadExclusion(s.Plan.Exclusions[scan.parts[0].exclusion].Name, err)
		}
	}
	for _, set := range contacts {
		set.Seal()
	}
	return contacts, nil
}

func (s *Selection) readContacts(ctx context.Context, scan contactScan, contacts []*dedup.Set) error {
	reader, err := s.prepare(ctx, scan.Scan)
	if err != nil {
		return err
	}
	tests, err := s.tests(ctx, reader.Tests)
	if err != nil {
		return err
	}
	values := &matcher{normalizer: s.normalizer}
	var buffer []rows.Row
	return reader.batches(ctx, func(batch []rows.Row) error {
		places := reader.KeyAt
		for i, part := range scan.parts {
			theirs := batch
			if len(tests) > 0 {
				verdicts, err := tests[i](batch)
				if err != nil {
					return err
				}
				buffer = chosen(buffer[:0], batch, verdicts)
				theirs = buffer
			}
			for _, column := range part.Keys {
				values.set, values.kind, values.at, places = contacts[part.exclusion], column.Kind, places[0], places[1:]
				if _, err := values.add(theirs); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
