package selection

import (
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
)

// sizedAfter values, the dedup set is given its likely size at once.
const sizedAfter = 100_000

// funnel takes the rows that a plan chooses through the exclusions, dedup and the limit to the sink.
type funnel struct {
	*Selection
	barriers   []barrier
	duplicates dedup.Judge
	// seen is nil if the database guarantees that there is no duplicate.
	seen     *dedup.Set
	outputAt []int
	keyAt    int
	// mayBeBinary is false for the outputs that MySQL itself spells: numbers and times.
	mayBeBinary []bool
	// share, if set, gives the part of the table that lies up to a key.
	share func(key []byte) float64

	output, digests rows.Row
	buffer          []byte
}

func (s *Selection) mainScan() query.Scan {
	plan := s.Plan
	scan := query.Scan{Table: plan.Table, Fields: slices.Concat(plan.OutputColumns(), plan.Distinct, []*query.Column{plan.Table.Key}), Where: plan.Where, Order: plan.Order}
	addExclusions(&scan, plan.Exclusions)
	return scan
}

func (s *Selection) keepRows(ctx context.Context) error {
	scan := s.mainScan()
	reader, err := s.prepare(ctx, scan)
	if err != nil {
		return err
	}
	if s.onlyFirst > 0 {
		reader.SQL = reader.First(s.onlyFirst)
	}
	outputs, distinct := len(s.Plan.Outputs), len(s.Plan.Distinct)
	f := &funnel{
		Selection: s, outputAt: reader.FieldAt[:outputs], keyAt: reader.FieldAt[outputs+distinct],
		output: make(rows.Row, outputs), digests: make(rows.Row, outputs),
	}
	if f.barriers, err = s.barriers(ctx, reader.Statement); err != nil {
		return err
	}
	for _, output := range s.Plan.Outputs {
		f.mayBeBinary = append(f.mayBeBinary, output.From.Type == model.TypeText || s.Plan.Table.Returned || s.Plan.Table.Dialect != query.MySQL{})
	}
	f.duplicates.Normalizer = s.normalizer
	for i, column := range s.Plan.Distinct {
		f.duplicates.Fields = append(f.duplicates.Fields, dedup.Field{At: reader.FieldAt[outputs+i], Kind: column.Kind})
	}
	// This set comes last, since it takes all the memory that is left.
	if s.Plan.NeedsDedup() {
		f.seen = s.budget.LastSet()
	}
	end, err := f.readByKey(ctx, reader, scan)
	if err != nil {
		return err
	}
	defer end()
	return reader.batches(ctx, f.take)
}

func (f *funnel) take(batch []rows.Row) error {
	counts := f.counts
	counts.Dropped = maps.Clone(counts.Dropped)
	f.sink.Watch(counts, batch[0][f.keyAt])
	f.counts.Read += int64(len(batch))
	if f.share != nil && f.seen != nil && f.seen.Len() >= sizedAfter {
		expected := min(float64(f.seen.Len())/f.share(batch[0][f.keyAt]), float64(f.Plan.Table.EstimatedRows))
		f.share = nil
		if err := f.seen.Expect(int64(expected)); err != nil {
			return spillFailure(err)
		}
	}
	batch, err := f.exclude(batch)
	if err != nil {
		return err
	}
	verdicts, err := f.duplicates.Add(f.seen, batch)
	err = spillFailure(err)
	for i := 0; i < len(batch) && err == nil; i++ {
		switch row := batch[i]; {
		case verdicts[i] == dedup.Seen:
			err = f.drop(row[f.keyAt], model.DropDuplicate, f.duplicates.Matched(row))
		case f.Plan.Limit > 0 && f.counts.Written == f.Plan.Limit:
			err = f.drop(row[f.keyAt], model.DropLimit, nil)
		default:
			err = f.keep(row, verdicts[i])
		}
	}
	return err
}

// exclude gives the rows that pass every barrier.
func (f *funnel) exclude(batch []rows.Row) ([]rows.Row, error) {
	for _, b := range f.barriers {
		barred, err := b.holds(batch)
		if err != nil {
			return nil, err
		}
		left := batch[:0]
		for i, row := range batch {
			if !barred[i] {
				left = append(left, row)
				continue
			}
			f.excluded[b.exclusion]++
			f.buffer = append(append(f.buffer[:0], f.Plan.Exclusions[b.exclusion].Name...), '|')
			f.buffer = f.normalizer.AppendMatched(f.buffer, b.column.Kind, row[b.at])
			if err := f.drop(row[f.keyAt], b.reason, f.buffer); err != nil {
				return nil, err
			}
		}
		batch = left
	}
	return batch, nil
}

func (f *funnel) keep(row rows.Row, judged dedup.Verdict) error {
	for i, at := range f.outputAt {
		output := &f.Plan.Outputs[i]
		if f.output[i] = row[at]; f.mayBeBinary[i] && !utf8.Valid(row[at]) {
			return model.Lasting("row.unreadable", fmt.Errorf("%s is not UTF-8 text; mend the value, or leave the column out of selectFields",
				cell(f.Plan.Table, output.From, row[f.keyAt])))
		}
		if output.Hash != "" {
			f.buffer = f.normalizer.Append(f.buffer[:0], output.Kind, row[at])
			f.digests[i] = AppendDigest(f.digests[i][:0], output.Hash, f.buffer)
			f.output[i] = f.digests[i]
		}
	}
	if f.counts.Written++; judged == dedup.Blank {
		f.counts.KeptEmpty++
	}
	return f.sink.Keep(f.output)
}

// AppendDigest hashes a normalised value. It leaves an empty value empty: its digest would pass for one person's.
func AppendDigest(dst []byte, name model.HashName, value []byte) []byte {
	switch {
	case len(value) == 0:
		return dst
	case name == model.HashMD5:
		sum := md5.Sum(value)
		return hex.AppendEncode(dst, sum[:])
	}
	sum := sha256.Sum256(value)
	return hex.AppendEncode(dst, sum[:])
}
