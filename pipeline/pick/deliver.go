package pick

import (
	"context"
	"errors"
	"os"

	"crowdpick/internal/clock"
	"crowdpick/internal/failpoint"
	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/selection"
)

// withSpool gives work a folder and an empty spool, and removes them after.
func (p *Picker) withSpool(pkg model.Package, meter *meter, work func(dir string, spool *spool) error) error {
	dir, err := os.MkdirTemp(p.Config.Get().Server.WorkDir(), string(pkg.PackageCode)+"-*")
	if err != nil {
		return spoolFailure(err)
	}
	defer os.RemoveAll(dir)
	spool, err := newSpool(dir, meter, rows.BufferSize)
	if err != nil {
		return err
	}
	defer spool.close()
	return work(dir, spool)
}

// deliver makes what fill writes the outcome of a package's attempt.
func (p *Picker) deliver(ctx context.Context, pkg model.Package, meter *meter, fill func(dir string, spool *spool) (model.PackageFile, error)) error {
	return p.withSpool(pkg, meter, func(dir string, spool *spool) error {
		return p.send(ctx, pkg, spool, func() (model.PackageFile, error) { return fill(dir, spool) })
	})
}

func (p *Picker) send(ctx context.Context, pkg model.Package, spool *spool, fill func() (model.PackageFile, error)) error {
	path := p.layout.final(pkg.PackageCode)
	if pkg.TagExclusion != nil {
		path = p.layout.picked(pkg.PackageCode)
	}
	return p.sendAs(ctx, pkg, spool, path, nil, fill, func(file model.PackageFile) error {
		_, err := p.Complete(model.BySystem, Report{PackageCode: pkg.PackageCode, Attempt: pkg.Attempt, File: &file})
		return err
	})
}

// sendAs uploads a spool while fill writes it, gives it its name and commits. A cancel may still come
// between the last two; its cleanup then waits for the lock, and removes the file. rivals are
// those that a tag dedup reads.
func (p *Picker) sendAs(ctx context.Context, pkg model.Package, spool *spool, path string, rivals []model.PackageCode, fill func() (model.PackageFile, error), commit func(model.PackageFile) error) error {
	staging := p.layout.staging(pkg.PackageCode, pkg.Attempt)
	if pkg.PullStatus == model.PullDistincting {
		staging = p.layout.staging(pkg.PackageCode, 0)
	}
	upload := startUpload(ctx, p.Files, staging, spool)
	defer upload.close()
	file, err := fill()
	if err != nil {
		return err
	}
	file.PeopleNumber, file.FTPPath = file.Counts.Written, path
	if file.Bytes, err = spool.finish(); err != nil {
		return err
	}
	failpoint.At(failpoint.FileSpooled)
	if file.SHA256, err = upload.finish(ctx, file); err != nil {
		return err
	}
	failpoint.At(failpoint.FileUploaded)
	unlock, err := p.naming.lock(ctx, pkg.PackageCode)
	if err != nil {
		return err
	}
	defer unlock()
	if err := p.stillWanted(pkg, rivals); err != nil {
		return err
	}
	if err := spool.keepDrops(p.layout.drops(path)); err != nil {
		return err
	}
	if err := p.Files.Rename(ctx, staging, path); err != nil {
		return err
	}
	failpoint.At(failpoint.FileRenamed)
	p.persist(ctx, func() error {
		err = commit(file)
		return err
	})
	failpoint.At(failpoint.FileCommitted)
	return err
}

func (p *Picker) stillWanted(pkg model.Package, rivals []model.PackageCode) error {
	if pkg.PullStatus == model.PullNew {
		return nil
	}
	now, err := p.Store.Package(pkg.PackageCode)
	if err == nil && (now.PullStatus != pkg.PullStatus || now.Attempt != pkg.Attempt) {
		return model.Errorf(model.CodeConflict, "the attempt is over")
	}
	if err == nil && pkg.PullStatus == model.PullDistincting {
		return p.Store.CheckRivals(pkg, rivals)
	}
	return err
}

// Receive makes a package, at status 3, of the people whom fill hands over. The draft has its name,
// owner, origin, tags and columns.
func (p *Picker) Receive(ctx context.Context, by string, draft model.Package, fill func(workDir string, sink selection.Sink) (model.Counts, error)) (made model.Package, err error) {
	reservation, err := p.Store.Reserve(draft.PackageName)
	if err != nil {
		return made, err
	}
	failpoint.At(failpoint.UploadReserved)
	draft.PackageCode, draft.Attempt = reservation.PackageCode, reservation.Attempt
	err = p.withSpool(draft, &meter{clock: clock.System{}}, func(dir string, spool *spool) error {
		return p.sendAs(ctx, draft, spool, p.layout.final(draft.PackageCode), nil, func() (model.PackageFile, error) {
			if err := spool.begin(draft.PackageFile); err != nil {
				return model.PackageFile{}, err
			}
			counts, err := fill(dir, spool)
			return described(draft, counts), err
		}, func(file model.PackageFile) (err error) {
			failpoint.At(failpoint.UploadRenamed)
			draft.PackageFile = file
			made, err = p.Store.Receive(by, draft, reservation)
			return err
		})
	})
	if err != nil {
		return made, errors.Join(err, p.Store.PostponeTimer(reservation, 0))
	}
	return made, nil
}
