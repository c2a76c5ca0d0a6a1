package intake

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/sheet"
)

// The limits of uploads that are not saved yet.
const (
	MaxUploads = 16
	Lifetime   = time.Hour
)

// upload is a file that waits to be saved. Only whoever made it busy may touch it.
type upload struct {
	id      model.UploadID
	by      string
	path    string
	serial  int
	options sheet.Options
	// keyField is nil until it is given or has been found.
	keyField *string
	operator string
	expires  time.Time
	busy     bool
	gone     chan struct{}
}

// shelf keeps uploads in the work folder, which a start empties.
type shelf struct {
	dir   string
	clock clock.Clock

	mu     sync.Mutex
	held   map[model.UploadID]*upload
	serial int
}

// add stores content as a busy upload. An error of content comes back as it is.
func (s *shelf) add(by string, content io.Reader) (*upload, error) {
	u, err := s.reserve(by)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(u.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		_, err = io.Copy(struct{ io.Writer }{file}, content) // A file's ReadFrom would wrap the errors of content.
		err = errors.Join(err, file.Close())
	}
	if err == nil {
		return u, nil
	}
	s.discard(u)
	if _, local := errors.AsType[*fs.PathError](err); local {
		err = files.LocalFailure("upload", err)
	}
	return nil, err
}

// reserve makes room at the cost of the caller's own oldest upload, and never of another's.
func (s *shelf) reserve(by string) (*upload, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var oldest *upload
	for _, u := range s.held {
		if !s.expire(u) && !u.busy && u.by == by && (oldest == nil || u.serial < oldest.serial) {
			oldest = u
		}
	}
	if len(s.held) >= MaxUploads {
		if oldest == nil {
			return nil, model.Errorf(model.CodeUnavailable, "%d uploads are waiting to be saved, which is the limit; try again when one is saved, or within the hour that they last", MaxUploads)
		}
		s.remove(oldest)
	}
	s.serial++
	id := rand.Text()
	u := &upload{id: model.UploadID(id), by: by, path: filepath.Join(s.dir, "upload-"+id), serial: s.serial, busy: true, gone: make(chan struct{})}
	s.held[u.id] = u
	return u, nil
}

// keep lets a new upload wait, and says until when.
func (s *shelf) keep(u *upload) time.Time {
	expires := s.clock.Now().Add(Lifetime)
	u.expires = expires
	ring, stop := s.clock.Alarm(expires)
	go func() {
		defer stop()
		select {
		case <-ring:
			s.mu.Lock()
			defer s.mu.Unlock()
			if !u.busy {
				s.remove(u)
			}
		case <-u.gone:
		}
	}()
	s.release(u)
	return expires
}

// take makes a waiting upload busy. Release or discard it.
func (s *shelf) take(id model.UploadID) (*upload, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch u := s.held[id]; {
	case id == "":
		return nil, model.Invalid("uploadId", "is missing; give the one that uploadPackage answered with")
	case u == nil || s.expire(u):
		return nil, model.Errorf(model.CodeNotFound, "there is no upload %s: it was saved, or it expired after an hour or at a restart; upload the file again", model.Quote(string(id)))
	case u.busy:
		return nil, model.Errorf(model.CodeConflict, "upload %s is being saved; wait for that to end", id)
	default:
		u.busy = true
		return u, nil
	}
}

func (s *shelf) release(u *upload) {
	s.mu.Lock()
	defer s.mu.Unlock()
	u.busy = false
	s.expire(u)
}

func (s *shelf) discard(u *upload) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remove(u)
}

func (s *shelf) expire(u *upload) (expired bool) {
	if expired = !u.busy && !s.clock.Now().Before(u.expires); expired {
		s.remove(u)
	}
	return expired
}

func (s *shelf) remove(u *upload) {
	if s.held[u.id] != nil {
		delete(s.held, u.id)
		close(u.gone)
		_ = os.Remove(u.path) // The next start clears away what is left.
	}
}
