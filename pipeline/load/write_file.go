package load

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"crowdpick/internal/config"
	"crowdpick/internal/disk"
	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/rows"
)

// fileWriter writes a file like a package's, which appears whole or not at all.
type fileWriter struct {
	files  files.Store
	target config.LoadFile
	isJSON bool
	part   *os.File
	out    *rows.Writer
}

func (a *attempt) createFile(written layout) (_ writer, err error) {
	target := strings.ReplaceAll(string(a.spec.To.File), config.RunPlaceholder, strconv.Itoa(a.record.Run.Run))
	w := &fileWriter{files: a.Files, target: config.LoadFile(target), isJSON: written.isJSON}
	if _, onFTP := w.target.FTPPath(); onFTP {
		w.part, err = os.CreateTemp(a.config.Server.WorkDir(), "load-*")
	} else if err = os.MkdirAll(filepath.Dir(target), 0o700); err == nil {
		w.part, err = os.OpenFile(target+disk.PartSuffix, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	}
	if err != nil {
		return nil, w.failure(err)
	}
	w.out = rows.NewWriter(w.part)
	return w, w.failure(w.out.Write(rows.FromStrings(written.names())))
}

func (w *fileWriter) failure(err error) error {
	if err == nil {
		return nil
	}
	return model.Lasting(codeFile, fmt.Errorf("cannot write %s: %w; check the disk and the permissions", w.target, err))
}

func (*fileWriter) habits() habits { return habits{batchRows: bulkRows} }

func (w *fileWriter) write(_ context.Context, b *batch) ([]refusal, error) {
	for _, row := range b.Rows() {
		if w.isJSON {
			asText(row)
		}
		if err := w.out.Write(row); err != nil {
			return nil, w.failure(err)
		}
	}
	return nil, nil
}

func (w *fileWriter) finish(ctx context.Context, _ *model.LoadProgress) (string, error) {
	if err := w.out.Flush(); err != nil {
		return "", w.failure(err)
	}
	remark := "wrote " + string(w.target)
	if path, onFTP := w.target.FTPPath(); onFTP {
		if _, err := w.part.Seek(0, io.SeekStart); err != nil {
			return "", w.failure(err)
		}
		return remark, files.Publish(ctx, w.files, path+disk.PartSuffix, path, w.part)
	}
	return remark, w.failure(disk.PutInPlace(w.part.Name(), string(w.target)))
}

func (w *fileWriter) close() {
	_ = w.part.Close()
	_ = os.Remove(w.part.Name()) // It is gone if it has been renamed.
}
