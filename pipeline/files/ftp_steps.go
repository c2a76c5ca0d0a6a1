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
	"sync"

	"github.com/jlaffaye/ftp"
)

// asideSuffix marks a file that is being replaced on a server that does not overwrite.
const asideSuffix = ".replaced"

func (c *session) size(name string) (int64, error) {
	size, err := c.server.FileSize(name)
	if replyCode(err) == ftp.StatusFileUnavailable {
		return 0, errMissing
	}
	// A reply cut among its digits still parses.
	return size, cmp.Or(err, context.Cause(c.live))
}

func (c *session) makeFolders(dir string) error {
	if dir == "/" {
		return nil
	}
	if err := c.server.ChangeDir(dir); !isRefusal(err) {
		return err
	}
	// A parent may exist and yet be closed to us, so its refusal counts only if dir cannot be made either.
	parentErr := c.makeFolders(path.Dir(dir))
	err := c.server.MakeDir(dir)
	// Another upload may have made it meanwhile.
	if err == nil || isRefusal(err) && c.server.ChangeDir(dir) == nil {
		return nil
	}
	return cmp.Or(parentErr, fmt.Errorf("make the folder %s: %w", dir, err))
}

func (c *session) rename(from, to string) error {
	refusal := c.server.Rename(from, to)
	if !isRefusal(refusal) {
		return refusal
	}
	if _, err := c.size(from); err != nil {
		return err
	}
	if _, err := c.size(to); err != nil {
		return refusal
	}
	// The target is moved rather than deleted, so it survives if the refusal had another reason.
	aside := to + asideSuffix
	_ = c.server.Delete(aside)
	if err := c.server.Rename(to, aside); err != nil {
		return err
	}
	if err := c.server.Rename(from, to); err != nil {
		_ = c.server.Rename(aside, to)
		return err
	}
	_ = c.server.Delete(aside)
	return nil
}

func (c *session) download(name string, end func(outcome error)) (io.ReadCloser, error) {
	size, err := c.size(name)
	if err != nil {
		return nil, err
	}
	body, err := c.server.Retr(name)
	if err != nil {
		return nil, err
	}
	outcome, release := net.ErrClosed, sync.Once{}
	return &incoming{
		ctx:  c.caller,
		body: body,
		size: size,
		confirm: func() error {
			outcome = body.Close() // It reads the server's verdict.
			return outcome
		},
		classify: c.failure,
		release: func() error {
			release.Do(func() { end(outcome) })
			return nil
		},
	}, nil
}

// ftpUpload is an io.WriterTo, which makes the library's io.Copy hand it the data socket.
type ftpUpload struct {
	out     *outgoing
	session *session
}

func (ftpUpload) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

func (u ftpUpload) WriteTo(data io.Writer) (int64, error) {
	err := u.out.copyTo(u.session.live, data)
	if u.out.readErr != nil {
		// The server's verdict on a part of the file is not worth waiting for.
		u.session.drop(err)
	}
	if secure, ok := data.(*tls.Conn); ok && err == nil {
		// A TLS 1.3 server sends session tickets. Closing with them unread resets the connection and loses the file's end.
		if err = secure.CloseWrite(); err == nil {
			_, _ = io.Copy(io.Discard, secure)
		}
	}
	return u.out.sent, err
}
