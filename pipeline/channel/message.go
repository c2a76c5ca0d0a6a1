package channel

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
)

const pushIDField = "pushId"

// LoadField names the load in what a channel sends for one.
const LoadField = "load"

// message is one person, as a broker gets them.
type message struct{ deliveryID, key, body []byte }

func acceptsMessages(fields []model.Column) error {
	return refuseNames(fields, pushIDField, model.DeliveryIDField)
}

// messagesOf reads a batch to its end, so that one which cannot be read reaches nobody.
func messagesOf(batch Batch) ([]message, error) {
	if batch.Events != nil {
		return eventMessages(batch)
	}
	messages, fields := make([]message, 0, batch.Size), membersOf(batch)
	body := append(batch.appendOrigin(nil), ',')
	shared := len(body)
	err := batch.People(func(deliveryID []byte, row rows.Row) error {
		body = append(fields.append(body[:shared], deliveryID, row), '}')
		key := deliveryID
		if batch.KeyAt >= 0 && len(row[batch.KeyAt]) > 0 {
			key = row[batch.KeyAt]
		}
		if batch.IsJSON && key[0] == '"' {
			key, _ = jsontext.AppendUnquote(nil, key) // It is valid JSON.
		}
		messages = append(messages, message{bytes.Clone(deliveryID), bytes.Clone(key), bytes.Clone(body)})
		return nil
	})
	return messages, err
}
