package pick

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"crowdpick/internal/failpoint"
	"crowdpick/internal/model"
	"crowdpick/store"
)

// dedupByTags takes a package from status 5 to 6. One runs at a time, and its commit checks that no
// rival has finished meanwhile, so two packages cannot both keep a person.
func (p *Picker) dedupByTags(ctx context.Context, pkg model.Package, meter *meter) error {
	for {
		rivals, err := p.Store.Rivals(pkg)
		if err != nil {
			return err
		}
		if err = p.dedupAgainst(ctx, pkg, rivals, meter); err == nil || ctx.Err() != nil {
			return err
		}
		// A rival that was deleted while it was read is no rival any more.
		if !errors.Is(err, store.ErrNewRival) && !slices.ContainsFunc(rivals, p.deleted) {
			return err
		}
	}
}

func (p *Picker) deleted(pkg model.Package) bool {
	_, err := p.Store.Package(pkg.PackageCode)
	return model.CodeOf(err) == model.CodeNotFound
}

func (p *Picker) dedupAgainst(ctx context.Context, pkg model.Package, rivals []model.Package, meter *meter) error {
	failpoint.At(failpoint.DedupBegun)
	checked, final := make([]model.PackageCode, len(rivals)), p.layout.final(pkg.PackageCode)
	for i, rival := range rivals {
		checked[i] = rival.PackageCode
	}
	return p.withSpool(pkg, meter, func(dir string, spool *spool) error {
		fill := func() (model.PackageFile, error) { return p.withoutRivals(ctx, pkg, rivals, dir, spool) }
		return p.sendAs(ctx, pkg, spool, final, checked, fill, func(file model.PackageFile) error {
			failpoint.At(failpoint.DedupRenamed)
			_, err := p.Store.CompleteTagDedup(store.Outcome{PackageCode: pkg.PackageCode, Attempt: pkg.Attempt, File: &file}, checked)
			if errors.Is(err, store.ErrNewRival) {
				_ = p.Files.Remove(ctx, final) // If it stays, the next round replaces it.
			}
			return err
		})
	})
}

func (p *Picker) withoutRivals(ctx context.Context, pkg model.Package, rivals []model.Package, dir string, spool *spool) (model.PackageFile, error) {
	earlier, err := os.Open(p.layout.drops(pkg.FTPPath))
	if err != nil {
		return model.PackageFile{}, spoolFailure(err)
	}
	defer earlier.Close()
	if err := errors.Join(spool.continueDrops(earlier), spool.begin(pkg.PackageFile)); err != nil {
		return model.PackageFile{}, err
	}
	// Its picked file is whole, though nobody else may use it.
	picked := pkg
	picked.PullStatus = model.PullSuccess
	counts, err := p.Operations.WithoutTagged(ctx, picked, rivals, dir, spool, spool.watchRows(append(rivals, pkg)))
	if err != nil {
		return model.PackageFile{}, err
	}
	maps.Copy(counts.Dropped, pkg.Counts.Dropped)
	counts.Read, counts.KeptEmpty = pkg.Counts.Read, min(pkg.Counts.KeptEmpty, counts.Written)
	return described(pkg, counts), nil
}
