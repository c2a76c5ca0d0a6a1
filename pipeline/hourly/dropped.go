package hourly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
)

var errPageFull = errors.New("the page is full")

// dropped is those whom a run left out of its package, for one reason or for any.
type dropped struct {
	*Runs
	pkg    model.Package
	reason model.DropReason
}

func (r *Runs) droppedBy(id model.RunID, reason model.DropReason) (d dropped, err error) {
	d = dropped{Runs: r, reason: reason}
	if reason != "" {
		if err := model.OneOf("reason", "reason", reason, model.RunDrops); err != nil {
			return d, err
		}
	}
	run, err := r.Store.MessageRun(id)
	if err != nil || run.PackageCode == "" {
		return d, err
	}
	if d.pkg, err = r.Store.Package(run.PackageCode); err != nil {
		return d, err
	}
	return d, d.pkg.CheckFileKept()
}

func (d dropped) count() int64 {
	if d.reason == "" {
		return d.pkg.Counts.TotalDropped()
	}
	return d.pkg.Counts.Dropped[d.reason]
}

func (d dropped) each(use func(model.DroppedMessage) error) error {
	if d.count() == 0 {
		return nil
	}
	number := 0
	return d.Picker.EachDrop(d.pkg, func(row rows.Row) error {
		if number++; d.reason != "" && string(d.reason) != string(row[1]) {
			return nil
		}
		return use(model.DroppedMessage{Number: number, UserID: string(row[0]), Reason: model.DropReason(row[1]), Type: model.MessageType(row[2])})
	})
}

// Dropped lists those whom a run left out of its package, masked unless an operator asks, which is audited.
func (r *Runs) Dropped(_ context.Context, caller model.Caller, request model.DroppedRequest) (model.List[model.DroppedMessage], error) {
	list := model.List[model.DroppedMessage]{Items: []model.DroppedMessage{}}
	size, badSize := request.Size()
	d, badRun := r.droppedBy(request.RunID, request.Reason)
	if err := cmp.Or(badSize, caller.MayReveal(request.Reveal), badRun); err != nil {
		return list, err
	}
	from, err := request.Number(math.MaxInt)
	if err != nil {
		return list, err
	}
	err = d.each(func(one model.DroppedMessage) error {
		if len(list.Items) == size {
			list.Next = strconv.Itoa(one.Number)
			return errPageFull
		} else if one.Number < from {
			return nil
		}
		if !request.Reveal {
			one.UserID = model.MaskPerson(d.pkg.Columns[0].Kind.Mask(one.UserID))
		}
		list.Items = append(list.Items, one)
		return nil
	})
	if err != nil && !errors.Is(err, errPageFull) {
		return list, err
	}
	return list, r.auditReveal(caller, request.Reveal, fmt.Sprint("run ", request.RunID))
}

// Export writes them as a file, and audits that. It calls begin for where to write.
func (r *Runs) Export(ctx context.Context, caller model.Caller, request model.DroppedExport, begin func() io.Writer) error {
	d, err := r.droppedBy(request.RunID, request.Reason)
	if err != nil {
		return err
	}
	layout := model.PackageFile{Columns: []model.Column{{Name: "userId"}, {Name: "type"}, {Name: "reason"}}, HasHead: true, PeopleNumber: d.count()}
	// Whoever adds messages chooses their ids and types, which a spreadsheet must not take for formulas.
	cell := func(text string) []byte {
		if request.Format != model.FormatXLSX && strings.IndexAny(text, "=+-@") == 0 {
			text = "'" + text
		}
		return []byte(text)
	}
	people := func(use func(rows.Row) error) error {
		return d.each(func(one model.DroppedMessage) error {
			return use(rows.Row{cell(one.UserID), cell(string(one.Type)), []byte(one.Reason)})
		})
	}
	audit := func() error {
		return r.Store.Audit(caller.Name, model.AuditEntry{Action: model.AuditMessagesExported, Target: fmt.Sprint("run ", request.RunID), Remark: fmt.Sprint("messages: ", d.count())})
	}
	if request.Format == model.FormatXLSX {
		return r.Packs.WriteWorkbook(ctx, "the export", layout, people, audit, begin)
	} else if err := audit(); err != nil {
		return err
	}
	out := rows.NewWriter(begin())
	return cmp.Or(out.Write(rows.FromStrings(layout.ColumnNames())), people(out.Write), out.Flush())
}
