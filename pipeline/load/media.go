package load

import (
	"cmp"
	"context"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
)

// field is one value of each row.
type field struct {
	model.Column
	// Type is empty if the medium does not know it.
	Type model.ColumnType
	// zone is how a time is meant.
	zone *time.Location
}

// layout describes rows.
type layout struct {
	fields []field
	// key names the field that tells the person, if one is known to.
	key string
	// isJSON is true if each value is JSON. A nil one is then absent, and not NULL.
	isJSON bool
}

// reader is a medium that rows come from.
type reader interface {
	layout() layout
	// read hands on all that follows the pipe's checkpoint. It succeeds only at the true end, which a live medium has not.
	read(ctx context.Context, to *pipe) error
	// position tells where reading would go on after the last row handed on, and how much of all that is.
	position() (cursor string, fraction float64)
	close()
}

// writer is a medium that rows go to.
type writer interface {
	habits() habits
	// write has all but the refused rows durably on return, unless the writer is not resumable. They are valid only during the call.
	write(ctx context.Context, b *batch) ([]refusal, error)
	// finish follows the last row, and may have something to remark.
	finish(ctx context.Context, progress *model.LoadProgress) (remark string, _ error)
	close()
}

// habits are what a pipe must know of its writer.
type habits struct {
	batchRows int
	// resumable is false if each attempt must write all.
	resumable bool
	// recall, if set, must see the rows that earlier attempts have written.
	recall func(rows.Row)
}

// refusal is a row that a writer has not taken.
type refusal struct {
	index  int
	reason string
}

// batch is rows that are written together, and where each came from.
type batch struct {
	rows.Kept
	origins []origin
}

// origin places a row: of is a message's partition, or empty.
type origin struct {
	line int64
	of   string
}

func (a *attempt) openReader(ctx context.Context) (reader, error) {
	switch from := a.spec.From; {
	case from.Source != "":
		return a.openTable(ctx)
	case from.Package != "":
		return a.openPackage()
	case from.Topic != "":
		return &topicReader{a, newExtractor(a.spec.Fields)}, nil
	case from.Feed:
		return a.openFeed(), nil
	default:
		return a.openFile(ctx)
	}
}

func (a *attempt) openWriter(written layout) (writer, error) {
	switch to := a.spec.To; {
	case to.File != "":
		return a.createFile(written)
	case to.Channel != "":
		return a.openChannel(written)
	default:
		return a.openProfiles(written)
	}
}

// words says what a load reads and writes.
func (p plan) words() (from, to string) {
	switch from = string(p.spec.From.File); {
	case p.spec.From.Source != "":
		from = string(p.spec.From.Source)
	case p.spec.From.Package != "":
		from = string(p.spec.From.Package)
	case p.spec.From.Topic != "":
		from = "kafka:" + p.spec.From.Topic
	case p.spec.From.Feed:
		from = "feed"
	}
	return from, cmp.Or(string(p.spec.To.File), string(p.spec.To.Channel), "profiles")
}
