package load

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/profile"
	"crowdpick/pipeline/rows"
)

// profileWriter makes an update of each row.
type profileWriter struct {
	*attempt
	written          layout
	origin           string
	userAt, deviceAt int
	tags             []tagColumn
	// missing is nil unless those who are not found are to be cleared.
	missing *missing

	updates []profile.Update
	fields  []profile.Field
}

// tagColumn is a field that is a tag.
type tagColumn struct {
	profile.Field
	at int
	// zone is set for times that are not in the server's.
	zone *time.Location
}

func (a *attempt) openProfiles(written layout) (writer, error) {
	w := &profileWriter{attempt: a, written: written, origin: "load:" + string(a.record.Name), userAt: written.at(userField), deviceAt: written.at(deviceField)}
	for _, name := range slices.Sorted(maps.Keys(a.spec.Types)) {
		if written.at(name) < 0 && !w.spreads() {
			return nil, fmt.Errorf("in the load's types, %s", model.Unknown("tag", name, written.names()))
		} else if _, err := a.Profiles.Declare(w.origin, model.TagDeclaration{Name: name, Type: a.spec.Types[name]}); err != nil {
			return nil, err
		}
	}
	for at, f := range written.fields {
		if at == w.userAt || at == w.deviceAt {
			continue
		} else if err := w.addTag(at, f); err != nil {
			return nil, err
		}
	}
	// Apply is quickest on names in order.
	slices.SortFunc(w.tags, func(a, b tagColumn) int { return cmp.Compare(a.Name, b.Name) })
	if a.spec.Missing == config.MissingClear {
		w.missing = newMissing(w)
	}
	return w, nil
}

// spreads is true if each row has all its tags in one object.
func (w *profileWriter) spreads() bool { return w.written.isJSON && len(w.spec.Fields) == 0 }

// addTag also sees to it that what its source masks is masked as a tag.
func (w *profileWriter) addTag(at int, f field) (err error) {
	if err := profile.CheckName(f.Name); err != nil {
		return fmt.Errorf("%s %w; do so in the load's fields", model.Quote(model.MaskText(f.Name)), err)
	}
	column := tagColumn{Field: profile.Field{Name: f.Name, Type: model.TagText, Loose: true}, at: at}
	if f.Type.IsNumber() {
		column.Type = model.TagNumber
	} else if f.Type.HasDay() {
		column.Type = model.TagTime
	}
	if f.Type.HasDayAndTime() && f.zone.String() != w.config.Server.Timezone.Location.String() {
		column.zone = f.zone
	}
	if w.tags = append(w.tags, column); f.Kind == model.KindPlain || f.Hash != "" {
		return nil
	}
	var known model.ProfileTag
	isNew := w.Profiles.Read(func(v *profile.View) (err error) {
		known, err = v.Tag("", f.Name)
		return err
	}) != nil
	if isNew || known.Type == model.TagText && known.Kind == model.KindPlain {
		_, err = w.Profiles.Declare(w.origin, model.TagDeclaration{Name: f.Name, Type: model.TagText, Kind: &f.Kind})
	}
	return err
}

func (*profileWriter) close() {}

func (w *profileWriter) habits() habits {
	h := habits{batchRows: bulkRows, resumable: true}
	if w.missing != nil {
		h.recall = func(row rows.Row) {
			if update, err := w.whom(row); err == nil {
				w.missing.found([]profile.Update{update})
			}
		}
	}
	return h
}

func (w *profileWriter) whom(row rows.Row) (update profile.Update, err error) {
	id := func(name string, at int) []byte {
		if at < 0 {
			return nil
		} else if !w.written.isJSON {
			return row[at]
		}
		text, fault := profile.JSONID(name, row[at])
		err = cmp.Or(err, fault)
		return text
	}
	update.UserID, update.DID = id(userField, w.userAt), id(deviceField, w.deviceAt)
	return update, err
}

var zeroDate = []byte("0000-00-00")

// cell gives the tag's field for a cell of a table or file.
func (c *tagColumn) cell(text []byte) profile.Field {
	f := c.Field
	if f.Text = text; c.Type == model.TagTime && bytes.HasPrefix(text, zeroDate) {
		f.Text = nil
	} else if c.zone != nil {
		if at, err := time.ParseInLocation(time.DateTime, string(text), c.zone); err == nil {
			f.Text = at.AppendFormat(nil, time.RFC3339Nano)
		}
	}
	return f
}

// jsonFields adds a row's tags to fields. A full load removes one that the row lacks, and any other leaves it.
func (w *profileWriter) jsonFields(row rows.Row) error {
	values := object{}
	for _, tag := range w.tags {
		switch value := row[tag.at]; {
		case value != nil && w.spreads():
			if json.Unmarshal(value, &values) != nil {
				return errors.New(`its tags are not an object; write them like {"city":"Paris"}`)
			}
		case value != nil:
			values[tag.Name] = value
		case w.spec.Mode == model.LoadFull && !w.spreads():
			values[tag.Name] = []byte("null")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		f, err := profile.JSONField(name, []byte(values[name]))
		if err != nil {
			return err
		}
		w.fields = append(w.fields, f)
	}
	return nil
}

func (w *profileWriter) update(row rows.Row) (profile.Update, error) {
	update, err := w.whom(row)
	first := len(w.fields)
	if w.written.isJSON {
		err = cmp.Or(err, w.jsonFields(row))
	} else {
		for i := range w.tags {
			w.fields = append(w.fields, w.tags[i].cell(row[w.tags[i].at]))
		}
	}
	update.Tags = w.fields[first:]
	return update, err
}

func (w *profileWriter) write(_ context.Context, b *batch) (refusals []refusal, _ error) {
	w.updates, w.fields = w.updates[:0], w.fields[:0]
	for i, row := range b.Rows() {
		update, err := w.update(row)
		if update.Line = int64(i); err == nil {
			w.updates = append(w.updates, update)
			continue
		}
		refusals = append(refusals, refusal{i, err.Error()})
		w.missing.found([]profile.Update{update})
	}
	// Before, since a login may move a device to another person.
	w.missing.found(w.updates)
	result, err := w.Profiles.Apply(w.origin, w.updates)
	for i := range int(result.Rejected) {
		// Apply words only so many, which is more than a run lists.
		fault := result.Errors[min(i, len(result.Errors)-1)]
		refusals = append(refusals, refusal{int(fault.Line), fault.Message})
	}
	return refusals, writeFailure(err)
}

func writeFailure(err error) error {
	if _, classified := errors.AsType[*model.Failure](err); err == nil || classified {
		return err
	}
	return model.Passing("profile.write", err)
}

func (w *profileWriter) finish(ctx context.Context, progress *model.LoadProgress) (string, error) {
	if w.missing == nil {
		return "", nil
	}
	return w.missing.clear(ctx, progress)
}
