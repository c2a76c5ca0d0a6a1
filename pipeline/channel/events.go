package channel

import (
	"bytes"
	"encoding/json"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
)

// Events makes a batch a route's. A channel that writes JSON sends each event as it is, in the place of
// its row's first Own fields. The other channels go by the rows alone.
type Events struct {
	Route string
	Own   int
	// Items is in the order of the batch's people.
	Items []Event
}

// Event is one JSON object, without space around it, and the key by which a broker keeps its order.
type Event struct{ Key, Object []byte }

// appendEvent writes an event with its deliveryID, unless that is nil, and the fields that were added to its row.
func (b Batch) appendEvent(out []byte, at int, deliveryID []byte, row rows.Row) []byte {
	object := b.Events.Items[at].Object
	members := bytes.TrimSpace(object[1 : len(object)-1])
	out = append(append(out, '{'), members...)
	empty := len(members) == 0
	add := func(name string, value []byte) {
		if !empty {
			out = append(out, ',')
		}
		out, empty = appendString(append(appendString(out, []byte(freeName(object, name))), ':'), value), false
	}
	if deliveryID != nil {
		add(model.DeliveryIDField, deliveryID)
	}
	for i := b.Events.Own; i < len(row); i++ {
		add(b.Fields[i].Name, row[i])
	}
	return append(out, '}')
}

// freeName puts underscores before a name until it hides none of an event's own.
func freeName(object []byte, name string) string {
	if !bytes.Contains(object, []byte(name)) {
		return name
	}
	var members map[string]json.RawMessage
	_ = json.Unmarshal(object, &members) // It has been read before.
	for members[name] != nil {
		name = "_" + name
	}
	return name
}

// eventMessages leaves the deliveryId to the header, so that an event is forwarded byte for byte.
func eventMessages(batch Batch) ([]message, error) {
	messages := make([]message, 0, batch.Size)
	var ids []byte
	err := batch.People(func(deliveryID []byte, row rows.Row) error {
		event := batch.Events.Items[len(messages)]
		if cap(ids)-len(ids) < len(deliveryID) {
			ids = make([]byte, 0, len(deliveryID)*(batch.Size-len(messages)))
		}
		ids = append(ids, deliveryID...)
		next := message{ids[len(ids)-len(deliveryID):], event.Key, event.Object}
		if len(row) > batch.Events.Own {
			next.body = batch.appendEvent(nil, len(messages), nil, row)
		}
		if len(next.key) == 0 {
			next.key = next.deliveryID
		}
		messages = append(messages, next)
		return nil
	})
	return messages, err
}
