package upkeep

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/ledger"
	"crowdpick/pipeline/pick"
	"crowdpick/pipeline/rows"
	"crowdpick/store"
)

const (
	remedyRestore = "stop the server, keep a copy of the data folder, and restore a backup"
	remedyFile    = "put the file back from a backup, or delete the package and make it again"
)

// inspection is one check of a data folder.
type inspection struct {
	*Keeper
	ctx context.Context
	// records is the snapshot, and latest the store that says whether what is amiss has been removed since.
	records, latest *store.Store
	report          model.DataReport
}

// Check holds the store to itself, and the files and journals to the store. It changes nothing.
func (k *Keeper) Check(ctx context.Context) (model.DataReport, error) {
	i := &inspection{Keeper: k, ctx: ctx, report: model.DataReport{Findings: []model.Finding{}}}
	// bbolt cannot check a file that is being written, so a snapshot is checked.
	err := k.withWorkDir(func(dir string) (err error) {
		if _, err := k.Snapshots.Snapshot(dir); errors.Is(err, io.EOF) {
			i.report.Add("store", "it is cut short: "+err.Error(), remedyRestore)
			return nil
		} else if err != nil {
			return files.LocalFailure("check", err)
		}
		if err = checkPages(dir); err == nil {
			i.records, err = openCopy(dir, k.Clock)
		}
		if err != nil {
			i.report.Add("store", strings.ReplaceAll(err.Error(), dir, k.Config.Get().Server.DataDir), remedyRestore)
			return nil
		}
		defer i.records.Close()
		if i.latest = k.Live; i.latest == nil {
			i.latest = i.records
		}
		return i.run()
	})
	return i.report, err
}

func checkPages(dir string) error {
	stopped, err := store.OpenStopped(dir)
	if err != nil {
		return err
	}
	defer stopped.Close()
	return stopped.CheckPages()
}

func (i *inspection) run() error {
	if err := i.records.Check(); err != nil {
		for problem := range strings.SplitSeq(err.Error(), "\n") {
			i.report.Add("store", problem, remedyRestore)
		}
		// Files cannot be held to records that are wrong.
		return nil
	}
	err := eachOf(i.ctx, i.checkPackage, func(page model.Page) (model.List[model.Package], error) {
		return i.records.Packages(model.PackageFilter{Page: page})
	})
	if err != nil {
		return err
	}
	err = eachOf(i.ctx, i.checkPush, func(page model.Page) (model.List[model.Push], error) {
		return i.records.Pushes(model.PushFilter{Page: page})
	})
	if err != nil {
		return err
	}
	if err := errors.Join(i.checkProfiles(), i.checkAudiences()); err != nil {
		return err
	}
	return i.findOrphans()
}

func eachOf[T any](ctx context.Context, use func(T) error, list func(model.Page) (model.List[T], error)) error {
	for page := (model.Page{}); ctx.Err() == nil; {
		some, err := list(page)
		for at := 0; at < len(some.Items) && err == nil; at++ {
			err = use(some.Items[at])
		}
		if page.Cursor = some.Next; err != nil || some.Next == "" {
			return err
		}
	}
	return context.Cause(ctx)
}

func (i *inspection) checkPackage(pkg model.Package) error {
	if i.report.Packages++; !pkg.PullStatus.Ready() || !pkg.FileRemovedAt.IsZero() {
		return nil
	}
	i.report.Files++
	problem, err := i.fileProblem(pkg)
	if err != nil {
		return fmt.Errorf("the package files cannot be checked: %w", err)
	}
	side := filepath.Join(i.Config.Get().Server.DataDir, dropsFolder, path.Base(pkg.FTPPath))
	sideErr := pick.ReadDrops(side, func(rows.Row) error { return nil })
	if now, err := i.latest.Package(pkg.PackageCode); err != nil || !now.FileRemovedAt.IsZero() {
		return nil
	}
	subject := fmt.Sprintf("package %s (%s)", model.Quote(pkg.PackageName), pkg.PackageCode)
	if problem != "" {
		i.report.Add(subject, problem, remedyFile)
	}
	if sideErr != nil {
		i.report.Add(subject, "its side file "+side+" is missing or damaged, so whom it dropped cannot be told", "put it back from a backup, or leave an empty file there; the package itself is not affected")
	}
	return nil
}

