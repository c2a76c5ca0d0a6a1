package pick

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/rows"
)

// receiver tells of each upload that begins, and breaks the first few.
type receiver struct {
	files.Store
	begun  chan struct{}
	breaks int
	stored []byte
}

func (r *receiver) Upload(_ context.Context, _ string, content io.Reader) error {
	r.begun <- struct{}{}
	if r.breaks--; r.breaks >= 0 {
		return errors.New("cut")
	}
	received, err := io.ReadAll(content)
	if err == nil {
		r.stored = received
	}
	return err
}

func largeUpload(t *testing.T, server *receiver) (*upload, *spool, []byte) {
	t.Helper()
	spool, err := newSpool(t.TempDir(), &meter{clock: clock.System{}}, rows.BufferSize)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(spool.close)
	upload := startUpload(t.Context(), server, "/a.part", spool)
	first := strings.Repeat("x", headStartBytes)
	if err := spool.Keep(rows.FromStrings([]string{first})); err != nil {
		t.Fatal(err)
	}
	<-server.begun
	if err := spool.Keep(rows.FromStrings([]string{"last"})); err != nil {
		t.Fatal(err)
	}
	return upload, spool, []byte(first + "\nlast\n")
}

func TestLargeFileIsSentWhileWrittenAndAgainIfThatBreaks(t *testing.T) {
	for breaks := range 2 {
		server := &receiver{begun: make(chan struct{}, 2), breaks: breaks}
		upload, spool, want := largeUpload(t, server)
		size, err := spool.finish()
		_, uploadErr := upload.finish(t.Context(), model.PackageFile{Bytes: size})
		if err = errors.Join(err, uploadErr); err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(server.stored, want) || len(server.begun) != breaks {
			t.Errorf("with %d breaks: %d of %d bytes arrived, after %d more uploads", breaks, len(server.stored), len(want), len(server.begun))
		}
	}
}

func TestUploadOfAnAbandonedSpoolNeverEndsWell(t *testing.T) {
	server := &receiver{begun: make(chan struct{}, 1)}
	upload, _, _ := largeUpload(t, server)
	upload.close()
	if server.stored != nil {
		t.Errorf("%d bytes were taken for the whole file", len(server.stored))
	}
}
