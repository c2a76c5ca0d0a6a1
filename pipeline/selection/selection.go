// Package selection carries out a query.Plan: it reads the rows, decides on each, and counts.
// Picks and previews both use it, so they cannot disagree.
package selection

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/source"
)

// Sink receives everyone who was read. What it is handed is valid only during the call.
type Sink interface {
	Keep(row rows.Row) error
	// Drop is told the person's key and the value that matched.
	Drop(key []byte, reason model.DropReason, value []byte) error
	// Watch is told now and then how far the selection is, and the key it has reached.
	Watch(counts model.Counts, key []byte)
}

// Selector plans rules on the configured sources.
type Selector struct {
	config  *config.Config
	catalog *source.Catalog
}

// NewSelector makes a Selector.
func NewSelector(cfg *config.Config, catalog *source.Catalog) *Selector {
	return &Selector{config: cfg, catalog: catalog}
}

// Selection is a planned rule, with its databases held at one moment. It is not safe for concurrent use.
type Selection struct {
	Plan       *query.Plan
	selector   *Selector
	session    *source.Session
	normalizer dedup.Normalizer
	budget     *dedup.Budget
	sets       map[*query.Set]*dedup.Set
	sink       Sink
	counts     model.Counts
}

// Open plans a rule, with relative dates counted from requested. Close the result.
func (s *Selector) Open(ctx context.Context, rule model.RuleSpec, requested time.Time) (*Selection, error) {
	selection := &Selection{selector: s, session: s.catalog.NewSession(), normalizer: dedup.Normalizer{PhonePrefix: s.config.Pick.PhonePrefix}}
	plan, err := query.NewPlan(rule, query.Env{
		Table: func(place string, name model.QuotaCode) (*query.Table, error) {
			return selection.session.Table(ctx, place, name)
		},
		Now:        requested.In(s.config.Server.Timezone.Location),
		Normalizer: selection.normalizer,
	})
	if err != nil {
		selection.Close()
		return nil, err
	}
	selection.Plan = plan
	return selection, nil
}

// Close lets go of the databases.
func (s *Selection) Close() { s.session.Close() }

// Columns describes the rows that are kept, and names the key among them, if it is.
func (s *Selection) Columns() (columns []model.Column, keyField string) {
	for _, column := range s.Plan.Outputs {
		columns = append(columns, model.Column{Name: column.Name, Kind: column.Kind})
		if column == s.Plan.Table.Key {
			keyField = column.Name
		}
	}
	return columns, keyField
}

func (s *Selection) mainScan() query.Scan {
	plan := s.Plan
	return query.Scan{Table: plan.Table, Fields: slices.Concat(plan.Outputs, plan.Distinct, []*query.Column{plan.Table.Key}), Where: plan.Where, Order: plan.Order}
}

// Run hands everyone whom the plan selects to sink, and spills to files in workDir if it must.
func (s *Selection) Run(ctx context.Context, workDir string, sink Sink) (model.Counts, error) {
	s.budget = dedup.NewBudget(workDir, s.selector.config.Pick.DedupMemoryMiB<<20)
	defer s.budget.Close()
	s.sets, s.sink = map[*query.Set]*dedup.Set{}, sink
	s.counts = model.Counts{Dropped: map[model.DropReason]int64{}}
	if err := s.dropRowless(ctx); err != nil {
		return s.counts, err
	}
	err := s.keepRows(ctx)
	return s.counts, err
}

func (s *Selection) drop(key []byte, reason model.DropReason, value []byte) error {
	s.counts.Dropped[reason]++
	return s.sink.Drop(key, reason, value)
}

func (s *Selection) dropRowless(ctx context.Context) error {
	seen := s.budget.NewSet()
	defer seen.Close()
	for _, scan := range s.Plan.Rowless {
		err := s.eachKey(ctx, scan, s.Plan.KeyKind, func(key []byte) error {
			if isNew, err := seen.Add(key); err != nil || !isNew {
				return spillFailure(err)
			}
			s.counts.Read++
			return s.drop(key, model.DropNoRow, nil)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Selection) keepRows(ctx context.Context) error {
	reader, err := s.prepare(ctx, s.mainScan())
	if err != nil {
		return err
	}
	outputs, distinct := len(s.Plan.Outputs), len(s.Plan.Distinct)
	outputAt, keyAt := reader.FieldAt[:outputs], reader.FieldAt[outputs+distinct]
	duplicates := s.newDeduper(reader.FieldAt[outputs : outputs+distinct])
	output := make(rows.Row, outputs)
	keep := func(row rows.Row) error {
		for i, at := range outputAt {
			if output[i] = row[at]; !utf8.Valid(row[at]) {
				return s.unreadable(row[keyAt], s.Plan.Outputs[i])
			}
		}
		s.counts.Written++
		return s.sink.Keep(output)
	}
	return reader.batches(ctx, func(batch []rows.Row) error {
		counts := s.counts
		counts.Dropped = maps.Clone(counts.Dropped)
		s.sink.Watch(counts, batch[0][keyAt])
		verdicts, err := duplicates.judge(batch)
		for i := 0; i < len(batch) && err == nil; i++ {
			s.counts.Read++
			switch row := batch[i]; verdicts[i] {
			case duplicate:
				err = s.drop(row[keyAt], model.DropDuplicate, duplicates.matched(row))
			case blank:
				s.counts.KeptEmpty++
				err = keep(row)
			default:
				err = keep(row)
			}
		}
		return err
	})
}

func (s *Selection) unreadable(key []byte, column *query.Column) error {
	table := s.Plan.Table
	return model.Lasting("row.unreadable", fmt.Errorf("column %s of the row with %s %s is not UTF-8 text; mend the value, or leave the column out of selectFields",
		model.Quote(column.Name), table.Key.Name, model.Quote(table.Key.Kind.Mask(string(key)))))
}
