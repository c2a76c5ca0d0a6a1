package hourly

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/selection"
)

// peopleAtOnce is how many keys one query asks for.
const peopleAtOnce = 1000

// packer writes the pending messages with their people's rows of now.
type packer struct {
	*stage
	tables *selection.Tables
	// scan reads the key, the address and the other fields. If the address is the key, it is read only once.
	scan      query.Scan
	addressAt int
	kind      model.FieldKind
	own       []string
	counts    model.Counts
}

// pack takes in all that is new, and makes the run's package. The commit that adds that also ends the stage.
func (s *stage) pack(ctx context.Context) error {
	if err := s.catchUp(ctx); err != nil {
		return err
	}
	if s.settings.Table != nil {
		if err := s.follow(ctx, "messages.table", *s.settings.Table, &s.run.Table); err != nil {
			return err
		}
	}
	s.run.JudgedAt, s.run.Counts = s.Store.Now(), model.Counts{Dropped: map[model.DropReason]int64{}}
	if first, err := s.Store.PendingMessages("", "", nil, 1); err != nil {
		return err
	} else if len(first) == 0 {
		return s.Store.FinishStage(s.run)
	}
	p := &packer{stage: s, tables: s.Selector().OpenTables(ctx), own: s.settings.OwnColumns()}
	defer p.tables.Close()
	draft, err := p.plan()
	if err != nil {
		return misconfigured(err)
	} else if err := s.Store.NoteRun(s.run); err != nil {
		return err
	}
	_, err = s.Picker.Receive(ctx, model.BySystem, draft, func(_ string, sink selection.Sink) (model.Counts, error) {
		p.counts.Dropped = map[model.DropReason]int64{}
		err := p.fill(ctx, sink)
		return p.counts, err
	})
	return err
}

func (p *packer) plan() (draft model.Package, _ error) {
	table, err := p.tables.Table("messages.source", p.settings.Source)
	if err != nil {
		return draft, err
	}
	draft = model.Package{
		PackageName: fmt.Sprintf("messages %s #%d", p.run.JudgedAt.Format("2006-01-02 15:04"), p.run.RunID),
		Origin:      model.OriginMessages, QuotaCode: table.Source, Operator: model.BySystem, Priority: model.DefaultPriority,
	}
	draft.KeyField, draft.HasHead, draft.Columns = table.Key.Name, true, []model.Column{{Name: table.Key.Name, Kind: table.Key.Kind}}
	p.scan = query.Scan{Table: table, Keys: []*query.Column{table.Key}}
	for _, name := range append([]string{p.settings.Address}, p.settings.Fields...) {
		column, err := table.Column("messages.fields", name)
		if err != nil {
			return draft, err
		} else if column != table.Key {
			p.scan.Fields, draft.Columns = append(p.scan.Fields, column), append(draft.Columns, model.Column{Name: name, Kind: column.Kind})
		}
	}
	draft.Columns = append(draft.Columns, p.otherContacts(table)...)
	p.addressAt = slices.IndexFunc(draft.Columns, func(column model.Column) bool { return column.Name == p.settings.Address })
	p.kind = draft.Columns[p.addressAt].Kind
	// What people write to each other is masked as a whole.
	for _, name := range p.settings.DataFields {
		draft.Columns = append(draft.Columns, model.Column{Name: name, Kind: model.KindSecret})
	}
	for _, name := range p.own {
		draft.Columns = append(draft.Columns, model.Column{Name: name, Kind: map[string]model.FieldKind{config.ColumnData: model.KindSecret}[name]})
	}
	return draft, nil
}

// otherContacts has the scan read the source's remaining phones and emails, as a person may have unsubscribed by any.
func (p *packer) otherContacts(table *query.Table) (columns []model.Column) {
	taken := p.settings.Columns(table.Key.Name)
	for _, column := range table.Columns {
		if column.Kind != model.KindPhone && column.Kind != model.KindEmail || column == table.Key || slices.Contains(p.scan.Fields, column) {
			continue
		}
		name := column.Name
		for slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(other, name) }) {
			name = "source_" + name
		}
		taken, p.scan.Fields = append(taken, name), append(p.scan.Fields, column)
		columns = append(columns, model.Column{Name: name, Kind: column.Kind, Withheld: true})
	}
	return columns
}

