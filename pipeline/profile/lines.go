package profile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
)

// The lines of a request are applied so many, or so many bytes, at a time.
const (
	batchLines = 2000
	batchBytes = 1 << 20
)

// ParseLine reads {"userId","did","tags":{…}}. An id may be text or a whole number.
func ParseLine(line []byte) (update Update, err error) {
	line = bytes.Clone(bytes.TrimSpace(line))
	if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
		return update, errors.New("is not UTF-8 text; save it as UTF-8")
	}
	if !bytes.HasPrefix(line, []byte("{")) || !json.Valid(line) {
		return update, errors.New(`is not one JSON object; write each person on a line, like {"userId":"7","tags":{"city":"Paris"}}`)
	}
	written, ok := splitLine(line)
	if !ok {
		if written, err = decodeLine(line); err != nil {
			return update, errors.New(model.MaskText(strings.TrimPrefix(err.Error(), "the document: ")))
		}
	}
	if update.UserID, err = JSONID(model.ProfileKey, written.userID); err != nil {
		return update, err
	}
	if update.DID, err = JSONID(model.ProfileDevice, written.did); err != nil {
		return update, err
	}
	update.Tags = make([]Field, 0, len(written.tags))
	for _, tag := range written.tags {
		field, err := JSONField(tag.name, tag.value)
		if err != nil {
			return update, err
		}
		update.Tags = append(update.Tags, field)
	}
	return update, nil
}

// JSONID reads a userId or did from one valid JSON value. It is nil for none and for null.
func JSONID(name string, value json.RawMessage) ([]byte, error) {
	switch {
	case len(value) == 0 || value[0] == 'n':
		return nil, nil
	case value[0] == '"':
		return []byte(unquote(value)), nil
	case len(bytes.TrimLeft(value, "-0123456789")) == 0:
		return value, nil
	}
	return nil, fmt.Errorf("%s is neither text nor a whole number; put it in quotes", name)
}

// JSONField gives the Field of one valid JSON value. Text in RFC 3339 makes a new tag a time.
func JSONField(name string, value json.RawMessage) (Field, error) {
	field := Field{Name: name, Type: model.TagNumber, Text: value}
	switch value[0] {
	case 'n':
		field.Text = nil
	case 't', 'f':
		field.Type = model.TagBool
	case '[':
		field.Type = model.TagList
	case '{':
		return field, tagFault(name, errors.New("has an object for a value; give each of its keys a tag of its own"))
	case '"':
		text := unquote(value)
		field.Type, field.Text = model.TagText, append([]byte{}, text...)
		if isInstant(text) {
			field.Type = model.TagTime
		}
	}
	return field, nil
}

func isInstant(text string) bool {
	if len(text) < len("2006-01-02T15:04:05Z") || text[10] != 'T' {
		return false
	}
	_, err := time.Parse(time.RFC3339, text)
	return err == nil
}

func tagFault(name string, err error) error {
	return fmt.Errorf("tag %s %w", model.Quote(model.MaskText(model.Shorten(name, 2*model.MaxProfileTagName))), err)
}

// ApplyLines applies JSON Lines as they arrive. If reading fails, the result is that of the lines before.
func (p *Profiles) ApplyLines(origin string, body io.Reader) (model.ProfileResult, error) {
	result := model.ProfileResult{Errors: []model.ProfileFault{}}
	lines := rows.NewLineReader(body, model.MaxProfileLineBytes)
	for ended := false; !ended; {
		updates, unread, readErr := readBatch(lines)
		applied, err := p.Apply(origin, updates)
		if err != nil {
			return result, err
		}
		faults := slices.Concat(applied.Errors, unread.Errors)
		slices.SortFunc(faults, func(a, b model.ProfileFault) int { return cmp.Compare(a.Line, b.Line) })
		applied.Rejected, applied.Errors = applied.Rejected+unread.Rejected, faults
		result.Add(applied)
		if ended = errors.Is(readErr, io.EOF); readErr != nil && !ended {
			return result, model.Errorf(model.CodeInvalid, "the body broke off in line %d: %v; the good lines before it are kept, and sending them again does no harm", lines.Number, readErr)
		}
	}
	return result, nil
}

func readBatch(lines *rows.LineReader) (updates []Update, unread model.ProfileResult, err error) {
	for size := 0; err == nil && len(updates) < batchLines && size < batchBytes; {
		var line []byte
		var long bool
		if line, long, err = lines.Next(); err != nil && !errors.Is(err, io.EOF) {
			break
		}
		size += len(line)
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); long {
			unread.Reject(lines.Number, "is over 1 MiB, which is the limit; send the tags in several lines")
		} else if len(line) == 0 {
			continue
		} else if update, fault := ParseLine(line); fault != nil {
			unread.Reject(lines.Number, fault.Error())
		} else {
			update.Line = lines.Number
			updates = append(updates, update)
		}
	}
	return updates, unread, err
}
