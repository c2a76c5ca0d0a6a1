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

// Wait follows a package until it is settled, and calls watch with each state it sees on the way.
// It outlasts a restart of the server.
func (c *Client) Wait(ctx context.Context, code model.PackageCode, watch func(model.Package)) (model.Package, error) {
	const pause = 500 * time.Millisecond
	for {
		pkg, err := c.follow(ctx, code, watch)
		if model.CodeOf(err) != model.CodeUnavailable {
			return pkg, err
		}
		select {
		case <-ctx.Done():
			return pkg, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (c *Client) follow(ctx context.Context, code model.PackageCode, watch func(model.Package)) (model.Package, error) {
	feed, err := c.Changes(ctx, 0)
	if err != nil {
		return model.Package{}, err
	}
	defer feed.Close()
	pkg, err := c.Package(ctx, code)
	for err == nil && !pkg.Settled() {
		watch(pkg)
		var change model.Change
		if change, err = feed.Next(); err != nil {
			break
		}
		for _, progress := range change.Progress {
			if progress.PackageCode == code {
				pkg.Progress = &progress
			}
		}
		queueMoved := pkg.PullStatus == model.PullQueueing && change.Queue == pkg.Queue
		if change.PackageCode == code || change.Kind == model.ChangeReset || queueMoved {
			pkg, err = c.Package(ctx, code)
		}
	}
	return pkg, err
}
