// Package operation makes packages from other packages' files: exactly, in bounded memory, and
// leaving those as they are.
package operation

import (
	"context"
	"slices"
	"strings"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/selection"
)

// Engine plans and runs operations. It is safe for concurrent use.
type Engine struct {
	config     *config.Config
	files      files.Store
	normalizer dedup.Normalizer
}

// New makes an Engine.
func New(cfg *config.Config, stored files.Store) *Engine {
	return &Engine{config: cfg, files: stored, normalizer: dedup.Normalizer{PhonePrefix: cfg.Pick.PhonePrefix}}
}

// Sink receives the people of one output.
type Sink interface {
	selection.Sink
	// KeepLine is Keep for a record as it stands in a package's file.
	KeepLine(line []byte) error
}

// Output describes one package that an operation makes.
type Output struct {
	// From holds the inputs that its people come from.
	From     []model.Package
	Part     string
	Columns  []model.Column
	KeyField string
	HasHead  bool
}

func like(input model.Package, part string) Output {
	return Output{From: []model.Package{input}, Part: part, Columns: input.Columns, KeyField: input.KeyField, HasHead: input.HasHead}
}

// Plan checks an operation on the packages that it Reads, fills in its defaults and describes its outputs.
func (e *Engine) Plan(ctx context.Context, operation *model.Operation, read []model.Package) (outputs []Output, err error) {
	if operation.Kind == model.OriginCut {
		return e.planCut(ctx, operation.Cut, read[0])
	}
	var aligned []model.Package
	if operation.Fields, aligned, err = align(operation.Fields, read); err != nil {
		return nil, err
	}
	if operation.Kind == model.OriginMerge {
		merged, err := mergedColumns(aligned)
		return []Output{merged}, err
	}
	for _, input := range read[:len(operation.Inputs)] {
		outputs = append(outputs, like(input, ""))
	}
	return outputs, nil
}

// Run carries out a planned operation, with a sink for each output. watch is told how many rows have been read.
func (e *Engine) Run(ctx context.Context, operation model.Operation, read []model.Package, workDir string, sinks []Sink, watch func(read int64)) ([]model.Counts, error) {
	j := e.start(workDir, sinks, watch)
	defer j.budget.Close()
	if operation.Kind == model.OriginCut {
		return j.counts, j.cut(ctx, *operation.Cut, read[0])
	}
	fields, aligned, err := align(operation.Fields, read)
	switch {
	case err != nil:
	case operation.Kind == model.OriginExclude:
		err = j.exclude(ctx, aligned[0], aligned[1:], fields, model.DropExcluded)
	default:
		err = j.distinct(ctx, aligned, fields)
	}
	return j.counts, err
}

// WithoutTagged hands sink a package's people, less those who are in its rivals.
func (e *Engine) WithoutTagged(ctx context.Context, pkg model.Package, rivals []model.Package, workDir string, sink Sink, watch func(read int64)) (model.Counts, error) {
	fields, aligned, err := align(pkg.TagExclusion.Fields, append([]model.Package{pkg}, rivals...))
	if err != nil {
		return model.Counts{}, model.Lasting("tag.fields", err)
	}
	j := e.start(workDir, []Sink{sink}, watch)
	defer j.budget.Close()
	err = j.exclude(ctx, aligned[0], aligned[1:], fields, model.DropTagged)
	return j.counts[0], err
}

// job is one run.
type job struct {
	*Engine
	budget *dedup.Budget
	sinks  []Sink
	counts []model.Counts
	read   int64
	watch  func(read int64)
}

func (e *Engine) start(workDir string, sinks []Sink, watch func(read int64)) *job {
	j := &job{Engine: e, budget: dedup.NewBudget(workDir, e.config.Pick.DedupMemoryMiB<<20), sinks: sinks, watch: watch}
	for range sinks {
		j.counts = append(j.counts, model.Counts{Dropped: map[model.DropReason]int64{}})
	}
	return j
}

func (j *job) batches(ctx context.Context, pkg model.Package, use func([]rows.Row) error) error {
	people := func(ctx context.Context, use func(rows.Row) error) error {
		return files.EachPerson(ctx, j.files, pkg, use)
	}
	return rows.InBatches(ctx, people, func(batch []rows.Row) error {
		j.read += int64(len(batch))
		j.watch(j.read)
		return use(batch)
	})
}

func (j *job) keep(output int, row rows.Row) error {
	j.counts[output].Read++
	j.counts[output].Written++
	return j.sinks[output].Keep(row)
}

func (j *job) keepLine(output int, line []byte) error {
	j.counts[output].Read++
	j.counts[output].Written++
	return j.sinks[output].KeepLine(line)
}

func (j *job) drop(output int, key []byte, reason model.DropReason, value []byte) error {
	j.counts[output].Read++
	j.counts[output].Dropped[reason]++
	return j.sinks[output].Drop(key, reason, value)
}

// Place finds a column by its name in any case, or gives -1.
func Place(columns []model.Column, name string) int {
	if at := slices.IndexFunc(columns, func(column model.Column) bool { return column.Name == name }); at >= 0 {
		return at
	}
	return slices.IndexFunc(columns, func(column model.Column) bool { return strings.EqualFold(column.Name, name) })
}

// FieldAt says how a column's values are compared.
func FieldAt(columns []model.Column, at int) dedup.Field {
	return dedup.Field{At: at, Kind: dedup.KindOf(columns[at])}
}

func (e *Engine) judge(pkg model.Package, fields []string) *dedup.Judge {
	judge := &dedup.Judge{Normalizer: e.normalizer}
	for _, name := range fields {
		judge.Fields = append(judge.Fields, FieldAt(pkg.Columns, Place(pkg.Columns, name)))
	}
	return judge
}

// keyOf gives what names a person in a side file, where no secret is kept.
func keyOf(pkg model.Package) func(rows.Row) []byte {
	at := max(Place(pkg.Columns, pkg.KeyField), 0)
	if kind := FieldAt(pkg.Columns, at).Kind; kind == model.KindSecret {
		return func(row rows.Row) []byte { return []byte(kind.Mask(string(row[at]))) }
	}
	return func(row rows.Row) []byte { return row[at] }
}
