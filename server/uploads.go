package server

import (
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"

	"crowdpick/internal/model"
	"crowdpick/internal/params"
	"crowdpick/pipeline/intake"
)

const maxFormValueBytes = 4 << 10

var errUploadTooLarge = model.Errorf(model.CodeTooLarge, "the upload is over the limit of %d GiB; split the file and merge its packages, or put it on the FTP server and call receive", model.MaxUploadBytes>>30)

func uploadPackage(files *intake.Intake) handlerFunc {
	return func(w http.ResponseWriter, r *http.Request, caller model.Caller) error {
		form := uploadForm{files: files, caller: caller, values: url.Values{}}
		if err := form.read(w, r); err != nil {
			if form.file != nil {
				form.file.Discard()
			}
			return err
		}
		var reply any
		var err error
		if form.options.PackageName == "" {
			reply, err = form.file.Describe(r.Context(), form.options)
		} else {
			reply, err = form.file.Save(r.Context(), caller, form.options)
		}
		if err == nil {
			writeJSON(w, http.StatusOK, reply)
		}
		return err
	}
}

// uploadForm streams a multipart form, whose parts may come in any order.
type uploadForm struct {
	files   *intake.Intake
	caller  model.Caller
	values  url.Values
	options model.UploadOptions
	file    *intake.Arrival
}

func (f *uploadForm) read(w http.ResponseWriter, r *http.Request) error {
	if r.ContentLength > model.MaxUploadBytes {
		return errUploadTooLarge
	}
	if r.URL.RawQuery != "" {
		return model.Errorf(model.CodeInvalid, "an upload takes no query parameters; make them fields of its form")
	}
	streamed := r.WithContext(r.Context())
	streamed.Body = http.MaxBytesReader(w, r.Body, model.MaxUploadBytes)
	parts, err := streamed.MultipartReader()
	if err != nil {
		return model.Errorf(model.CodeInvalid, `the body is no multipart form; send the file as its part "file", as curl -F file=@list.csv does`)
	}
	for err == nil {
		var part *multipart.Part
		if part, err = parts.NextPart(); err == nil {
			err = f.take(part)
		}
	}
	if err != io.EOF { //nolint:errorlint // A wrapped one is a form that was cut short.
		return formFault(err)
	}
	if f.file == nil {
		return model.Invalid("file", "is missing; send the file as the part of that name")
	}
	return nil
}

func (f *uploadForm) take(part *multipart.Part) (err error) {
	name := part.FormName()
	switch {
	case name == "file" && f.file != nil:
		return model.Invalid("file", "is given twice; upload one file at a time")
	case name == "file":
		f.file, err = f.files.Arrive(f.caller, part.FileName(), part)
		return err
	}
	value, err := io.ReadAll(io.LimitReader(part, maxFormValueBytes+1))
	if err != nil {
		return err
	}
	f.values.Add(name, string(value))
	if err := params.Decode(f.values, &f.options); err != nil {
		return err
	}
	if len(value) > maxFormValueBytes {
		return model.Invalid(name, "is longer than %d KiB; shorten it", maxFormValueBytes>>10)
	}
	return nil
}

func formFault(err error) error {
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return errUploadTooLarge
	}
	if _, local := errors.AsType[*model.Failure](err); local || model.CodeOf(err) != model.CodeInternal {
		return err
	}
	return model.Errorf(model.CodeInvalid, "the form did not arrive whole: %s; send it again", model.MaskText(model.Shorten(err.Error(), 200)))
}
