package channel

import (
	"github.com/go-json-experiment/json/jsontext"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
)

// members writes people as the members of a JSON object. It holds `,"NAME":` for each field.
type members [][]byte

func membersOf(fields []model.Column) members {
	names := make(members, len(fields))
	for i, field := range fields {
		names[i] = append(appendString([]byte{','}, []byte(field.Name)), ':')
	}
	return names
}

func (m members) append(out, deliveryID []byte, row rows.Row) []byte {
	out = appendString(append(out, `"`+model.DeliveryIDField+`":`...), deliveryID)
	for i, name := range m {
		out = appendString(append(out, name...), row[i])
	}
	return out
}

func appendString(out, text []byte) []byte {
	// The error only tells of bytes that are not UTF-8, which it has written as U+FFFD.
	out, _ = jsontext.AppendQuote(out, text)
	return out
}
