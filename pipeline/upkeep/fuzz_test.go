package upkeep

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"crowdpick/internal/model"
)

// tarOf packs names and contents, given in turn, as another program would.
func tarOf(t testing.TB, entries ...string) []byte {
	var plain bytes.Buffer
	archive := tar.NewWriter(&plain)
	for i := 0; i < len(entries); i += 2 {
		check(t, archive.WriteHeader(&tar.Header{Name: entries[i], Size: int64(len(entries[i+1]))}))
		_, err := io.WriteString(archive, entries[i+1])
		check(t, err)
	}
	check(t, archive.Close())
	return plain.Bytes()
}

func manifestOf(entries ...string) string {
	var sums []string
	for i := 0; i < len(entries); i += 2 {
		sums = append(sums, fmt.Sprintf(`%q:"%x"`, entries[i], sha256.Sum256([]byte(entries[i+1]))))
	}
	return `{"sha256":{` + strings.Join(sums, ",") + `}}`
}

func filesIn(t testing.TB, tree fs.FS) map[string]string {
	contents := map[string]string{}
	check(t, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var content []byte
			content, err = fs.ReadFile(tree, name)
			contents[name] = string(content)
		}
		return err
	}))
	return contents
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The input is the archive before compression, whose checksum would turn away nearly every change.
// No change finds the SHA-256 of other content, so all that is accepted must be the one folder.
func FuzzAnArchiveUnpacksWholeOrIsRefused(f *testing.F) {
	folder := fstest.MapFS{"crowdpick.db": {Data: []byte("store")}, "pushes/1/journal": {Data: []byte("sent")}}
	source := f.TempDir()
	check(f, os.CopyFS(source, folder))
	var packed bytes.Buffer
	check(f, pack(f.Context(), &packed, source, model.Backup{}))
	unzipped, err := gzip.NewReader(&packed)
	check(f, err)
	sound, err := io.ReadAll(unzipped)
	check(f, err)

	own := []string{"crowdpick.db", "store", "pushes/1/journal", "sent"}
	with := func(more ...string) []byte { return tarOf(f, append(own, more...)...) }
	f.Add(sound)
	f.Add(sound[:len(sound)/2])
	f.Add(with())
	f.Add(with(manifestName, manifestOf(own...)))
	f.Add(with(manifestName, manifestOf(own...), "drops/late", "x"))
	f.Add(with("crowdpick.db", "twice", manifestName, manifestOf(own...)))
	f.Add(with("../beside", "x", manifestName, manifestOf(append(own, "../beside", "x")...)))
	f.Add(tarOf(f, own[0], own[1], manifestName, manifestOf(own...)))

	f.Fuzz(func(t *testing.T, plain []byte) {
		var archive bytes.Buffer
		zipped, _ := gzip.NewWriterLevel(&archive, gzip.NoCompression)
		_, _ = zipped.Write(plain) // A buffer takes all.
		check(t, zipped.Close())
		around := t.TempDir()
		dir := filepath.Join(around, "data")
		check(t, os.Mkdir(dir, 0o700))

		_, unverified := Verify(t.Context(), bytes.NewReader(archive.Bytes()))
		_, refused := Unpack(t.Context(), &archive, dir)
		switch beside, _ := os.ReadDir(around); {
		case len(beside) != 1:
			t.Errorf("it wrote beside its folder: %v", beside)
		case refused != nil && bytes.Equal(plain, sound):
			t.Errorf("a sound archive was refused: %v", refused)
		case refused != nil:
		case unverified != nil:
			t.Errorf("it was unpacked, and does not verify: %v", unverified)
		case !maps.Equal(filesIn(t, os.DirFS(dir)), filesIn(t, folder)):
			t.Errorf("it unpacked as %q", filesIn(t, os.DirFS(dir)))
		}
	})
}
