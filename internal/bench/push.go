package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/csv"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"text/tabwriter"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
)

func init() { scenarios["push"] = pushScenario }

const (
	pushRateTarget      = 0.5
	pushMemoryTargetMiB = 300
	pushBatch           = 500
	pushSecret          = "for the benchmark only"
)

const pushSection = `
[channels.hook]
kind = "webhook"
url = %q
secret = %q
batch = %d
`

// pushScenario sets a push to a local webhook, with every person's outcome stored, against a bare loop.
func pushScenario(ctx context.Context, whole *bench) error {
	b := *whole
	b.rows = max(whole.rows/5, 1)
	schema, err := b.peopleSchema(ctx)
	if err != nil {
		return err
	}
	hook := &receiver{}
	listening := httptest.NewServer(hook)
	defer listening.Close()
	var loops, pushes []time.Duration
	var loopBytes, pushBytes int64
	sections := fmt.Sprintf(pickSections+pushSection, b.mysql.DSN(schema), listening.URL, pushSecret, pushBatch)
	peak, err := b.withServer(ctx, sections, func(ctx context.Context, api *client.Client) error {
		for round := 1; round <= b.rounds; round++ {
			// A package of its own, so that each round is a first push.
			pkg, err := b.pickAfter(ctx, api, 0)
			if err != nil {
				return err
			}
			var loop, push time.Duration
			if loop, loopBytes, err = hook.timed(b.rows, func() error { return b.bareLoop(ctx, pkg, listening.URL) }); err != nil {
				return fmt.Errorf("the bare loop: %w", err)
			}
			if push, pushBytes, err = hook.timed(b.rows, func() error { return pushWhole(ctx, api, pkg) }); err != nil {
				return err
			}
			progress("round %d: bare loop %.2f s, crowdpick %.2f s", round, loop.Seconds(), push.Seconds())
			loops, pushes = append(loops, loop), append(pushes, push)
		}
		return nil
	})
	if err != nil {
		return err
	}

	share, mib := median(loops).Seconds()/median(pushes).Seconds(), float64(peak)/(1<<20)
	rate := func(times []time.Duration) string { return display.Rate(float64(b.rows) / median(times).Seconds()) }
	fmt.Printf("push: %s people in batches of %d, medians of %d rounds\n", display.Count(b.rows), pushBatch, b.rounds)
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "  bare loop\t%s\t%s people/s, %s posted, from the local disk\n", spread(loops), rate(loops), display.Bytes(loopBytes))
	fmt.Fprintf(out, "  crowdpick\t%s\t%s people/s, %s posted, from FTP; setCrowd to status 5\n", spread(pushes), rate(pushes), display.Bytes(pushBytes))
	fmt.Fprintf(out, "  rate\t%.2f×\ttarget at least %.1f×: %s\n", share, pushRateTarget, verdict(pushRateTarget, share))
	fmt.Fprintf(out, "  peak RssAnon\t%.0f MiB\twith the picks; target %d MiB: %s\n", mib, pushMemoryTargetMiB, verdict(mib, pushMemoryTargetMiB))
	fmt.Fprintf(out, "  people\t%s\teach seen once by the receiver, on both sides\n", display.Count(b.rows))
	return out.Flush()
}

func pushWhole(ctx context.Context, api *client.Client, pkg model.Package) error {
	push, err := api.SetCrowd(ctx, model.SetCrowd{PackageCode: pkg.PackageCode, Channel: "hook"})
	if err != nil {
		return err
	}
	if push, err = api.WaitPush(ctx, push.PushID, func(model.Push) {}); err != nil {
		return err
	}
	if all := pkg.PeopleNumber; push.PushStatus != model.PushEnded || push.Counts != (model.PushCounts{Total: all, Delivered: all}) {
		return fmt.Errorf("the push ended at status %d with %s: %s%s", push.PushStatus, push.Counts, push.Hold, push.Remark)
	}
	return nil
}

// bareBatch is a webhook's body for the columns of pickRule.
type bareBatch struct {
	PushID  int       `json:"pushId"`
	BatchID string    `json:"batchId"`
	Rows    []bareRow `json:"rows"`
}

