package output

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
	"crowdpick/pipeline/push"
	"crowdpick/pipeline/route"
	"crowdpick/pipeline/rows"
)

// sink is a route's output, for the length of one call. Its exported methods are those of push.Outlet.
type sink interface {
	Return()
	BatchSize() int
	Claim(now time.Time, events int) (wait time.Time, why string)
	GiveBack(events int)
	HoldOff(now time.Time, asked time.Duration) time.Time
	Repeatable() bool

	settings() config.Channel
	mails() bool
	// isRecorded is true if each event needs a delivery in the store, whatever the route's limit.
	isRecorded() bool
	// check refuses one event, and accepts a batch of them with what a policy adds.
	check(*item) error
	accepts(*parcel, []model.TemplateName) error
	send(context.Context, *parcel) (channel.Receipt, error)
}

func (o *Outputs) open(spec model.RouteSpec, reader *reader) (sink, error) {
	name, isChannel := spec.Output.Channel()
	if !isChannel {
		return &inward{Outputs: o, spec: spec, reader: reader}, nil
	}
	outlet, err := o.pushes.Lend(name)
	if err != nil {
		return nil, model.Lasting("channel.gone", fmt.Errorf("the channel %s is no longer in the config; put it back, or change the route", name))
	}
	return &outward{Outlet: outlet, outputs: o, spec: spec, reader: reader}, nil
}

// outward is a channel.
type outward struct {
	*push.Outlet
	outputs *Outputs
	spec    model.RouteSpec
	reader  *reader
}

func (w *outward) settings() config.Channel { return w.Settings }
func (w *outward) mails() bool              { return w.Settings.Kind == model.ChannelSMTP }

// isRecorded spares only what is forwarded to a broker. Any other batch must be repeated exactly, or not at all.
func (w *outward) isRecorded() bool {
	brokered := w.Settings.Kind == model.ChannelKafka || w.Settings.Kind == model.ChannelRabbitMQ
	return !brokered || w.Settings.Policy != "" || w.Settings.LateResults
}

func (w *outward) isFlat() bool { return w.mails() || w.Settings.Kind == model.ChannelFTP }

// field gives one of the channel's own fields, which an event may have under the receiver's name or the column's.
func (w *outward) field(s *subject, name string) (string, bool) {
	if value, given := s.fields[name]; given {
		return route.TextOf(value), true
	}
	return w.reader.column(s, w.Settings.Fields[name])
}

func (w *outward) check(it *item) error {
	for name, column := range w.Settings.Fields {
		if _, found := w.field(w.reader.subject(it), name); !found {
			return fmt.Errorf("the channel %s needs the field %s, and the event has none, or several; give it in the mapping", w.spec.Output, model.Quote(column))
		}
	}
	if w.isFlat() && len(w.Settings.Fields) == 0 && len(it.Fields) > model.MaxRouteFields {
		return fmt.Errorf("it has %d fields, and a file or a mail takes %d; choose some in the mapping", len(it.Fields), model.MaxRouteFields)
	}
	return nil
}

// layout is the rows of a batch, before what a policy adds.
type layout struct {
	columns []model.Column
	keyAt   int
	value   func(s *subject, name string) string
}

// naming lets a link name the person of an event that goes as JSON.
var naming = layout{
	columns: []model.Column{{Name: "key"}, {Name: "phone", Kind: model.KindPhone}, {Name: emailColumn, Kind: model.KindEmail}},
	value: func(s *subject, name string) string {
		switch name {
		case "key":
			return s.Key
		case "phone":
			return s.Phone
		}
		return s.Email
	},
}

func (w *outward) layoutOf(p *parcel) layout {
	if !w.isFlat() && !w.Settings.Links() {
		return layout{keyAt: -1}
	} else if !w.isFlat() {
		return naming
	}
	l, names := layout{}, map[string]bool{}
	if l.value = func(s *subject, name string) string { text, _ := w.field(s, name); return text }; len(w.Settings.Fields) == 0 {
		l.value = func(s *subject, name string) string {
			if _, given := s.fields[name]; !given && name == emailColumn {
				return s.Email
			}
			return route.TextOf(s.fields[name])
		}
		for _, it := range p.items {
			for name := range it.Fields {
				names[name] = true
			}
		}
	}
	for name := range w.Settings.Fields {
		names[name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		column := model.Column{Name: name, Kind: w.reader.declared[name]}
		if column.Kind == model.KindPlain {
			column.Kind = w.reader.meaning(name).kind
		}
		l.columns = append(l.columns, column)
	}
	if w.mails() && len(w.Settings.Fields) == 0 && !slices.ContainsFunc(l.columns, func(c model.Column) bool { return c.Kind == model.KindEmail }) && w.reader.subject(p.items[0]).Email != "" {
		l.columns = append(l.columns, model.Column{Name: emailColumn, Kind: model.KindEmail})
	}
	l.keyAt = slices.IndexFunc(l.columns, func(c model.Column) bool { return c.Name == w.spec.Key || w.reader.meaning(c.Name).isKey })
	return l
}

func (w *outward) accepts(p *parcel, templates []model.TemplateName) error {
	fields := slices.Concat(w.layoutOf(p).columns, p.added)
	if err := w.Accepts(fields); err != nil || !w.mails() {
		return err
	}
	return p.choices.Texts.Accepts(channel.TemplateFields(w.Settings, fields), templates)
}

// object gives an event as the channel's receiver expects it.
func (w *outward) object(it *item) []byte {
	if len(w.Settings.Fields) == 0 {
		return it.Body
	}
	fields := map[string]string{}
	for name := range w.Settings.Fields {
		fields[name], _ = w.field(w.reader.subject(it), name)
	}
	object, _ := json.Marshal(fields) // Texts cannot fail.
	return object
}

func (w *outward) send(ctx context.Context, p *parcel) (channel.Receipt, error) {
	l := w.layoutOf(p)
	events := &channel.Events{Route: w.spec.Name, Own: len(l.columns), Items: make([]channel.Event, len(p.items))}
	for i := 0; i < len(p.items) && !w.isFlat(); i++ {
		events.Items[i] = channel.Event{Key: []byte(p.items[i].Key), Object: w.object(p.items[i])}
	}
	return w.Send(ctx, channel.Batch{
		Events: events, ID: p.id, Fields: slices.Concat(l.columns, p.added), KeyAt: l.keyAt, HasHead: true, Size: len(p.items),
		Choices: p.choices, Withdrawn: p.withdrawn, Link: w.outputs.Unsubscribes.Links(model.Messaging{Type: w.spec.Type}),
		People: func(use func([]byte, rows.Row) error) (err error) {
			var id []byte
			var row rows.Row
			for i := 0; i < len(p.items) && err == nil; i++ {
				it := p.items[i]
				id, row = hex.AppendEncode(append(id[:0], model.RouteDeliveryPrefix...), it.ID[:]), row[:0]
				for _, column := range l.columns {
					row = append(row, []byte(l.value(w.reader.subject(it), column.Name)))
				}
				if it.send != nil {
					id, row = append(id[:0], it.send.DeliveryID...), append(row, rows.FromStrings(it.send.Added)...)
				}
				err = use(id, row)
			}
			return err
		},
	})
}
