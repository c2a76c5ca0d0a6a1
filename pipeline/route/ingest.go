package route

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"crowdpick/internal/model"
	"crowdpick/pipeline/route/formula"
	"crowdpick/store"
)

const (
	// maxIngests large requests are read at once.
	maxIngests = 2
	// maxBadLines in one request mean that it is no JSON Lines at all.
	maxBadLines = 10_000
	// A parcel ends with the line that brings it to parcelBytes, or with its parcelLines-th.
	parcelBytes, parcelLines = 256 << 10, 1000
)

// Ingest stores JSON Lines for an HTTP input: all of them, or with an error none.
func (r *Routes) Ingest(ctx context.Context, name model.InputName, body io.Reader) (none model.Ingested, _ error) {
	in, err := r.httpInput(name)
	if err != nil {
		return none, err
	}
	text, done, err := r.readBody(ctx, body)
	defer done()
	if err != nil {
		return none, err
	}
	parts, accepted, dead := in.split(text)
	if len(dead) > maxBadLines {
		return none, model.Errorf(model.CodeInvalid, "over %d lines are no JSON objects, so nothing was stored; send one event on each line", maxBadLines)
	}
	usage, err := r.Store.InputUsage(name)
	if err != nil {
		return none, err
	} else if mib := r.Config.Get().Routes.DiskMiB; max(usage.Inbox.Bytes, usage.Letters.Bytes) >= int64(mib)<<20 {
		return none, model.Errorf(model.CodeUnavailable, "input %s has %d events to handle and %d dead letters, and one of these fills its %d MiB; nothing was stored, so send it again later",
			name, usage.Inbox.Events, usage.Letters.Events, mib)
	}
	if err := r.Store.Ingest(name, parts, dead); err != nil {
		return none, err
	}
	in.countIn(len(dead))
	in.countBad(dead)
	nudge(in.bell)
	return model.Ingested{Accepted: accepted, DeadLetters: int64(len(dead))}, nil
}

func (r *Routes) httpInput(name model.InputName) (*input, error) {
	inputs := r.table.Load().inputs
	brokered := func(name model.InputName) bool {
		_, _, brokered := name.Split()
		return brokered
	}
	switch {
	case name == "":
		return nil, model.Invalid("input", "is missing; add ?input=NAME, with the input of a route")
	case brokered(name):
		return nil, model.Invalid("input", "%s is a broker's; send its events there, or name an input without a slash", model.Quote(name))
	case inputs[name] == nil:
		return nil, model.Errorf(model.CodeNotFound, "%s; an input exists once a route names it", model.Unknown("input", name, slices.DeleteFunc(slices.Sorted(maps.Keys(inputs)), brokered)))
	}
	return inputs[name], nil
}

// readBody lets only a few large bodies be in memory at once. Small ones wait for nobody.
func (r *Routes) readBody(ctx context.Context, body io.Reader) (_ []byte, done func(), _ error) {
	var text bytes.Buffer
	done = func() {}
	body = transform.NewReader(body, unicode.BOMOverride(transform.Nop))
	_, err := text.ReadFrom(io.LimitReader(body, parcelBytes))
	if err == nil && text.Len() == parcelBytes {
		if err := r.ingesting.Take(ctx); err != nil {
			return nil, done, err
		}
		done = r.ingesting.Release
		_, err = text.ReadFrom(io.LimitReader(body, model.MaxIngestBytes-parcelBytes+1))
	}
	switch all := text.Bytes(); {
	case err != nil:
		err = model.Errorf(model.CodeInvalid, "the body did not arrive whole, so nothing was stored: %v", err)
	case len(all) > model.MaxIngestBytes:
		err = model.Errorf(model.CodeTooLarge, "the body is over the limit of %d MiB, so nothing was stored; send less at once", model.MaxIngestBytes>>20)
	case bytes.HasPrefix(all, []byte("\x1f\x8b")), bytes.HasPrefix(all, []byte("PK\x03\x04")):
		err = model.Errorf(model.CodeInvalid, "the body is compressed; send plain JSON Lines")
	}
	return text.Bytes(), done, err
}

// split parts the lines into parcels and dead letters. One event may also take several lines.
func (in *input) split(text []byte) (parts [][]byte, accepted int64, dead []store.Letter) {
	var compact bytes.Buffer
	if text = bytes.TrimSpace(text); bytes.IndexByte(text, '\n') >= 0 && json.Compact(&compact, text) == nil {
		text = compact.Bytes()
	}
	var decoder formula.Decoder
	now, lines := in.routes.Store.Now(), parcelLines
	for line := range bytes.FieldsFuncSeq(text, func(letter rune) bool { return letter == '\n' || letter == '\r' }) {
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		} else if len(line) > model.MaxEventBytes || line[0] != '{' || !jsontext.Value(line).IsValid(jsontext.AllowDuplicateNames(true)) {
			_, problem := decode(&decoder, line)
			if dead = append(dead, in.letter(line, now, problem)); len(dead) > maxBadLines {
				break
			}
			continue
		}
		if lines == parcelLines || len(parts[len(parts)-1]) >= parcelBytes {
			parts, lines = append(parts, nil), 0
		}
		parts[len(parts)-1], lines, accepted = append(append(parts[len(parts)-1], line...), '\n'), lines+1, accepted+1
	}
	return parts, accepted, dead
}

func (in *input) readInbox(ctx context.Context, from source) error {
	for ctx.Err() == nil {
		parcels, err := in.routes.Store.Inbox(in.name, 2*parcelBytes)
		if err != nil {
			return err
		} else if len(parcels) == 0 {
			select {
			case <-ctx.Done():
			case <-in.bell:
			}
			continue
		}
		var events []arrival
		for _, parcel := range parcels {
			offset := int64(parcel.Number) * parcelLines
			for line := range bytes.Lines(parcel.Lines) {
				events = append(events, arrival{raw: line[:len(line)-1], at: parcel.At, offset: offset})
				offset++
			}
		}
		if err := in.handle(ctx, from, events); err != nil {
			return err
		} else if err := in.routes.Store.ClearInbox(in.name, parcels[len(parcels)-1].Number); err != nil {
			return err
		}
	}
	return ctx.Err()
}
