package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"crowdpick/internal/model"
	"crowdpick/pipeline/broker"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/sheet"
)

// extractor makes rows of JSON objects.
type extractor struct {
	paths []string
	// strict refuses any other field.
	strict bool
}

// newExtractor reads the fields that are mapped or, without a mapping, those of a profile's update.
func newExtractor(mapped map[string]string) extractor {
	if len(mapped) == 0 {
		return extractor{paths: []string{userField, deviceField, tagsField}, strict: true}
	}
	paths := append(slices.Collect(maps.Values(mapped)), userField, deviceField)
	slices.Sort(paths)
	return extractor{paths: slices.Compact(paths)}
}

func (x extractor) layout() layout {
	read := layout{key: userField, isJSON: true}
	for _, path := range x.paths {
		read.fields = append(read.fields, field{Column: model.Column{Name: path}})
	}
	return read
}

type object map[string]jsontext.Value

// extract gives a row, or says what is wrong without repeating the text.
func (x extractor) extract(text []byte) (_ rows.Row, fault string) {
	var whole object
	if err := json.Unmarshal(text, &whole); errors.Is(err, jsontext.ErrDuplicateName) {
		return nil, "it names a field twice; keep one"
	} else if err != nil || whole == nil {
		return nil, "it is not one JSON object in UTF-8; write one object a line"
	}
	for name := range whole {
		if x.strict && !slices.Contains(x.paths, name) {
			return nil, `it has a field other than userId, did and tags; move it into tags, or name what is to be loaded in the load's fields`
		}
	}
	row := make(rows.Row, len(x.paths))
	for i, path := range x.paths {
		row[i] = whole.at(path)
	}
	return row, ""
}

// at follows a path with dots, and gives nil for what is absent. A name that holds the dots itself comes first.
func (o object) at(path string) []byte {
	first, rest, nested := strings.Cut(path, ".")
	if value, ok := o[path]; ok || !nested {
		return value
	}
	var inner object
	if json.Unmarshal(o[first], &inner) != nil {
		return nil
	}
	return inner.at(rest)
}

// asText rewrites a row of JSON values as a file or a channel shows them.
func asText(row rows.Row) {
	for i, value := range row {
		switch jsontext.Value(value).Kind() {
		case jsontext.KindString:
			row[i], _ = jsontext.AppendUnquote([]byte{}, value) // It has been parsed.
		case jsontext.KindNull:
			row[i] = nil
		}
	}
}

// linesReader reads JSON Lines.
type linesReader struct {
	*input
	extractor
}

func (r *linesReader) read(ctx context.Context, to *pipe) error {
	return r.through(ctx, to, func(lines lines) error { return r.each(r.input, lines) })
}

func (x extractor) each(content io.Reader, lines lines) error {
	in := rows.NewLineReader(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), sheet.MaxLineBytes)
	for {
		text, long, end := in.Next()
		if end != nil && end != io.EOF { //nolint:errorlint // A wrapped one is a transfer cut short.
			return end
		}
		var err error
		if long {
			err = lines.bad(in.Number, fmt.Sprintf("it is longer than %d MiB; write one object a line", sheet.MaxLineBytes>>20))
		} else if text = bytes.TrimSpace(text); len(text) > 0 {
			err = x.hand(in.Number, text, lines)
		}
		if err != nil || end != nil {
			return err
		}
	}
}

func (x extractor) hand(number int64, text []byte, lines lines) error {
	row, fault := x.extract(text)
	if fault != "" {
		return lines.bad(number, fault)
	}
	return lines.row(number, row)
}

// topicReader reads one JSON object a message. Its position is the group's, which the broker keeps.
type topicReader struct {
	*attempt
	extractor
}

func (*topicReader) position() (string, float64) { return "", 0 }

func (*topicReader) close() {}

func (r *topicReader) read(ctx context.Context, to *pipe) error {
	from := r.spec.From
	group := broker.Group{Name: from.Group, Topic: from.Topic, Batch: to.batchRows}
	return broker.ConsumeGroup(ctx, r.config.Brokers[from.Broker], group, func(ctx context.Context, messages []broker.Message) error {
		for _, message := range messages {
			place := origin{message.Offset, fmt.Sprint("partition ", message.Partition)}
			if row, fault := r.extract(message.Value); fault != "" {
				to.drop(model.DropUnreadable, place, fault)
			} else if err := to.row(ctx, place, row); err != nil {
				return err
			}
		}
		return to.flush(ctx)
	})
}
