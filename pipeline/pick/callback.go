package pick

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/store"
)

// Callback takes an executor's report. It answers once that is stored and the slot is free; the
// file of a success is checked after.
func (p *Picker) Callback(ctx context.Context, caller model.Caller, callback model.Callback) (model.Package, error) {
	pkg, err := p.callback(ctx, caller, callback)
	// An executor reports, and is not to read.
	pkg.Attempts, pkg.History = []model.Attempt{}, []model.HistoryEntry{}
	return pkg, err
}

func (p *Picker) callback(ctx context.Context, caller model.Caller, callback model.Callback) (model.Package, error) {
	switch {
	case callback.Success == nil:
		return model.Package{}, model.Invalid("success", "is missing; say true or false")
	case callback.PeopleNumber != nil && *callback.PeopleNumber < 0:
		return model.Package{}, model.Invalid("peopleNumber", "is below zero; give the number of records without the header, or leave it out")
	}
	callback.Remark = model.MaskText(model.Shorten(strings.TrimSpace(callback.Remark), maxRemarkLetters))
	if pkg, settled, err := p.settles(callback); settled {
		return pkg, err
	}
	if !callback.Succeeded() {
		return p.report(caller.Name, callback, errors.New(cmp.Or(callback.Remark, "executor.failed: it gave no reason; see the job's log")))
	}
	if _, err := p.Files.Size(ctx, callback.FTPPath); err != nil {
		// The same callback may have come twice, and the file of the first be gone already.
		if pkg, settled, err := p.settles(callback); settled {
			return pkg, err
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = model.Invalid("ftpPath", "there is no file %s on the FTP server; upload it before calling back", callback.FTPPath)
		}
		return model.Package{}, err
	}
	return p.report(caller.Name, callback, nil)
}

// settles reports whether a callback is refused or repeated, whatever is on the FTP server.
func (p *Picker) settles(callback model.Callback) (pkg model.Package, settled bool, err error) {
	if pkg, err = p.Store.Package(callback.PackageCode); err == nil {
		_, settled, err = store.Addressee(&pkg, callback)
	}
	return pkg, settled || err != nil, err
}

// report stores how an execution ended: well, or else because of cause.
func (p *Picker) report(by string, callback model.Callback, cause error) (model.Package, error) {
	if cause == nil {
		return p.Store.Report(by, callback, store.Failure{})
	}
	pkg, err := p.Store.Report(by, callback, p.failure(callback.PackageCode, cause))
	if err == nil {
		p.logFailure(pkg, cause)
	}
	return pkg, err
}
