package files_test

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
)

func TestLocalFilesArePrivate(t *testing.T) {
	p := localPlace(t)
	must(t, p.Upload(t.Context(), final, strings.NewReader("a")))
	for path, want := range map[string]fs.FileMode{"/": 0o700, "/packages": 0o700, final: 0o600} {
		info, err := os.Stat(filepath.Join(p.root, path))
		must(t, err)
		if got := info.Mode().Perm(); got != want {
			t.Errorf("%s has mode %v, want %v", path, got, want)
		}
	}
}

func TestLocalStoreFollowsNoLinkOutOfItsFolder(t *testing.T) {
	p, outside := localPlace(t), place{root: t.TempDir()}
	must(t, p.Ping(t.Context()))
	must(t, os.Symlink(outside.root, filepath.Join(p.root, "packages")))
	wantFailure(t, p.Upload(t.Context(), final, strings.NewReader("a")), "files.io", false, final)
	outside.wantNames(t, "/")
}

func TestLocalFileShortenedWhileReadIsNoCleanEnd(t *testing.T) {
	p := localPlace(t)
	must(t, p.Upload(t.Context(), final, strings.NewReader("12345")))
	file, err := p.Open(t.Context(), final)
	must(t, err)
	defer file.Close()
	must(t, os.Truncate(filepath.Join(p.root, final), 2))
	_, err = io.ReadAll(file)
	wantFailure(t, err, "files.size", false, "2 bytes arrived in place of 5")
}

func TestLocalFailureTellsAFullDiskFromOtherFaults(t *testing.T) {
	codes := map[syscall.Errno]model.FailureCode{syscall.ENOSPC: "spool.full", syscall.EDQUOT: "spool.full", syscall.EIO: "spool.io"}
	for errno, code := range codes {
		err := files.LocalFailure("spool", &fs.PathError{Op: "write", Path: "a.csv", Err: errno})
		wantFailure(t, err, code, false, "a.csv", errno.Error(), "data_dir")
	}
}
