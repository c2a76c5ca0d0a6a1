// Package intake makes packages of files that people upload and that other systems hand in.
package intake

import (
	"cmp"
	"errors"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/turns"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/pick"
	"crowdpick/pipeline/sheet"
)

// maxReading bounds the memory of workbooks and of dedup, since intake holds no queue's slot.
const maxReading = 2

// Intake takes files in. It is safe for concurrent use.
type Intake struct {
	config     *config.Live
	picker     *pick.Picker
	normalizer dedup.Normalizer
	shelf      shelf
	// reading holds one token for each file that is being read.
	reading turns.Limit
}

// New makes an Intake.
func New(picker *pick.Picker) *Intake {
	cfg := picker.Config.Get()
	return &Intake{
		config: picker.Config, picker: picker, normalizer: dedup.Normalizer{PhonePrefix: cfg.Pick.PhonePrefix},
		shelf:   shelf{dir: cfg.Server.WorkDir(), clock: picker.Clock, held: map[model.UploadID]*upload{}},
		reading: make(turns.Limit, maxReading),
	}
}

func (in *Intake) sheetOptions(encoding string, hasHead *bool) sheet.Options {
	options := sheet.Options{Encoding: cmp.Or(encoding, in.config.Get().Files.Encoding), WorkDir: in.config.Get().Server.WorkDir()}
	if hasHead != nil && *hasHead {
		options.Header = sheet.HeaderYes
	} else if hasHead != nil {
		options.Header = sheet.HeaderNo
	}
	return options
}

func newDraft(caller model.Caller, origin model.Origin, name, operator string, tags []string) (draft model.Package, err error) {
	draft.Origin = origin
	if draft.PackageName, err = model.CleanName("packageName", name); err != nil {
		return draft, err
	}
	if draft.Tags, err = model.CleanTags("tags", tags); err != nil {
		return draft, err
	}
	return draft, model.Queueing{Operator: operator}.Apply(&draft, caller)
}

// refusal turns a fault in a file into a refusal of the request's field that gave the file.
func refusal(field string, err error) error {
	if problem, ok := errors.AsType[*sheet.Problem](err); ok {
		return model.Invalid(field, "%v", problem)
	}
	return err
}

var errNobody = &sheet.Problem{Message: "it holds no people; check that it is the right file, and set hasHead to false if its only line is a person"}
