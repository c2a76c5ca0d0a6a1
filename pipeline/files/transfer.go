package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// copyBufferSize makes a large upload cost few system calls.
const copyBufferSize = 256 << 10

// errMissing reads better than fs.ErrNotExist alone.
var errMissing = fmt.Errorf("%w; check the path, and whether it was deleted", fs.ErrNotExist)

// sizeError says that a transfer ended with other than the bytes it should have moved.
type sizeError struct{ got, want int64 }

func (e sizeError) Error() string {
	return fmt.Sprintf("%d bytes arrived in place of %d", e.got, e.want)
}

func checkSize(got, want int64) error {
	if got != want {
		return sizeError{got, want}
	}
	return nil
}

// outgoing is the content of an upload. It keeps the content's own failure apart from the store's.
type outgoing struct {
	content io.Reader
	sent    int64
	readErr error
}

func (o *outgoing) copyTo(ctx context.Context, w io.Writer) error {
	buffer := make([]byte, copyBufferSize)
	for ctx.Err() == nil {
		n, readErr := o.content.Read(buffer)
		// Only a bare io.EOF is the end: one wrapped in another error reports a cut.
		if readErr != nil && readErr != io.EOF {
			o.readErr = readErr
			return readErr
		}
		o.sent += int64(n)
		if _, err := w.Write(buffer[:n]); err != nil || readErr != nil {
			return err
		}
	}
	return ctx.Err()
}

// outcome is the result of an upload that the store ended with err.
func (o *outgoing) outcome(err error) error {
	if o.readErr != nil {
		return o.readErr
	}
	return err
}

// incoming reads a stored file, and gives io.EOF only after all of it.
type incoming struct {
	ctx  context.Context
	body io.Reader
	size int64
	// confirm, if set, asks the store at the end of body whether the transfer was whole.
	confirm  func() error
	classify func(error) error
	release  func() error

	received int64
	err      error
}

func (in *incoming) Read(p []byte) (n int, err error) {
	if in.err != nil {
		return 0, in.err
	}
	if err = in.ctx.Err(); err == nil {
		n, err = in.body.Read(p)
		in.received += int64(n)
	}
	if errors.Is(err, io.EOF) {
		if err = in.checkWhole(); err == nil {
			in.err = io.EOF
		}
	}
	if err != nil {
		in.err = in.classify(err)
	}
	return n, in.err
}

func (in *incoming) checkWhole() error {
	if in.confirm != nil {
		if err := in.confirm(); err != nil {
			return err
		}
	}
	return checkSize(in.received, in.size)
}

func (in *incoming) Close() error { return in.release() }
