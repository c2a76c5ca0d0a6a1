package upkeep

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"crowdpick/internal/disk"
	"crowdpick/internal/model"
	"crowdpick/store"
)

// An archive is a .tar.gz of the data folder's parts. Its last entry, the manifest, shows that it is whole.
const manifestName = "backup.json"

type manifest struct {
	model.Backup
	// SHA256 has the checksum of every other entry.
	SHA256 map[string]string `json:"sha256"`
}

func pack(ctx context.Context, to io.Writer, dir string, backup model.Backup) error {
	zipped, _ := gzip.NewWriterLevel(to, gzip.BestSpeed) // The level is a valid one.
	archive, contents := tar.NewWriter(zipped), manifest{backup, map[string]string{}}
	begin := func(name string, size int64) error {
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size, Mode: 0o600, ModTime: backup.TakenAt})
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		defer file.Close()
		// A journal may still grow. What it has by now is taken.
		info, err := file.Stat()
		if err == nil {
			err = begin(name, info.Size())
		}
		if err != nil {
			return err
		}
		sum := sha256.New()
		_, err = io.CopyN(io.MultiWriter(archive, sum), interruptible{ctx, file}, info.Size())
		contents.SHA256[name], contents.Files, contents.Bytes = hex.EncodeToString(sum.Sum(nil)), contents.Files+1, contents.Bytes+info.Size()
		return err
	})
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(contents, "", " ")
	if err == nil {
		err = begin(manifestName, int64(len(text)))
	}
	if err == nil {
		_, err = archive.Write(text)
	}
	return errors.Join(err, archive.Close(), zipped.Close())
}

type interruptible struct {
	ctx context.Context
	io.Reader
}

func (i interruptible) Read(into []byte) (int, error) {
	if i.ctx.Err() != nil {
		return 0, context.Cause(i.ctx)
	}
	return i.Reader.Read(into)
}

// Verify reads an archive to its end, and succeeds only if it is whole and unaltered.
func Verify(ctx context.Context, archive io.Reader) (model.Backup, error) {
	return read(ctx, archive, func(_ string, content io.Reader) error {
		_, err := io.Copy(io.Discard, content)
		return err
	})
}

// Unpack is Verify that also writes the files into an empty folder. It holds nothing, as Restore does.
func Unpack(ctx context.Context, archive io.Reader, dir string) (model.Backup, error) {
	backup, err := read(ctx, archive, func(name string, content io.Reader) error {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		return writeFile(path, content)
	})
	if err != nil {
		return backup, err
	}
	names, err := namesIn(dir)
	if at := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(parts(), name) }); at >= 0 {
		return backup, fmt.Errorf("it holds %s, which this crowdpick does not know; run the newer crowdpick that wrote it", model.Quote(names[at]))
	} else if err != nil {
		return backup, err
	}
	return backup, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return disk.Sync(path)
	})
}

func read(ctx context.Context, from io.Reader, use func(name string, content io.Reader) error) (model.Backup, error) {
	contents, err := readEntries(interruptible{ctx, from}, use)
	if _, ofTheDisk := errors.AsType[*fs.PathError](err); err != nil && !ofTheDisk && ctx.Err() == nil {
		err = fmt.Errorf("it is not a whole crowdpick backup (%w); copy it again, or use another", err)
	}
	return contents.Backup, err
}

func readEntries(from io.Reader, use func(name string, content io.Reader) error) (contents manifest, _ error) {
	zipped, err := gzip.NewReader(from)
	if err != nil {
		return contents, err
	}
	archive, sums := tar.NewReader(zipped), map[string]string{}
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			// The compression's own checksum follows the last entry.
			if _, err := io.Copy(io.Discard, zipped); err != nil {
				return contents, err
			}
			return contents, contents.check(sums)
		case err != nil:
		case header.Typeflag != tar.TypeReg || !fs.ValidPath(header.Name) || sums[header.Name] != "":
			err = fmt.Errorf("%s is no file of a data folder", model.Quote(header.Name))
		case header.Name == manifestName:
			err = json.NewDecoder(archive).Decode(&contents)
		default:
			sum := sha256.New()
			err = use(header.Name, io.TeeReader(archive, sum))
			sums[header.Name] = hex.EncodeToString(sum.Sum(nil))
		}
		if err != nil {
			return contents, err
		}
	}
}

func (m manifest) check(sums map[string]string) error {
	if m.SHA256[store.Databases[0]] == "" {
		return errors.New("it lacks " + manifestName)
	}
	names := slices.Concat(slices.Collect(maps.Keys(sums)), slices.Collect(maps.Keys(m.SHA256)))
	if wrong := slices.DeleteFunc(names, func(name string) bool { return sums[name] == m.SHA256[name] }); len(wrong) > 0 {
		return fmt.Errorf("%s does not match its checksum", model.Quote(slices.Min(wrong)))
	}
	return nil
}
