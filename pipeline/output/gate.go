package output

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
	"crowdpick/pipeline/policy"
	"crowdpick/pipeline/rows"
	"crowdpick/store"
)

const (
	codePolicy model.FailureCode = "route.policy"
	// emailColumn lets a policy find the provider of an event that has an email under any name.
	emailColumn = "email"
)

// gate stands before one batch of events, which it reads as rows of the columns that policies ask for.
type gate struct {
	*policy.Gate
	reader  *reader
	columns []model.Column
}

func (o *Outputs) wanted(name model.PolicyName) []string {
	columns := o.Policies.Reads(name)
	if len(columns) > 0 && !slices.Contains(columns, emailColumn) {
		columns = append(columns, emailColumn)
	}
	return columns
}

// columnsOf describes those of some columns that an event has or, without one, all.
func (r *reader) columnsOf(wanted []string, s *subject) (columns []model.Column) {
	for _, name := range wanted {
		if s != nil {
			if _, found := r.column(s, name); !found {
				continue
			}
		}
		columns = append(columns, model.Column{Name: name, Kind: r.meaning(name).kind})
	}
	return columns
}

func (r *reader) rowOf(columns []model.Column, s *subject) rows.Row {
	row := make(rows.Row, len(columns))
	for i, column := range columns {
		text, _ := r.column(s, column.Name)
		row[i] = []byte(text)
	}
	return row
}

// alike gives how many of some events, from the first on, can go in one batch. A policy refuses rows that lack
// a column, and a mail's template those that lack a field, so an event must not pass in the company of others.
func (c *call) alike(items []*item) int {
	name := c.sink.settings().Policy
	if name == "" && !c.sink.mails() {
		return len(items)
	}
	wanted, first := c.wanted(name), c.reader.subject(items[0])
	columns := c.reader.columnsOf(wanted, first)
	for i, it := range items {
		own := c.reader.subject(it)
		if !slices.Equal(columns, c.reader.columnsOf(wanted, own)) || c.sink.mails() && !sameNames(first.fields, own.fields) {
			return i
		}
	}
	return len(items)
}

func sameNames(a, b map[string]any) bool {
	for name := range a {
		if _, has := b[name]; !has {
			return false
		}
	}
	return len(a) == len(b)
}

// openGate takes up the policies as they are now, for events that are alike. It gives nil if they contact nobody, or are not recorded.
func (c *call) openGate(items []*item) (*gate, error) {
	if _, isChannel := c.route.Output.Channel(); !isChannel || !c.recorded {
		return nil, nil
	}
	name := c.sink.settings().Policy
	wanted := c.wanted(name)
	g := &gate{reader: c.reader, columns: c.reader.columnsOf(wanted, nil)}
	if name != "" {
		g.columns = c.reader.columnsOf(wanted, c.reader.subject(items[0]))
	}
	request := policy.Request{
		Policies: policy.Names(name, ""), Messaging: model.Messaging{Type: c.route.Type, NoWait: c.limit.drops()},
		Columns: g.columns, Mails: c.sink.mails(), Book: c.book, Patient: true,
	}
	if len(g.columns) > 0 {
		request.KeyField = g.columns[0].Name
	}
	var err error
	if g.Gate, err = c.Policies.Open(request); !slices.Equal(wanted, c.wanted(name)) {
		return c.openGate(items)
	} else if err != nil && name != "" && len(wanted) > 0 && request.KeyField != wanted[0] {
		return nil, model.Lasting(codePolicy, model.Errorf(model.CodeInvalid, "policy %s knows people by %s, and the event has none, or several; give it in the mapping", name, wanted[0]))
	} else if err != nil {
		return nil, model.Lasting(codePolicy, err)
	}
	if err := c.sink.accepts(&parcel{items: items, added: g.Fields(), choices: g.Choices()}, g.Templates()); err != nil {
		return nil, model.Lasting(codeOutput, err)
	}
	return g, nil
}

