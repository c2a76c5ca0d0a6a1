package push

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
	"crowdpick/pipeline/ledger"
	"crowdpick/pipeline/operation"
	"crowdpick/pipeline/rows"
)

const maxReasonLetters = 200

// ids spells a push's delivery and batch ids: its id and nonce, and then a row or a batch, from 1.
type ids string

func idsOf(push model.Push) ids { return ids(fmt.Sprintf("%d-%s-", push.PushID, push.Nonce)) }

func (i ids) appendDelivery(dst []byte, at uint32) []byte {
	return strconv.AppendUint(append(dst, i...), uint64(at)+1, 10)
}

// batch ends in a checksum of the batch's rows. A restored push numbers its batches a second time,
// and so repeats a key exactly if it repeats the people.
func (i ids) batch(number int, people *ledger.Set) model.BatchID {
	sum, row := crc32.NewIEEE(), make([]byte, 0, 4)
	people.Iterate(func(at uint32) bool {
		_, _ = sum.Write(binary.BigEndian.AppendUint32(row, at))
		return true
	})
	return model.BatchID(fmt.Sprintf("%sb%d-%08x", i, number, sum.Sum32()))
}

// batchNumber gives 0 for what is not one of the push's batch ids.
func (i ids) batchNumber(id model.BatchID) int {
	checksum := max(strings.LastIndexByte(string(id), '-'), 0)
	return int(i.number(string(id[:checksum]), "b"))
}

// number reads the number that ends one of the push's ids, or gives 0.
func (i ids) number(id, mark string) int64 {
	digits, ours := strings.CutPrefix(id, string(i)+mark)
	if number, err := strconv.ParseUint(digits, 10, 32); ours && err == nil {
		return int64(number)
	}
	return 0
}

// mapping turns a package's rows into those that a channel gets.
type mapping struct {
	fields []model.Column
	from   []int
	keyAt  int
	row    rows.Row
}

func newMapping(push model.Push) *mapping {
	m := &mapping{keyAt: -1, row: make(rows.Row, len(push.Fields))}
	for i, field := range push.Fields {
		at := operation.Place(push.Columns, field.Column)
		column := push.Columns[at]
		if column.Name == push.KeyField && m.keyAt < 0 {
			m.keyAt = i
		}
		column.Name = field.Name
		m.fields, m.from = append(m.fields, column), append(m.from, at)
	}
	return m
}

func (m *mapping) apply(row rows.Row) rows.Row {
	for i, at := range m.from {
		m.row[i] = row[at]
	}
	return m.row
}

// outgoing is a ledger's batch as its channel gets it.
func (r *run) outgoing(batch *ledger.Batch) channel.Batch {
	var id []byte
	var whole rows.Row
	return channel.Batch{
		PushID: r.push.PushID, ID: r.ids.batch(batch.Number, batch.People), Fields: r.fields, KeyAt: r.mapping.keyAt, HasHead: r.push.HasHead,
		Size: int(batch.People.GetCardinality()), Choices: r.gate.Choices(), Link: r.Unsubscribes.Links(r.push.Messaging),
		Withdrawn: r.gate.Withdrawn(batch.People, r.people.Each),
		People: func(use func([]byte, rows.Row) error) error {
			return r.people.Each(batch.People, func(at uint32, row rows.Row) error {
				id = r.ids.appendDelivery(id[:0], at)
				whole = r.gate.AppendFields(append(whole[:0], r.mapping.apply(row)...), row)
				return use(id, whole)
			})
		},
	}
}

// CleanReason makes what an outside system says fit to store and show.
func CleanReason(reason string) string {
	// Masking comes before the last cut, which could leave half a phone unrecognised.
	if reason = strings.TrimSpace(model.MaskText(model.Shorten(reason, 2*maxReasonLetters))); reason == "" {
		return "no reason was given"
	}
	return model.Shorten(reason, maxReasonLetters)
}

// verdicts gathers people by outcome and reason.
type verdicts struct {
	list []ledger.Verdict
	at   map[verdictKey]int
}

type verdictKey struct {
	outcome model.Outcome
	reason  string
	batch   int
}

func (v *verdicts) add(outcome model.Outcome, reason string, row uint32) {
	v.addOf(0, outcome, reason, row)
}

func (v *verdicts) addOf(batch int, outcome model.Outcome, reason string, row uint32) {
	key := verdictKey{outcome, reason, batch}
	at, known := v.at[key]
	if !known {
		if v.at == nil {
			v.at = map[verdictKey]int{}
		}
		if reason = CleanReason(reason); outcome == model.OutcomeDelivered {
			reason = ""
		}
		at, v.at[key] = len(v.list), len(v.list)
		v.list = append(v.list, ledger.Verdict{Outcome: outcome, Reason: reason, People: roaring.New(), Batch: batch})
	}
	v.list[at].People.Add(row)
}
