package files_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"crowdpick/internal/config"
	"crowdpick/internal/ftpd"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
	"crowdpick/pipeline/files"
)

const (
	temp  = "/packages/a.csv.part"
	final = "/packages/a.csv"
)

// place is a store, with the local folder behind it as the independent witness of what it did.
type place struct {
	files.Store
	root  string
	stage model.FailureCode
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ftpStore(t testing.TB, cfg config.FTP) files.Store {
	t.Helper()
	store, err := files.New(&config.Config{FTP: &cfg})
	must(t, err)
	return store
}

func localPlace(t *testing.T) place {
	dir := t.TempDir()
	store, err := files.New(&config.Config{Server: config.Server{DataDir: dir}})
	must(t, err)
	return place{store, filepath.Join(dir, "files"), "files"}
}

func embeddedPlace(t *testing.T) place {
	root := t.TempDir()
	server, err := ftpd.Start(ftpd.Options{Root: root})
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	return place{ftpStore(t, server.Config()), root, "ftp"}
}

func vsftpdPlace(mode config.TLSMode) func(*testing.T) place {
	return func(t *testing.T) place {
		server := testenv.FTP(t, mode)
		return place{ftpStore(t, server.Config), server.Root, "ftp"}
	}
}

func (p place) wantFile(t *testing.T, path string, want []byte) {
	t.Helper()
	if got, err := os.ReadFile(filepath.Join(p.root, path)); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s holds %d bytes (%v), not the %d expected", path, len(got), err, len(want))
	}
}

func (p place) wantNames(t *testing.T, dir string, want ...string) {
	t.Helper()
	got, err := fs.Glob(os.DirFS(filepath.Join(p.root, dir)), "*")
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%s holds %q (%v), want %q", dir, got, err, want)
	}
}

func randomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(data)
	return data
}

func download(ctx context.Context, store files.Store, path string) ([]byte, error) {
	file, err := store.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

func wantFailure(t *testing.T, err error, code model.FailureCode, passing bool, mentions ...string) {
	t.Helper()
	failure, ok := errors.AsType[*model.Failure](err)
	if !ok || failure.Code != code || failure.Passing != passing || errors.Is(err, io.EOF) {
		t.Fatalf("got %v, want %s with passing %t", err, code, passing)
	}
	for _, text := range mentions {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("%q does not mention %q", err, text)
		}
	}
}

func isUnwrapped(err, want error) bool { return errors.Is(err, want) && err.Error() == want.Error() }

// reader runs a function in place of reading.
type reader func([]byte) (int, error)

func (r reader) Read(p []byte) (int, error) { return r(p) }

func TestEveryStore(t *testing.T) {
	places := map[string]func(*testing.T) place{
		"local":           localPlace,
		"embedded":        embeddedPlace,
		"vsftpd":          vsftpdPlace(config.TLSNone),
		"vsftpd explicit": vsftpdPlace(config.TLSExplicit),
		"vsftpd implicit": vsftpdPlace(config.TLSImplicit),
	}
	cases := map[string]func(*testing.T, place){
		"round trip":      roundTrip,
		"overwrite":       overwrite,
		"racing folders":  racingFolders,
		"missing file":    missingFile,
		"failing content": failingContent,
		"cancel":          cancelled,
		"early close":     earlyClose,
		"bad paths":       badPaths,
		"probe":           probe,
	}
	for name, open := range places {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := open(t)
			for name, run := range cases {
				t.Run(name, func(t *testing.T) { run(t, p) })
			}
		})
	}
}

func roundTrip(t *testing.T, p place) {
	contents := map[string][]byte{
		"empty.csv":       {},
		"large.csv":       randomBytes(9<<20 + 1),
		"北京 人群 100%s.csv": []byte("a,\"b\r\nc\"\n"),
	}
	for name, content := range contents {
		path := "/round/一/b/" + name
		must(t, files.Publish(t.Context(), p, "/round/tmp/"+name, path, bytes.NewReader(content)))
		p.wantFile(t, path, content)
		if size, err := p.Size(t.Context(), path); err != nil || size != int64(len(content)) {
			t.Errorf("size of %s: got %d, %v", name, size, err)
		}
		if got, err := download(t.Context(), p, path); err != nil || !bytes.Equal(got, content) {
			t.Errorf("download of %s: got %d bytes, %v", name, len(got), err)
		}
		must(t, p.Remove(t.Context(), path))
	}
	p.wantNames(t, "/round/tmp")
	p.wantNames(t, "/round/一/b")
}

