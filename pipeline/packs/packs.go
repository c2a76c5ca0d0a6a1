// Package packs is what operators do with packages once they exist.
package packs

import (
	"context"
	"errors"
	"io"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/turns"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/operation"
	"crowdpick/pipeline/pick"
	"crowdpick/pipeline/rows"
	"crowdpick/store"
)

// Packs is the operations on packages.
type Packs struct {
	store  *store.Store
	files  files.Store
	picker *pick.Picker
	config *config.Live
	engine *operation.Engine
	// counting holds a token while an overlap is counted.
	counting turns.Limit
	// zipping holds a token while an xlsx is made.
	zipping turns.Limit
}

// New makes the operations.
func New(records *store.Store, stored files.Store, picker *pick.Picker) *Packs {
	return &Packs{
		store: records, files: stored, picker: picker, config: picker.Config, engine: picker.Operations,
		counting: make(turns.Limit, 1), zipping: make(turns.Limit, 1),
	}
}

// Package reads a package with its live progress.
func (p *Packs) Package(code model.PackageCode) (model.Package, error) {
	pkg, err := p.store.Package(code)
	p.addProgress(&pkg)
	return pkg, err
}

// List lists packages with their live progress.
func (p *Packs) List(filter model.PackageFilter) (model.List[model.Package], error) {
	list, err := p.store.Packages(filter)
	for i := range list.Items {
		p.addProgress(&list.Items[i])
	}
	return list, err
}

func (p *Packs) addProgress(pkg *model.Package) {
	if pkg.OpenAttempt() != nil || pkg.PullStatus == model.PullDistincting {
		pkg.Progress = p.picker.ProgressOf(pkg.PackageCode, pkg.Attempt)
	}
}

// SetPriority changes the priority of a package that waits.
func (p *Packs) SetPriority(caller model.Caller, request model.SetPriority) (model.Package, error) {
	if request.Priority == nil {
		return model.Package{}, model.Invalid("priority", "is missing; give %d (last) to %d (first)", model.MinPriority, model.MaxPriority)
	}
	if err := request.Priority.Check(); err != nil {
		return model.Package{}, err
	}
	return p.store.SetPriority(caller.Name, request.PackageCode, *request.Priority)
}

// Download opens a package's file and audits that. Reading ends in an error, and not in io.EOF,
// unless the file is the one that was picked.
func (p *Packs) Download(ctx context.Context, caller model.Caller, code model.PackageCode) (io.ReadCloser, error) {
	pkg, err := p.store.Package(code)
	if err != nil {
		return nil, err
	}
	content, err := files.OpenPackage(ctx, p.files, pkg)
	if err != nil {
		return nil, err
	}
	if err := p.audit(caller, model.AuditDownloaded, pkg); err != nil {
		return nil, errors.Join(err, content.Close())
	}
	return content, nil
}

func (p *Packs) audit(caller model.Caller, action model.AuditAction, pkg model.Package) error {
	return p.store.Audit(caller.Name, model.AuditEntry{Action: action, Target: string(pkg.PackageCode), Name: pkg.PackageName, PackageCode: pkg.PackageCode})
}

var errEnough = errors.New("the sample is full")

// Sample reads a package's first rows, masked unless an operator asks, which is audited.
func (p *Packs) Sample(ctx context.Context, caller model.Caller, request model.SampleRequest) (model.Sample, error) {
	if err := caller.MayReveal(request.Reveal); err != nil {
		return model.Sample{}, err
	}
	pkg, err := p.store.Package(request.PackageCode)
	if err != nil {
		return model.Sample{}, err
	}
	sample := model.Sample{Columns: pkg.Columns, Rows: [][]string{}, Revealed: request.Reveal}
	err = files.EachPerson(ctx, p.files, pkg, func(row rows.Row) error {
		if sample.Add(row.Strings()); len(sample.Rows) == model.SampleRows {
			return errEnough
		}
		return nil
	})
	switch {
	case err != nil && !errors.Is(err, errEnough):
		return model.Sample{}, err
	case request.Reveal:
		return sample, p.audit(caller, model.AuditRevealed, pkg)
	}
	return sample, nil
}
