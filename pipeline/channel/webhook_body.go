package channel

import (
	"bytes"
	"io"
	"sync"
	"sync/atomic"

	"crowdpick/pipeline/rows"
)

// payload is the body of a webhook's request, in a buffer that later batches use again.
type payload struct {
	text   []byte
	people int
	// unfinished counts the readers that have not reached the end.
	unfinished atomic.Int32
}

var payloads = sync.Pool{New: func() any { return new(payload) }}

func newPayload() *payload { return payloads.Get().(*payload) }

// release gives up the buffer, unless net/http may still read it: it can go on writing after it has returned.
func (p *payload) release() {
	if p.unfinished.Load() == 0 {
		payloads.Put(p)
	}
}

func (p *payload) encode(batch Batch) error {
	text := batch.appendOrigin(p.text[:0])
	if batch.Events != nil {
		text = appendString(append(text, `,"route":`...), []byte(batch.Events.Route))
	}
	text = appendString(append(text, `,"batchId":`...), []byte(batch.ID))
	if batch.PushID == 0 && batch.Load == "" && batch.Events == nil {
		text = append(text, `,"test":true`...)
	}
	text = append(text, `,"rows":[`...)
	fields, people := membersOf(batch), 0
	err := batch.People(func(deliveryID []byte, row rows.Row) error {
		if people++; people > 1 {
			text = append(text, ',')
		}
		if batch.Events != nil {
			text = batch.appendEvent(text, people-1, deliveryID, row)
		} else {
			text = append(fields.append(append(text, '{'), deliveryID, row), '}')
		}
		return nil
	})
	text = append(text, "]}"...)
	p.text, p.people = text, people
	return err
}

func (p *payload) open() (io.ReadCloser, error) {
	p.unfinished.Add(1)
	return io.NopCloser(&payloadReader{payload: p, rest: bytes.NewReader(p.text)}), nil
}

type payloadReader struct {
	payload *payload
	rest    *bytes.Reader
}

func (r *payloadReader) Read(into []byte) (int, error) {
	n, err := r.rest.Read(into)
	if n > 0 && r.rest.Len() == 0 {
		r.payload.unfinished.Add(-1)
	}
	return n, err
}