func overwrite(t *testing.T, p place) {
	must(t, p.Upload(t.Context(), "/over/a", strings.NewReader("the first try")))
	must(t, p.Upload(t.Context(), "/over/a.part", strings.NewReader("left by a crash")))
	must(t, files.Publish(t.Context(), p, "/over/a.part", "/over/a", strings.NewReader("retry")))
	p.wantFile(t, "/over/a", []byte("retry"))
	p.wantNames(t, "/over", "a")
}

func racingFolders(t *testing.T, p place) {
	names := strings.Split("abcdefgh", "")
	var uploads sync.WaitGroup
	for _, name := range names {
		uploads.Go(func() {
			if err := p.Upload(t.Context(), "/race/1/2/3/"+name, strings.NewReader(name)); err != nil {
				t.Error(err)
			}
		})
	}
	uploads.Wait()
	p.wantNames(t, "/race/1/2/3", names...)
}

func missingFile(t *testing.T, p place) {
	must(t, p.Upload(t.Context(), "/missing/kept", strings.NewReader("kept")))
	for _, path := range []string{"/missing/a", "/missing/folder/a"} {
		_, openErr := p.Open(t.Context(), path)
		_, sizeErr := p.Size(t.Context(), path)
		for _, err := range []error{openErr, sizeErr, p.Rename(t.Context(), path, "/missing/kept")} {
			wantFailure(t, err, p.stage+".missing", false, path)
			if !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%v is not fs.ErrNotExist", err)
			}
		}
		must(t, p.Remove(t.Context(), path))
	}
	p.wantFile(t, "/missing/kept", []byte("kept"))
}

func failingContent(t *testing.T, p place) {
	cut := fmt.Errorf("the spool was cut: %w", io.EOF)
	content := io.MultiReader(bytes.NewReader(randomBytes(1<<20)), iotest.ErrReader(cut))
	if err := files.Publish(t.Context(), p, "/failing/a.part", "/failing/a", content); !isUnwrapped(err, cut) {
		t.Errorf("got %v, want the reader's own error", err)
	}
	p.wantNames(t, "/failing")
}

func cancelled(t *testing.T, p place) {
	must(t, p.Upload(t.Context(), "/cancel/kept", bytes.NewReader(randomBytes(1<<20))))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	file, err := p.Open(ctx, "/cancel/kept")
	must(t, err)
	defer file.Close()
	endless := reader(func(p []byte) (int, error) {
		cancel()
		return len(p), nil
	})
	publishErr := files.Publish(ctx, p, "/cancel/a.part", "/cancel/a", endless)
	_, readErr := io.ReadAll(file)
	for _, err := range []error{publishErr, readErr, p.Ping(ctx), p.Remove(ctx, "/cancel/kept")} {
		if !isUnwrapped(err, context.Canceled) {
			t.Errorf("got %v, want the context's own error", err)
		}
	}
	p.wantNames(t, "/cancel", "kept")
}

func earlyClose(t *testing.T, p place) {
	must(t, p.Upload(t.Context(), "/early/a", bytes.NewReader(randomBytes(16<<20))))
	file, err := p.Open(t.Context(), "/early/a")
	must(t, err)
	_, err = io.ReadFull(file, make([]byte, 10))
	must(t, err)
	must(t, file.Close())
	if _, err := io.Copy(io.Discard, file); err == nil {
		t.Error("a closed file read to a clean end")
	}
}

func badPaths(t *testing.T, p place) {
	for _, path := range []string{"", "a.csv", "/bad/../a", `/bad\a`, "/bad/a\r\nNOOP", "/bad/\x1b[2J", "/bad/\xff"} {
		_, openErr := p.Open(t.Context(), path)
		_, sizeErr := p.Size(t.Context(), path)
		for _, err := range []error{
			openErr, sizeErr, p.Remove(t.Context(), path), p.Upload(t.Context(), path, strings.NewReader("a")),
			p.Rename(t.Context(), path, "/bad/a"), p.Rename(t.Context(), "/bad/a", path),
		} {
			wantFailure(t, err, "files.path", false, fmt.Sprintf("%q", path))
		}
	}
	must(t, files.CheckPath("/packages/a..b.csv"))
}

func probe(t *testing.T, p place) {
	must(t, p.Ping(t.Context()))
	must(t, files.Probe(t.Context(), p, "/probe"))
	p.wantNames(t, "/probe")
	must(t, p.Upload(t.Context(), "/probe/file", strings.NewReader("not a folder")))
	if err := files.Probe(t.Context(), p, "/probe/file/below"); err == nil || !strings.Contains(err.Error(), "/probe/file") {
		t.Errorf("probe below a file: got %v", err)
	}
}
