package load

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"crowdpick/internal/model"
	"crowdpick/pipeline/profile"
)

const (
	codeGap model.FailureCode = "load.gap"
	// keyField is the userId or, without one, the did. A topic keeps the order of each key's entries.
	keyField = "key"
)

var feedFields = []string{"seq", "at", "cause", "origin", keyField, userField, deviceField, tagsField}

// feedReader reads the profiles' change feed. Its cursor is in the profiles' own log, so the two agree after a restore.
type feedReader struct {
	extractor
	profiles *profile.Profiles
	name     string
	// fromOldest gives up a cursor, once.
	fromOldest bool
}

func (a *attempt) openFeed() *feedReader {
	r := &feedReader{extractor: extractor{paths: feedFields}, profiles: a.Profiles, name: "load:" + string(a.record.Name)}
	if len(a.spec.Fields) > 0 {
		r.extractor = newExtractor(a.spec.Fields)
	}
	r.fromOldest = a.record.Run.All && a.record.Run.Counts.Read == 0
	return r
}

func (r *feedReader) layout() layout {
	read := r.extractor.layout()
	if slices.Contains(r.paths, keyField) {
		read.key = keyField
	}
	return read
}

func (*feedReader) position() (string, float64) { return "", 0 }

func (*feedReader) close() {}

func (r *feedReader) read(ctx context.Context, to *pipe) (err error) {
	after, known := r.profiles.Cursor(r.name)
	if !known || r.fromOldest {
		after, to.checkpoint.Until = 0, ""
		err = writeFailure(r.profiles.SetCursor(r.name, after))
	}
	for err == nil {
		if last, grown := r.profiles.Last(); last > after {
			after, err = r.send(ctx, to, after)
		} else {
			select {
			case <-ctx.Done():
				err = context.Cause(ctx)
			case <-grown:
			}
		}
	}
	return err
}

// send hands on one batch. Its end is recorded first, so that after a crash the same batch goes again, and not a longer one.
func (r *feedReader) send(ctx context.Context, to *pipe, after uint64) (uint64, error) {
	changes, err := r.profiles.Changes(after, to.batchRows, true)
	switch {
	case model.CodeOf(err) == model.CodeRemoved:
		return after, model.Lasting(codeGap, fmt.Errorf("the entries after %d are no longer kept; bring the receiver up to date in another way, then run the load with --all", after))
	case err != nil:
		return after, model.Passing("profile.read", err)
	case len(changes) == 0:
		last, _ := r.profiles.Last()
		return r.passOver(after, last)
	}
	if until, _ := strconv.ParseUint(to.checkpoint.Until, 10, 64); until >= changes[0].Seq {
		changes = slices.DeleteFunc(changes, func(change model.ProfileChange) bool { return change.Seq > until })
	}
	last := changes[len(changes)-1].Seq
	to.checkpoint.Until = strconv.FormatUint(last, 10)
	err = to.commit()
	for i := 0; i < len(changes) && err == nil; i++ {
		err = r.hand(ctx, to, changes[i])
	}
	if err == nil {
		err = to.flush(ctx)
	}
	if err == nil {
		err = writeFailure(r.profiles.SetCursor(r.name, last))
	}
	return last, err
}

// passOver moves a new cursor past a feed of which nothing is kept, unless an entry has come meanwhile.
func (r *feedReader) passOver(after, last uint64) (uint64, error) {
	if changes, err := r.profiles.Changes(after, 1, false); err != nil || len(changes) > 0 {
		return after, err
	}
	return last, writeFailure(r.profiles.SetCursor(r.name, last))
}

func (r *feedReader) hand(ctx context.Context, to *pipe, change model.ProfileChange) error {
	text, err := json.Marshal(struct {
		model.ProfileChange
		Key string `json:"key,omitempty"`
	}{change, cmp.Or(change.UserID, change.DID)})
	if err != nil {
		return err
	}
	row, fault := r.extract(text)
	if fault != "" {
		return fmt.Errorf("entry %d of the feed: %s", change.Seq, fault)
	}
	return to.row(ctx, origin{line: int64(change.Seq)}, row)
}