func (p *packer) fill(ctx context.Context, sink selection.Sink) error {
	for from := []byte(nil); ; {
		some, err := p.Store.PendingMessages("", "", from, peopleAtOnce)
		if err != nil || len(some) == 0 {
			return err
		}
		from = some[len(some)-1].Cursor()
		digests, keys := make([]digest, len(some)), make([]string, len(some))
		for i, pending := range some {
			digests[i], keys[i] = sumUp(pending, p.settings.TypeOf(pending.Type), p.run.JudgedAt), pending.UserID
		}
		people, err := p.lookUp(ctx, slices.Compact(keys))
		for i := 0; i < len(digests) && err == nil; i++ {
			err = p.write(sink, digests[i], people[digests[i].UserID])
		}
		if err != nil {
			return err
		}
	}
}

// lookUp gives each person's row. Of several it takes that with the least usable address, whatever their order.
func (p *packer) lookUp(ctx context.Context, keys []string) (map[string][]string, error) {
	people, users := map[string][]string{}, checker{cfg: p.cfg}
	p.scan.Where = query.AmongKeys(p.tables.Env, p.scan.Table, keys)
	return people, p.tables.Each(ctx, p.scan, func(row rows.Row) error {
		values := row.Strings()
		values[0] = users.user(values[0])
		address, known := values[p.addressAt], people[values[0]]
		if known == nil || p.usable(address) && (!p.usable(known[p.addressAt]) || address < known[p.addressAt]) {
			people[values[0]] = values
		}
		return nil
	})
}

func (p *packer) usable(address string) bool {
	if p.kind == model.KindEmail {
		return channel.CanMail(address)
	}
	digits := strings.TrimPrefix(p.tables.Normalizer.Text(p.kind, address), "+")
	return digits != "" && strings.Trim(digits, "0123456789") == ""
}

// addressDigest is never 0, which stands for no address.
func addressDigest(address string) uint64 { return xxh3.HashString(address) | 1 }

func (p *packer) dropReason(message digest, person []string) model.DropReason {
	switch {
	case message.State == model.MessageExpired:
		return model.DropExpired
	case message.State == model.MessageUnconfirmed:
		return model.DropUnconfirmed
	case person == nil:
		return model.DropNoRow
	case strings.TrimSpace(person[p.addressAt]) == "":
		return model.DropNoAddress
	case !p.usable(person[p.addressAt]):
		return model.DropBadAddress
	case message.rejectedAt == addressDigest(person[p.addressAt]):
		return model.DropRejected
	}
	return ""
}

func (p *packer) write(sink selection.Sink, message digest, person []string) error {
	p.counts.Read++
	if reason := p.dropReason(message, person); reason != "" {
		p.counts.Dropped[reason]++
		return sink.Drop([]byte(message.UserID), reason, []byte(message.Type))
	}
	values := slices.Clone(person)
	if len(p.settings.DataFields) > 0 {
		fields := fieldsOf([]byte(message.Data))
		for _, name := range p.settings.DataFields {
			values = append(values, scalar(fields[name]))
		}
	}
	for _, name := range p.own {
		values = append(values, message.column(name))
	}
	p.counts.Written++
	return sink.Keep(rows.FromStrings(values))
}

func (d digest) column(name string) string {
	switch {
	case name == config.ColumnType:
		return string(d.Type)
	case name == model.DefaultMessageTimeColumn:
		return d.TS.Format(time.RFC3339)
	case name == config.ColumnCount:
		return strconv.Itoa(d.Count)
	case name == config.ColumnData:
		return d.Data
	case name == config.ColumnVersion:
		return strconv.FormatUint(d.Version, 10)
	case name == model.DefaultLastLoginColumn && !d.LastLogin.IsZero():
		return d.LastLogin.Format(time.RFC3339)
	case name == model.DefaultBestHourColumn && d.BestHour != nil:
		return strconv.Itoa(*d.BestHour)
	}
	return ""
}
