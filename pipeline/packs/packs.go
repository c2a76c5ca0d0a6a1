// Package packs is what operators do with packages once they exist.
package packs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"

	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/pick"
	"crowdpick/pipeline/rows"
	"crowdpick/store"
)

const sampleRows = 10

// Packs is the operations on packages.
type Packs struct {
	store  *store.Store
	files  files.Store
	picker *pick.Picker
}

// New makes the operations.
func New(records *store.Store, stored files.Store, picker *pick.Picker) *Packs {
	return &Packs{store: records, files: stored, picker: picker}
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
	if pkg.PullStatus == model.PullPulling {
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
	pkg, content, err := p.open(ctx, code)
	if err != nil {
		return nil, err
	}
	if err := p.audit(caller, model.AuditDownloaded, pkg); err != nil {
		return nil, errors.Join(err, content.Close())
	}
	return &verified{ReadCloser: content, pkg: pkg, sum: sha256.New()}, nil
}

func (p *Packs) audit(caller model.Caller, action model.AuditAction, pkg model.Package) error {
	return p.store.Audit(caller.Name, model.AuditEntry{Action: action, Target: string(pkg.PackageCode), Name: pkg.PackageName})
}

func (p *Packs) open(ctx context.Context, code model.PackageCode) (model.Package, io.ReadCloser, error) {
	pkg, err := p.store.Package(code)
	if err != nil {
		return pkg, nil, err
	}
	if !pkg.PullStatus.Ready() {
		return pkg, nil, model.Errorf(model.CodeConflict, "package %s is at status %d (%s) and has no file; it gets one at status 3",
			model.Quote(pkg.PackageName), pkg.PullStatus, pkg.PullStatus)
	}
	content, err := p.files.Open(ctx, pkg.FTPPath)
	return pkg, content, err
}

type verified struct {
	io.ReadCloser
	pkg model.Package
	sum hash.Hash
}

func (v *verified) Read(into []byte) (int, error) {
	n, err := v.ReadCloser.Read(into)
	v.sum.Write(into[:n])
	if errors.Is(err, io.EOF) && hex.EncodeToString(v.sum.Sum(nil)) != v.pkg.SHA256 {
		return 0, changed(v.pkg)
	}
	return n, err
}

func changed(pkg model.Package) error {
	return model.Lasting("file.changed", fmt.Errorf("%s is no longer the file that was picked; generate the package again", pkg.FTPPath))
}

// Sample reads a package's first rows, masked unless an operator asks, which is audited.
func (p *Packs) Sample(ctx context.Context, caller model.Caller, request model.SampleRequest) (model.Sample, error) {
	if request.Reveal && !caller.Role.Covers(model.RoleOperator) {
		return model.Sample{}, model.Errorf(model.CodeForbidden, "revealing personal data needs an operator's token, and %s is a %s", caller.Name, caller.Role)
	}
	pkg, content, err := p.open(ctx, request.PackageCode)
	if err != nil {
		return model.Sample{}, err
	}
	defer content.Close()
	sample := model.Sample{Columns: pkg.Columns, Rows: [][]string{}, Revealed: request.Reveal}
	reader := rows.NewReader(content)
	for header := pkg.HasHead; int64(len(sample.Rows)) < min(sampleRows, pkg.PeopleNumber); header = false {
		row, err := reader.Read()
		if _, ours := errors.AsType[*model.Failure](err); ours {
			return model.Sample{}, err
		} else if err != nil || len(row) != len(pkg.Columns) {
			return model.Sample{}, changed(pkg)
		}
		if !header {
			sample.Add(row.Strings())
		}
	}
	if request.Reveal {
		err = p.audit(caller, model.AuditRevealed, pkg)
	}
	return sample, err
}
