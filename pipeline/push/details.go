package push

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
	"crowdpick/pipeline/ledger"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/selection"
)

// tracedAtOnce bounds the memory of an export, which reads the journal once for so many people.
const tracedAtOnce = 1 << 18

// chosen is the people of a push who match a filter.
type chosen struct {
	push   model.Push
	folder *folder
	people *ledger.Reader
	who    *ledger.Set
}

// ParseOutcomes reads a filter's list of outcomes.
func ParseOutcomes(list string) (outcomes []model.Outcome, _ error) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(list), func(letter rune) bool { return letter == ',' || letter == ' ' }) {
		if err := model.OneOf("outcome", "outcome", model.Outcome(word), model.Outcomes); err != nil {
			return nil, err
		}
		outcomes = append(outcomes, model.Outcome(word))
	}
	return outcomes, nil
}

func (p *Pushes) withChosen(ctx context.Context, filter model.DeliveryFilter, work func(chosen) error) error {
	push, err := p.Store.Push(filter.PushID)
	if err != nil {
		return err
	}
	outcomes, err := ParseOutcomes(filter.Outcome)
	if err != nil {
		return err
	}
	return p.withFolder(push, func(f *folder) (err error) {
		c := chosen{push: push, folder: f, who: f.With(outcomes, filter.Reason)}
		if c.people, err = p.reader(ctx, push, f); err != nil {
			return err
		}
		if value := strings.TrimSpace(filter.Value); value != "" {
			if c.who, err = p.having(c, value); err != nil {
				return err
			}
		}
		return work(c)
	})
}

// having gives those of the chosen whom a key, phone, email or delivery id names.
func (p *Pushes) having(c chosen, value string) (*ledger.Set, error) {
	if row := idsOf(c.push).number(value, ""); row > 0 {
		return roaring.And(c.who, roaring.BitmapOf(uint32(row-1))), nil
	}
	found, sought := roaring.New(), selection.NewSought(c.push.Columns, p.normalizer)
	sought.AddAnywhere(c.push.KeyField, value)
	return found, c.people.Each(c.who, func(at uint32, row rows.Row) error {
		if sought.In(row) {
			found.Add(at)
		}
		return nil
	})
}

