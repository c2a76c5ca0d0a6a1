package files

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"path"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

// ftpStore gives each call a session to itself.
type ftpStore struct {
	config config.FTP
	// tls is nil for plain FTP.
	tls  *tls.Config
	idle idleSessions
}

func newFTPStore(cfg config.FTP) (Store, error) {
	s := &ftpStore{config: cfg}
	if cfg.TLS != config.TLSExplicit && cfg.TLS != config.TLSImplicit {
		return s, nil
	}
	host, _, err := net.SplitHostPort(cfg.Addr)
	if err != nil {
		return nil, model.Lasting(codeConnect, fmt.Errorf("%w; write ftp.addr as HOST:PORT", err))
	}
	if s.tls, err = config.Trusting(cfg.CAFile); err != nil {
		return nil, model.Lasting(codeTLS, fmt.Errorf("ftp.ca_file: %w", err))
	}
	s.tls.ServerName = host
	return s, nil
}

func (s *ftpStore) Upload(ctx context.Context, name string, content io.Reader) error {
	if err := CheckPath(name); err != nil {
		return err
	}
	out := &outgoing{content: content}
	return out.outcome(s.do(ctx, "upload "+name, func(c *session) error {
		if err := c.makeFolders(path.Dir(name)); err != nil {
			return err
		}
		if err := c.server.Stor(name, ftpUpload{out, c}); err != nil {
			return err
		}
		stored, err := c.size(name)
		return cmp.Or(err, checkSize(stored, out.sent))
	}))
}

func (s *ftpStore) Rename(ctx context.Context, from, to string) error {
	if err := cmp.Or(CheckPath(from), CheckPath(to)); err != nil {
		return err
	}
	return s.do(ctx, "rename "+from+" to "+to, func(c *session) error {
		if path.Dir(from) != path.Dir(to) {
			if err := c.makeFolders(path.Dir(to)); err != nil {
				return err
			}
		}
		return c.rename(from, to)
	})
}

func (s *ftpStore) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	if err := CheckPath(path); err != nil {
		return nil, err
	}
	c, err := s.take(ctx, "download "+path)
	if err != nil {
		return nil, err
	}
	in, err := c.download(path, func(outcome error) { s.giveBack(c, outcome) })
	if err != nil {
		defer s.giveBack(c, err)
		return nil, c.failure(err)
	}
	return in, nil
}

func (s *ftpStore) Size(ctx context.Context, path string) (size int64, err error) {
	if err := CheckPath(path); err != nil {
		return 0, err
	}
	err = s.do(ctx, "measure "+path, func(c *session) (err error) {
		size, err = c.size(path)
		return err
	})
	return size, err
}

func (s *ftpStore) Remove(ctx context.Context, path string) error {
	if err := CheckPath(path); err != nil {
		return err
	}
	return s.do(ctx, "remove "+path, func(c *session) error {
		err := c.server.Delete(path)
		// One reply means both "no such file" and "not allowed".
		if isRefusal(err) {
			if _, sizeErr := c.size(path); errors.Is(sizeErr, errMissing) {
				return nil
			}
		}
		return err
	})
}

func (s *ftpStore) Ping(ctx context.Context) error {
	c, err := s.connect(ctx, "log in")
	if err == nil {
		c.quit()
	}
	return err
}

func (s *ftpStore) do(ctx context.Context, action string, work func(*session) error) error {
	c, err := s.take(ctx, action)
	if err != nil {
		return err
	}
	err = work(c)
	defer s.giveBack(c, err)
	return c.failure(err)
}
