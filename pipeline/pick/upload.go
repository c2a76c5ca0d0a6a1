package pick

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"os"
	"sync"

	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
)

// headStartBytes is the size from which a file is worth uploading while it still grows.
const headStartBytes = 8 << 20

// growing is a file that one goroutine writes and another follows.
type growing struct {
	file *os.File

	mu    sync.Mutex
	size  int64
	whole bool
	grown chan struct{}
}

func newGrowing(file *os.File) *growing { return &growing{file: file, grown: make(chan struct{})} }

func (g *growing) Write(data []byte) (int, error) {
	n, err := g.file.Write(data)
	g.advance(n, false)
	return n, err
}

func (g *growing) advance(by int, whole bool) (size int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.size, g.whole = g.size+int64(by), whole
	close(g.grown)
	g.grown = make(chan struct{})
	return g.size
}

// finish tells the follower that nothing more will come, and gives the size.
func (g *growing) finish() int64 { return g.advance(0, true) }

// await waits until the file is longer than past, or is whole, and gives its size.
func (g *growing) await(ctx context.Context, past int64) (int64, error) {
	for {
		g.mu.Lock()
		size, whole, grown := g.size, g.whole, g.grown
		g.mu.Unlock()
		if size > past || whole {
			return size, nil
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		}
	}
}

// follower reads a growing file from its start, and ends only where the whole file does.
type follower struct {
	ctx    context.Context
	source *growing
	at     int64
	meter  *meter
}

func (f *follower) Read(into []byte) (int, error) {
	size, err := f.source.await(f.ctx, f.at)
	if err != nil {
		return 0, err
	} else if f.at == size {
		return 0, io.EOF
	}
	n, err := f.source.file.ReadAt(into[:min(int64(len(into)), size-f.at)], f.at)
	f.at += int64(n)
	f.meter.sent(f.at)
	return n, spoolFailure(err)
}

// upload sends a spool to its staging name. A large one is sent while it is written.
type upload struct {
	files   files.Store
	path    string
	spool   *spool
	stop    context.CancelFunc
	early   sync.WaitGroup
	arrived bool
	// sum is taken while sending, which keeps that work off the core that judges the rows.
	sum hash.Hash
}

func startUpload(ctx context.Context, stored files.Store, path string, spool *spool) *upload {
	u := &upload{files: stored, path: path, spool: spool}
	ctx, u.stop = context.WithCancel(ctx)
	u.early.Go(func() {
		size, err := spool.people.await(ctx, headStartBytes)
		u.arrived = err == nil && size > headStartBytes && u.send(ctx) == nil
	})
	return u
}

func (u *upload) send(ctx context.Context) error {
	u.sum = sha256.New()
	return u.files.Upload(ctx, u.path, io.TeeReader(&follower{ctx: ctx, source: u.spool.people, meter: u.spool.meter}, u.sum))
}

// finish completes the upload of the whole spool, and gives its checksum. If the early upload broke,
// as when the server tired of waiting for a slow query, it begins again.
func (u *upload) finish(ctx context.Context, file model.PackageFile) (checksum string, err error) {
	u.spool.uploading(file)
	if u.early.Wait(); !u.arrived {
		err = u.send(ctx)
	}
	return hex.EncodeToString(u.sum.Sum(nil)), err
}

func (u *upload) close() {
	u.stop()
	u.early.Wait()
}