// fileProblem fails if the fault is the server's, and not this file's.
func (i *inspection) fileProblem(pkg model.Package) (string, error) {
	content, err := i.Files.Open(i.ctx, pkg.FTPPath)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return pkg.FTPPath + " is missing", nil
	case err != nil && (i.ctx.Err() != nil || i.Files.Ping(i.ctx) != nil):
		return "", err
	case err != nil:
		return err.Error(), nil
	}
	defer content.Close()
	sum := sha256.New()
	switch size, err := io.Copy(sum, content); {
	case err != nil:
		return err.Error(), context.Cause(i.ctx)
	case size != pkg.Bytes:
		return fmt.Sprintf("%s has %d bytes in place of %d", pkg.FTPPath, size, pkg.Bytes), nil
	case hex.EncodeToString(sum.Sum(nil)) != pkg.SHA256:
		return pkg.FTPPath + " does not match its checksum", nil
	}
	return "", nil
}

func (i *inspection) checkPush(push model.Push) error {
	if i.report.Pushes++; !push.DetailsRemovedAt.IsZero() {
		return nil
	}
	dir := ledger.Dir(i.Config.Get().Server.DataDir, push.PushID)
	journalErr, copyErr := ledger.CheckJournal(dir, push.Counts), i.checkCopy(dir, push)
	if now, err := i.latest.Push(push.PushID); err != nil || !now.DetailsRemovedAt.IsZero() {
		return nil
	}
	subject := fmt.Sprintf("push %d to %s", push.PushID, push.Channel)
	if journalErr != nil {
		i.report.Add(subject, journalErr.Error(), "stop the server before you put a journal back, and take one from after the push's last batch")
	}
	if copyErr != nil {
		i.report.Add(subject, copyErr.Error(), "stop the server and remove people.offsets there, to have the package copied again; if that is gone, put both files back from a backup")
	}
	return nil
}

// checkCopy also holds a copy to its package's checksum, if the package is there to give the header.
func (i *inspection) checkCopy(dir string, push model.Push) error {
	path, size, err := ledger.CheckCopy(dir, push.Counts.Total)
	if err != nil || path == "" {
		return err
	}
	pkg, err := i.records.Package(push.PackageCode)
	if err != nil {
		return nil
	}
	original, err := files.OpenPackage(i.ctx, i.Files, pkg)
	if err != nil {
		return nil
	}
	defer original.Close()
	sum := sha256.New()
	if _, err := io.CopyN(sum, original, pkg.Bytes-size); err != nil {
		return nil // The package's own check has told of that.
	}
	records, err := os.Open(path)
	if err != nil {
		return err
	}
	defer records.Close()
	if _, err = io.Copy(sum, records); err == nil && hex.EncodeToString(sum.Sum(nil)) != pkg.SHA256 {
		return fmt.Errorf("%s does not match the checksum of its package", path)
	}
	return err
}

func pushOf(folder string) (model.PushID, bool) {
	id, err := strconv.ParseInt(folder, 10, 64)
	return model.PushID(id), err == nil
}

// findOrphans lists the files before it asks who owns any, so that work in progress is not taken for an orphan.
func (i *inspection) findOrphans() error {
	places := []string{pushesFolder, dropsFolder}
	if i.Config.Get().FTP == nil {
		places = append(places, filepath.Join(filesFolder, i.Config.Get().PackageDir()))
	}
	listed := make([][]string, len(places))
	for at, place := range places {
		var err error
		if listed[at], err = namesIn(i.Config.Get().Server.DataDir, place); err != nil {
			return files.LocalFailure("check", err)
		}
	}
	owners, err := i.latest.Owners()
	if err != nil {
		return err
	}
	for at, place := range places {
		for _, name := range listed[at] {
			code := store.CodePattern.FindString(name)
			orphan := code != "" && strings.HasPrefix(name, code+".csv") && !owners.Packages[model.PackageCode(code)]
			if id, ours := pushOf(name); ours && place == pushesFolder {
				orphan = !owners.Pushes[id]
			}
			if path := filepath.Join(i.Config.Get().Server.DataDir, place, name); orphan && exists(path) {
				i.report.Add(path, "it belongs to no package or push", "remove it, as it may hold personal data")
			}
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