func (g *gate) row(it *item) rows.Row {
	if it.row == nil {
		it.row = g.reader.rowOf(g.columns, g.reader.subject(it))
	}
	return it.row
}

// rowsOf gives some numbered items as a turn takes them.
func (g *gate) rowsOf(items []*item) (*policy.Set, policy.Rows) {
	who := roaring.New()
	for _, it := range items {
		who.Add(rowNumber(it.send.Number))
	}
	return who, func(_ *policy.Set, use func(uint32, rows.Row) error) (err error) {
		for i := 0; i < len(items) && err == nil; i++ {
			err = use(rowNumber(items[i].send.Number), g.row(items[i]))
		}
		return err
	}
}

// leave has some items take their places. Whom only those places stop waits until the call has answered.
func (c *call) leave(g *gate, turn *policy.Turn, items []*item) error {
	who, read := g.rowsOf(items)
	if len(items) > 0 {
		c.underWay = g
		turn.UnderWay(who)
	}
	return turn.Leave(who, read)
}

// answered follows leave, once the book knows what came of the batch.
func (c *call) answered() {
	if c.underWay != nil {
		c.underWay.Answered()
		c.underWay = nil
	}
}

// rowNumber wraps round long after retention has removed the delivery that had it.
func rowNumber(number uint64) uint32 { return uint32(number) }

// noteInBook tells the contact history who of some deliveries hold a place.
func (o *Outputs) noteInBook(sends []*store.Send) {
	among, reached := roaring.New(), roaring.New()
	for _, send := range sends {
		if send == nil {
			continue
		} else if among.Add(rowNumber(send.Number)); send.Reached() {
			reached.Add(rowNumber(send.Number))
		}
	}
	o.book.Update(among, reached)
}

// readStored reads a delivery's event again, with the person whom its route then saw in it.
func (r *reader) readStored(send *store.Send) *subject {
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(send.Event))
	decoder.UseNumber()
	_ = decoder.Decode(&fields) // It has been read before.
	s := r.read(fields)
	s.Addressee = send.Addressee
	s.leaves = slices.Insert(s.leaves, 0, leaf{meaning{isKey: true}, "key", s.Key, 0},
		leaf{meaning{kind: model.KindPhone}, "phone", s.Phone, 0}, leaf{meaning{kind: model.KindEmail}, "email", s.Email, 0})
	return s
}

// past gives the routes' part of the contact history: one sender for each policy that they have sent under.
func (o *Outputs) past(time.Time) (all []policy.Past, _ error) {
	// Those who took their places before the history began to follow are on disk once this is free.
	o.writing.Lock()
	names, err := o.Store.SendPolicies()
	o.writing.Unlock()
	for _, name := range names {
		r := o.readerOf(model.RouteSpec{})
		own := r.columnsOf(o.wanted(name), nil)
		request := policy.Request{
			Policies: policy.Names(name, ""), Messaging: model.Messaging{TypeColumn: model.TypeField},
			Columns: append(slices.Clip(own), model.Column{Name: model.TypeField}), Book: o.book,
		}
		all = append(all, policy.Past{Request: request, Each: func(ctx context.Context, since time.Time, use func(time.Time, uint32, rows.Row) error) error {
			return o.Store.EachSend(ctx, store.SendSearch{Since: since, Marks: []uint64{policyMark(name)}}, func(sends []*store.Send) (err error) {
				// Those not reached are entered too, since a late result may yet say that they were.
				sends = slices.DeleteFunc(sends, func(send *store.Send) bool { return send.Left.Before(since) })
				for i := 0; i < len(sends) && err == nil; i++ {
					err = use(sends[i].Left, rowNumber(sends[i].Number), append(r.rowOf(own, r.readStored(sends[i])), []byte(sends[i].Type)))
				}
				o.noteInBook(slices.DeleteFunc(sends, func(send *store.Send) bool { return !send.Reached() }))
				return err
			})
		}})
	}
	return all, err
}
