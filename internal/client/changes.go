package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"time"

	"crowdpick/internal/model"
)

const (
	maxEventBytes = 1 << 20
	// The server sends a comment every few seconds, so a longer silence means that it is gone.
	maxSilence = 30 * time.Second
)

// Feed is an open stream of changes.
type Feed struct {
	body    io.Closer
	lines   *bufio.Scanner
	silence *time.Timer
}

// Changes opens the live feed after the change with the given ID, or from now if that is 0.
// Whatever happens once it has returned will be on the feed.
func (c *Client) Changes(ctx context.Context, after uint64) (*Feed, error) {
	header := http.Header{}
	if after > 0 {
		header.Set("Last-Event-ID", strconv.FormatUint(after, 10))
	}
	body, err := c.open(ctx, "/api/changes", struct{}{}, header)
	if err != nil {
		return nil, err
	}
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxEventBytes)
	return &Feed{body: body, lines: lines, silence: time.AfterFunc(maxSilence, func() { _ = body.Close() })}, nil
}

// Next waits for the next change. After an error the feed is over.
func (f *Feed) Next() (model.Change, error) {
	defer f.silence.Stop()
	for f.silence.Reset(maxSilence); f.lines.Scan(); f.silence.Reset(maxSilence) {
		if data, ok := bytes.CutPrefix(f.lines.Bytes(), []byte("data: ")); ok {
			var change model.Change
			err := json.Unmarshal(data, &change)
			return change, err
		}
	}
	return model.Change{}, model.Errorf(model.CodeUnavailable, "the connection to the server was lost")
}

// Close ends the feed.
func (f *Feed) Close() error {
	f.silence.Stop()
	return f.body.Close()
}
