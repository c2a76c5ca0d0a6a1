package channel

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
)

// members writes people as the members of a JSON object.
type members struct {
	// names holds `,"NAME":` for each field.
	names  [][]byte
	isJSON bool
}

func membersOf(batch Batch) members {
	names := make([][]byte, len(batch.Fields))
	for i, field := range batch.Fields {
		names[i] = append(appendString([]byte{','}, []byte(field.Name)), ':')
	}
	return members{names, batch.IsJSON}
}

func (m members) append(out, deliveryID []byte, row rows.Row) []byte {
	out = appendString(append(out, `"`+model.DeliveryIDField+`":`...), deliveryID)
	for i, name := range m.names {
		if !m.isJSON {
			out = appendString(append(out, name...), row[i])
		} else if row[i] != nil {
			out = append(append(out, name...), row[i]...)
		}
	}
	return out
}

// appendOrigin opens a JSON object with the batch's push or load.
func (b Batch) appendOrigin(out []byte) []byte {
	if b.Load != "" {
		return appendString(append(out, `{"`+LoadField+`":`...), []byte(b.Load))
	}
	return strconv.AppendInt(append(out, `{"`+pushIDField+`":`...), int64(b.PushID), 10)
}

func appendString(out, text []byte) []byte {
	// The error only tells of bytes that are not UTF-8, which it has written as U+FFFD.
	out, _ = jsontext.AppendQuote(out, text)
	return out
}
