package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"crowdpick/internal/model"
)

const (
	localStage = "files"

	codeLocalMissing model.FailureCode = localStage + ".missing"
	codeLocalSize    model.FailureCode = localStage + ".size"

	privateFile   = 0o600
	privateFolder = 0o700
)

// LocalFailure classifies an error of the local disk as stage+".full" or stage+".io".
func LocalFailure(stage string, err error) *model.Failure {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return model.Lasting(model.FailureCode(stage+".full"), fmt.Errorf("%w; free some space on the disk of server.data_dir", err))
	}
	return model.Lasting(model.FailureCode(stage+".io"), fmt.Errorf("%w; check the disk and the permissions of server.data_dir", err))
}

// localStore keeps files under dir, which no path or symbolic link can leave.
type localStore struct{ dir string }

func (s localStore) Upload(ctx context.Context, path string, content io.Reader) error {
	if err := CheckPath(path); err != nil {
		return err
	}
	out := &outgoing{content: content}
	return out.outcome(s.do(ctx, "write "+path, func(root *os.Root) error {
		name := inRoot(path)
		if err := root.MkdirAll(filepath.Dir(name), privateFolder); err != nil {
			return err
		}
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, privateFile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := out.copyTo(ctx, file); err != nil {
			return err
		}
		if err := cmp.Or(file.Sync(), syncFolders(root, name)); err != nil {
			return err
		}
		stored, err := fileSize(root.Stat(name))
		return cmp.Or(err, checkSize(stored, out.sent))
	}))
}

func (s localStore) Rename(ctx context.Context, from, to string) error {
	if err := cmp.Or(CheckPath(from), CheckPath(to)); err != nil {
		return err
	}
	return s.do(ctx, "rename "+from+" to "+to, func(root *os.Root) error {
		if err := root.MkdirAll(filepath.Dir(inRoot(to)), privateFolder); err != nil {
			return err
		}
		if err := root.Rename(inRoot(from), inRoot(to)); err != nil {
			return err
		}
		return syncFolders(root, inRoot(to))
	})
}

func (s localStore) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	if err := CheckPath(path); err != nil {
		return nil, err
	}
	action := "read " + path
	in := &incoming{ctx: ctx, classify: func(err error) error { return localStoreFailure(ctx, action, err) }}
	err := s.do(ctx, action, func(root *os.Root) error {
		file, err := root.Open(inRoot(path))
		if err != nil {
			return err
		}
		in.body, in.release = file, file.Close
		if in.size, err = fileSize(file.Stat()); err != nil {
			_ = file.Close()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return in, nil
}

func (s localStore) Size(ctx context.Context, path string) (size int64, err error) {
	if err := CheckPath(path); err != nil {
		return 0, err
	}
	err = s.do(ctx, "measure "+path, func(root *os.Root) (err error) {
		size, err = fileSize(root.Stat(inRoot(path)))
		return err
	})
	return size, err
}

func (s localStore) Remove(ctx context.Context, path string) error {
	if err := CheckPath(path); err != nil {
		return err
	}
	return s.do(ctx, "remove "+path, func(root *os.Root) error {
		if err := root.Remove(inRoot(path)); errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		return syncFolders(root, inRoot(path))
	})
}

func (s localStore) Ping(ctx context.Context) error {
	return s.do(ctx, "open the folder of package files", func(*os.Root) error { return nil })
}

func (s localStore) do(ctx context.Context, action string, work func(*os.Root) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := os.MkdirAll(s.dir, privateFolder); err != nil {
		return localStoreFailure(ctx, action, err)
	}
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return localStoreFailure(ctx, action, err)
	}
	defer root.Close()
	return localStoreFailure(ctx, action, work(root))
}

func localStoreFailure(ctx context.Context, action string, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, fs.ErrNotExist):
		return model.Lasting(codeLocalMissing, fmt.Errorf("%s: %w", action, errMissing))
	case errors.As(err, new(sizeError)):
		return model.Lasting(codeLocalSize, fmt.Errorf("%s: %w; check what else writes to server.data_dir", action, err))
	}
	return LocalFailure(localStage, fmt.Errorf("%s: %w", action, err))
}

func inRoot(absolute string) string { return path.Join(".", absolute) }

// fileSize takes a folder for a missing file, as FTP servers do.
func fileSize(info fs.FileInfo, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	if info.IsDir() {
		return 0, fs.ErrNotExist
	}
	return info.Size(), nil
}

// syncFolders makes a change of name durable. Any folder above it may be new, so all are synced.
func syncFolders(root *os.Root, name string) error {
	for name != "." {
		name = path.Dir(name)
		folder, err := root.Open(name)
		if err != nil {
			return err
		}
		if err := cmp.Or(folder.Sync(), folder.Close()); err != nil {
			return err
		}
	}
	return nil
}
