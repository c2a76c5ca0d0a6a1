// Package files keeps package files, on an FTP server or in a local folder.
package files

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

const (
	codePath  model.FailureCode = "files.path"
	codeProbe model.FailureCode = "files.probe"

	// cleanupLimit is short, as a cancelled Publish waits for its cleanup.
	cleanupLimit = time.Second
)

// Store is a place for files. Paths are absolute and slash-separated.
//
// Its errors are *model.Failure, except that a call whose context has ended returns the context's error. The failure
// for a missing file also matches fs.ErrNotExist.
type Store interface {
	// Upload makes missing folders, writes the file and checks its stored size. An error of content is returned as it is.
	Upload(ctx context.Context, path string, content io.Reader) error
	// Rename makes missing folders and replaces an existing target.
	Rename(ctx context.Context, from, to string) error
	// Open gives a reader that ends with io.EOF only after the whole file.
	Open(ctx context.Context, path string) (io.ReadCloser, error)
	Size(ctx context.Context, path string) (int64, error)
	// Remove takes a missing file as removed.
	Remove(ctx context.Context, path string) error
	// Ping checks that the store can be reached, without writing a file.
	Ping(ctx context.Context) error
}

// New gives the configured FTP server or, without one, a folder in the data folder. It does not connect.
func New(cfg *config.Config) (Store, error) {
	if cfg.FTP == nil {
		return localStore{dir: filepath.Join(cfg.Server.DataDir, "files")}, nil
	}
	return newFTPStore(*cfg.FTP)
}

// Publish makes content appear under final, whole or not at all. After a failure it tries, briefly, to remove temp.
func Publish(ctx context.Context, s Store, temp, final string, content io.Reader) error {
	if err := CheckPath(final); err != nil {
		return err
	}
	err := s.Upload(ctx, temp, content)
	if err == nil {
		err = s.Rename(ctx, temp, final)
	}
	if err != nil {
		cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupLimit)
		defer cancel()
		_ = s.Remove(cleanup, temp)
	}
	return err
}

// Probe tries all that a package needs of dir: it publishes a small file there, reads it back and removes it.
func Probe(ctx context.Context, s Store, dir string) error {
	content := "crowdpick-probe-" + rand.Text()
	name := path.Join(dir, content)
	if err := Publish(ctx, s, name+".part", name, strings.NewReader(content)); err != nil {
		return err
	}
	return errors.Join(readBack(ctx, s, name, content), s.Remove(ctx, name))
}

func readBack(ctx context.Context, s Store, name, want string) error {
	file, err := s.Open(ctx, name)
	if err != nil {
		return err
	}
	defer file.Close()
	got, err := io.ReadAll(file)
	if err == nil && string(got) != want {
		return model.Lasting(codeProbe, fmt.Errorf("read %s: it differs from what was written; check what alters files there", name))
	}
	return err
}

// CheckPath refuses a path that could leave the store, or be taken for more than a path.
func CheckPath(path string) error {
	var remedy string
	switch {
	case !strings.HasPrefix(path, "/"):
		remedy = "begin it with /"
	case strings.Contains(path, `\`):
		remedy = "separate its folders with /"
	case slices.Contains(strings.Split(path, "/"), ".."):
		remedy = `write it without ".."`
	case !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl):
		remedy = "write it in UTF-8, without control characters"
	default:
		return nil
	}
	return model.Lasting(codePath, fmt.Errorf("%s is not a usable path; %s", model.Quote(path), remedy))
}