type bareRow struct {
	DeliveryID string `json:"deliveryId"`
	UserID     string `json:"user_id"`
	Mobile     string `json:"mobile"`
	Email      string `json:"email"`
	Name       string `json:"name"`
	City       string `json:"city"`
	LastLogin  string `json:"last_login"`
}

// bareLoop reads a package's file, and for each batch encodes, signs, posts and syncs a checkpoint.
func (b *bench) bareLoop(ctx context.Context, pkg model.Package, url string) error {
	file, err := os.Open(filepath.Join(b.ftp.Root, pkg.FTPPath))
	if err != nil {
		return err
	}
	defer file.Close()
	checkpoint, err := os.Create(filepath.Join(b.scratch, "checkpoint"))
	if err != nil {
		return err
	}
	defer checkpoint.Close()
	records := csv.NewReader(bufio.NewReaderSize(file, 1<<20))
	records.ReuseRecord = true
	if _, err := records.Read(); err != nil {
		return err
	}
	const idPrefix = "1-nonce0-"
	var body bytes.Buffer
	batch := bareBatch{PushID: 1}
	for sent := 0; ; {
		batch.BatchID, batch.Rows = idPrefix+"b"+strconv.Itoa(sent), batch.Rows[:0]
		for ; len(batch.Rows) < pushBatch; sent++ {
			r, err := records.Read()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return err
			}
			batch.Rows = append(batch.Rows, bareRow{idPrefix + strconv.Itoa(sent), r[0], r[1], r[2], r[3], r[4], r[5]})
		}
		if len(batch.Rows) == 0 {
			return nil
		}
		body.Reset()
		if err := json.NewEncoder(&body).Encode(&batch); err != nil {
			return err
		}
		if err := postSigned(ctx, url, batch.BatchID, body.Bytes()); err != nil {
			return err
		}
		if _, err := checkpoint.WriteAt(fmt.Appendf(nil, "%12d", sent), 0); err != nil {
			return err
		}
		if err := checkpoint.Sync(); err != nil {
			return err
		}
	}
}

func postSigned(ctx context.Context, url, key string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	mac := hmac.New(sha256.New, []byte(pushSecret))
	mac.Write(body)
	request.Header = http.Header{"Content-Type": {"application/json"}, "Idempotency-Key": {key}, channel.SignatureHeader: {"sha256=" + hex.EncodeToString(mac.Sum(nil))}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the receiver answered %s", response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

// receiver counts how often each user_id arrives. It only searches the bodies, since the time that
// decoding took would be added to both sides and flatter the slower.
type receiver struct {
	mu   sync.Mutex
	body bytes.Buffer
	// arrivals is by user_id, and counts ids that nobody has at 0.
	arrivals []int32
	bytes    int64
}

func (h *receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.body.Reset()
	size, err := h.body.ReadFrom(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	h.bytes += size
	for rest := h.body.Bytes(); ; {
		var found bool
		if _, rest, found = bytes.Cut(rest, []byte(`user_id":"`)); !found {
			return
		}
		digits, _, _ := bytes.Cut(rest, []byte(`"`))
		id, err := strconv.Atoi(string(digits))
		if err != nil || id < 1 || id >= len(h.arrivals) {
			id = 0
		}
		h.arrivals[id]++
	}
}

// timed runs send, which must bring each of the people from 1 on exactly once.
func (h *receiver) timed(people int64, send func() error) (took time.Duration, posted int64, err error) {
	h.mu.Lock()
	h.arrivals, h.bytes = make([]int32, people+1), 0
	h.mu.Unlock()
	syscall.Sync() // Neither side is to wait for earlier writes.
	start := time.Now()
	if err := send(); err != nil {
		return 0, 0, err
	}
	took = time.Since(start)

	h.mu.Lock()
	defer h.mu.Unlock()
	if strangers := h.arrivals[0]; strangers > 0 {
		return 0, 0, fmt.Errorf("%d rows have a user_id that is not in the package", strangers)
	}
	for i, times := range h.arrivals[1:] {
		if times != 1 {
			return 0, 0, fmt.Errorf("user_id %d arrived %d times", i+1, times)
		}
	}
	return took, h.bytes, nil
}
