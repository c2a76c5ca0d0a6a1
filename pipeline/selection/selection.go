// Package selection carries out a query.Plan: it reads the rows, decides on each, and counts.
// Picks and previews both use it, so they cannot disagree.
package selection

import (
	"context"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/lists"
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
	lists   *lists.Lists
}

// NewSelector makes a Selector.
func NewSelector(cfg *config.Config, catalog *source.Catalog, listed *lists.Lists) *Selector {
	return &Selector{config: cfg, catalog: catalog, lists: listed}
}

// Selection is a planned rule, with its databases held at one moment. It is not safe for concurrent use.
type Selection struct {
	Plan       *query.Plan
	selector   *Selector
	session    *source.Session
	normalizer dedup.Normalizer
	// returned reads the file that a cluster sent back.
	returned rows.Producer
	workDir  string
	budget   *dedup.Budget
	sets     map[*query.Set]*dedup.Set
	sink     Sink
	counts   model.Counts
	// excluded counts the rows that each exclusion dropped.
	excluded []int64
	// onlyFirst, unless 0, is how many rows are read.
	onlyFirst int
}

// Open plans a rule, with relative dates counted from requested. Close the result.
func (s *Selector) Open(ctx context.Context, rule model.RuleSpec, requested time.Time) (*Selection, error) {
	selection, env := s.open(ctx, requested)
	plan, err := query.NewPlan(rule, env)
	if err != nil {
		selection.Close()
		return nil, err
	}
	selection.Plan = plan
	return selection, nil
}

// open gives a Selection that has no plan yet, and what planning it needs.
func (s *Selector) open(ctx context.Context, requested time.Time) (*Selection, query.Env) {
	selection := &Selection{selector: s, session: s.catalog.NewSession(), normalizer: dedup.Normalizer{PhonePrefix: s.config.Pick.PhonePrefix}}
	return selection, query.Env{
		Table: func(place string, name model.QuotaCode) (*query.Table, error) {
			return selection.session.Table(ctx, place, name)
		},
		Describe:   func(asked *query.Query) (*query.Table, error) { return selection.session.Describe(ctx, asked) },
		Package:    s.lists.Package,
		Config:     s.config,
		Profiles:   s.catalog.HasProfiles(),
		Now:        requested.In(s.config.Server.Timezone.Location),
		Normalizer: selection.normalizer,
	}
}

// Close lets go of the databases.
func (s *Selection) Close() { s.session.Close() }

// Columns describes the rows that are kept, and names the key among them, if it is.
func (s *Selection) Columns() (columns []model.Column, keyField string) {
	table := s.Plan.Table
	for _, output := range s.Plan.Outputs {
		columns = append(columns, output.Column)
		if output.From == table.Key && output.Hash == "" && !table.Keyless {
			keyField = output.Name
		}
	}
	return columns, keyField
}

// begin starts on an empty memory budget. Call end to free it.
func (s *Selection) begin(workDir string) (end func()) {
	s.workDir, s.sets = workDir, map[*query.Set]*dedup.Set{}
	s.budget = dedup.NewBudget(workDir, s.selector.config.Pick.DedupMemoryMiB<<20)
	return func() { _ = s.budget.Close() } // What it cannot remove goes with workDir.
}

// Run hands everyone whom the plan selects to sink, and spills to files in workDir if it must.
func (s *Selection) Run(ctx context.Context, workDir string, sink Sink) (model.Counts, error) {
	defer s.begin(workDir)()
	s.sink, s.excluded = sink, make([]int64, len(s.Plan.Exclusions))
	s.counts = model.Counts{Dropped: map[model.DropReason]int64{}}
	if err := s.dropRowless(ctx); err != nil {
		return s.counts, err
	}
	err := s.keepRows(ctx)
	return s.counts, err
}

func (s *Selection) drop(key []byte, reason model.DropReason, value []byte) error {
	s.counts.Dropped[reason]++
	// Rows without the key are named by their first column, and a side file keeps no secret for that.
	if table := s.Plan.Table; table.Keyless && table.Key.Kind == model.KindSecret {
		key = s.normalizer.AppendMatched(nil, model.KindSecret, key)
	}
	return s.sink.Drop(key, reason, value)
}

func (s *Selection) dropRowless(ctx context.Context) error {
	seen := &matcher{set: s.budget.NewSet(), normalizer: s.normalizer, kind: s.Plan.KeyKind}
	defer seen.set.Close()
	for _, scan := range s.Plan.Rowless {
		reader, err := s.prepare(ctx, scan)
		if err != nil {
			return err
		}
		err = seen.eachNew(ctx, reader, func(key []byte) error {
			s.counts.Read++
			return s.drop(key, model.DropNoRow, nil)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