// each hands use up to limit of the chosen from a row on, with what has happened to them.
func (c chosen) each(from uint32, limit int, use func(at uint32, row rows.Row, trace ledger.Trace) error) error {
	remaining := c.who.Iterator()
	for remaining.AdvanceIfNeeded(from); limit > 0 && remaining.HasNext(); {
		var some []uint32
		for ; limit > 0 && len(some) < tracedAtOnce && remaining.HasNext(); limit-- {
			some = append(some, remaining.Next())
		}
		traces, err := c.folder.Traces(some)
		if err != nil {
			return err
		}
		err = c.people.Each(roaring.BitmapOf(some...), func(at uint32, row rows.Row) error {
			trace := traces[0]
			traces = traces[1:]
			return use(at, row, trace)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func delivery(push model.Push, at uint32, trace ledger.Trace) model.Delivery {
	return model.Delivery{DeliveryID: model.DeliveryID(idsOf(push).appendDelivery(nil, at)), Outcome: trace.Outcome, Reason: trace.Reason, Tries: trace.Tries, At: trace.At}
}

func (p *Pushes) audit(caller model.Caller, action model.AuditAction, push model.Push, remark string) error {
	return p.Store.Audit(caller.Name, model.AuditEntry{Action: action, Target: fmt.Sprint("push ", push.PushID), Name: push.PackageName, Remark: remark, PackageCode: push.PackageCode, PushID: push.PushID})
}

// Details reads a page of a push's people, masked unless an operator asks, which is audited.
func (p *Pushes) Details(ctx context.Context, caller model.Caller, request model.DetailsRequest) (details model.Details, err error) {
	size, err := request.Size()
	if err != nil {
		return details, err
	} else if err := caller.MayReveal(request.Reveal); err != nil {
		return details, err
	}
	from, err := request.Number(math.MaxUint32)
	if err != nil {
		return details, err
	}
	err = p.withChosen(ctx, request.DeliveryFilter, func(c chosen) error {
		details.Items, details.Columns, details.Matching, details.Revealed = []model.Delivery{}, c.push.Columns, int64(c.who.GetCardinality()), request.Reveal
		shown := model.Sample{Columns: c.push.Columns, Revealed: request.Reveal}
		err := c.each(uint32(from), size+1, func(at uint32, row rows.Row, trace ledger.Trace) error {
			if len(details.Items) == size {
				details.Next = fmt.Sprint(at)
				return nil
			}
			shown.Add(row.Strings())
			person := delivery(c.push, at, trace)
			person.Row = shown.Rows[len(shown.Rows)-1]
			details.Items = append(details.Items, person)
			return nil
		})
		if err == nil && request.Reveal {
			err = p.audit(caller, model.AuditPushRevealed, c.push, "")
		}
		return err
	})
	return details, err
}

var traceColumns = []model.Column{{Name: model.DeliveryIDField}, {Name: "outcome"}, {Name: "reason"}, {Name: "tries"}, {Name: "at"}}

// Export writes a push's people with their outcomes, and audits that. It calls begin for where to write.
func (p *Pushes) Export(ctx context.Context, caller model.Caller, request model.ExportRequest, begin func() io.Writer) error {
	return p.withChosen(ctx, request.DeliveryFilter, func(c chosen) error {
		layout := model.PackageFile{Columns: slices.Concat(c.push.Columns, traceColumns), HasHead: true, PeopleNumber: int64(c.who.GetCardinality())}
		ids := idsOf(c.push)
		people := func(use func(rows.Row) error) error {
			return c.each(0, int(layout.PeopleNumber), func(at uint32, row rows.Row, trace ledger.Trace) error {
				var when []byte
				if !trace.At.IsZero() {
					when = trace.At.AppendFormat(nil, time.RFC3339)
				}
				return use(append(row, ids.appendDelivery(nil, at), []byte(trace.Outcome), asText(trace.Reason), strconv.AppendInt(nil, int64(trace.Tries), 10), when))
			})
		}
		audit := func() error {
			return p.audit(caller, model.AuditPushExported, c.push, fmt.Sprintf("people: %d", layout.PeopleNumber))
		}
		if request.Format == model.FormatXLSX {
			return p.Packs.WriteWorkbook(ctx, "the export", layout, people, audit, begin)
		}
		if err := audit(); err != nil {
			return err
		}
		out := rows.NewWriter(begin())
		if err := out.Write(rows.FromStrings(layout.ColumnNames())); err != nil {
			return err
		}
		if err := people(out.Write); err != nil {
			return err
		}
		return out.Flush()
	})
}

// asText keeps what a receiver has said from being taken for a formula.
func asText(reason string) []byte {
	if text := []byte(reason); bytes.IndexAny(text, "=+-@") != 0 {
		return text
	}
	return []byte("'" + reason)
}

// Repack makes a package of some of a push's people.
func (p *Pushes) Repack(ctx context.Context, caller model.Caller, request model.RepackRequest) (made model.Package, err error) {
	err = p.withChosen(ctx, request.DeliveryFilter, func(c chosen) (err error) {
		draft := model.Package{Origin: model.OriginPush, Parents: []model.PackageCode{c.push.PackageCode}, Ancestors: c.push.Lineage}
		draft.Columns, draft.KeyField, draft.HasHead = c.push.Columns, c.push.KeyField, c.push.HasHead
		if from, err := p.Store.Package(c.push.PackageCode); err == nil {
			draft.RuleID, draft.RuleCode, draft.RuleName, draft.RuleVersion, draft.QuotaCode = from.RuleID, from.RuleCode, from.RuleName, from.RuleVersion, from.QuotaCode
		}
		if draft.PackageName, err = model.CleanName("packageName", request.PackageName); err != nil {
			return err
		} else if err := (model.Queueing{Operator: request.Operator}).Apply(&draft, caller); err != nil {
			return err
		} else if c.who.IsEmpty() {
			return model.Invalid("outcome", "nobody in push %d matches, as it has %s; choose others", c.push.PushID, c.folder.Counts())
		}
		made, err = p.Picker.Receive(ctx, caller.Name, draft, func(_ string, sink selection.Sink) (model.Counts, error) {
			people := int64(c.who.GetCardinality())
			return model.Counts{Read: people, Written: people}, c.people.Each(c.who, func(_ uint32, row rows.Row) error { return sink.Keep(row) })
		})
		return err
	})
	return made, err
}
