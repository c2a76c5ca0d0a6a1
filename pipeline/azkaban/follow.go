package azkaban

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"crowdpick/internal/model"
)

// Status is Azkaban's word for the state of a run or of a job.
type Status string

// The statuses with which a run ends.
const (
	StatusSucceeded Status = "SUCCEEDED"
	StatusFailed    Status = "FAILED"
	StatusKilled    Status = "KILLED"
	StatusStopped   Status = "EXECUTION_STOPPED"
)

// Final reports whether a run is over. One that is KILLING or FAILED_FINISHING is not.
func (s Status) Final() bool {
	return s == StatusSucceeded || s == StatusFailed || s == StatusKilled || s == StatusStopped
}

// ErrUnknownExecution means that Azkaban cannot find a run. It says the same while its database is away.
var ErrUnknownExecution = errors.New("no such execution")

// logChunk is how much of a log is asked for at once. Escaped, it still fits a reply.
const logChunk = 1 << 20

type execution struct {
	Status Status `json:"status"`
	Jobs   []job  `json:"nodes"`
}

type job struct {
	ID      string `json:"id"`
	Status  Status `json:"status"`
	Started int64  `json:"startTime"`
}

func about(ajax string, id model.ExecID) url.Values {
	return url.Values{"ajax": {ajax}, "execid": {strconv.FormatInt(int64(id), 10)}}
}

// troubleWith gives the error that a reply about a run holds, if any.
func troubleWith(id model.ExecID, said verdict) error {
	switch {
	case said.Error == "":
		return nil
	case said.mentions("Cannot find execution"):
		return model.Passing(CodeDown, fmt.Errorf("%w in Azkaban: %d", ErrUnknownExecution, id))
	case said.mentions("permissions on"):
		return refused("%s; grant them in Azkaban", said.Error)
	}
	return model.Passing(CodeDown, fmt.Errorf("execution %d: %s", id, said.Error))
}

func (c *Client) fetch(ctx context.Context, id model.ExecID) (execution, error) {
	var run execution
	said, err := c.call(ctx, executorPath, form(about("fetchexecflow", id)), &run)
	if err = cmp.Or(err, troubleWith(id, said)); err != nil {
		return execution{}, err
	}
	if run.Status == "" || said.Status == "error" {
		return execution{}, model.Passing(CodeDown, fmt.Errorf("the reply about execution %d has no status", id))
	}
	return run, nil
}

// Status asks how a run stands.
func (c *Client) Status(ctx context.Context, id model.ExecID) (Status, error) {
	run, err := c.fetch(ctx, id)
	return run.Status, err
}

// Cancel asks for a run to be killed, and does not wait for it. One that is already over is no error.
func (c *Client) Cancel(ctx context.Context, id model.ExecID) error {
	said, err := c.call(ctx, executorPath, form(about("cancelFlow", id)), nil)
	if err != nil || said.mentions("isn't running") {
		return err
	}
	return troubleWith(id, said)
}

// LogTail gives at most maxBytes from the end of the failed job's log, else of the last started job's.
func (c *Client) LogTail(ctx context.Context, id model.ExecID, maxBytes int) (string, error) {
	run, err := c.fetch(ctx, id)
	if err != nil {
		return "", err
	}
	chosen, ok := run.tellingJob()
	if !ok {
		return "", nil
	}
	values := about("fetchExecJobLogs", id)
	values.Set("jobId", chosen.ID)
	values.Set("length", strconv.Itoa(logChunk))
	// Azkaban does not tell a log's size, so its end is found by reading on.
	tail := ""
	for offset, more := int64(0), true; more; {
		values.Set("offset", strconv.FormatInt(offset, 10))
		var chunk struct {
			Data   string `json:"data"`
			Offset int64  `json:"offset"`
			Length int64  `json:"length"`
		}
		said, err := c.call(ctx, executorPath, form(values), &chunk)
		if err = cmp.Or(err, troubleWith(id, said)); err != nil {
			return "", err
		}
		tail += html.UnescapeString(chunk.Data)
		tail = tail[max(0, len(tail)-max(0, maxBytes)):]
		// A running job may always have written a little more.
		end := chunk.Offset + chunk.Length
		offset, more = end, chunk.Length > 0 && end > offset && (run.Status.Final() || chunk.Length > logChunk/2)
	}
	return strings.ToValidUTF8(tail, ""), nil
}

// tellingJob picks the job whose log says most about a run.
func (e execution) tellingJob() (job, bool) {
	if i := slices.IndexFunc(e.Jobs, func(j job) bool { return j.Status == StatusFailed }); i >= 0 {
		return e.Jobs[i], true
	}
	var last job
	for _, j := range e.Jobs {
		// A job that is passed over gets a start time too, and no log.
		if j.Started > last.Started && j.Status != "CANCELLED" && j.Status != "SKIPPED" {
			last = j
		}
	}
	return last, last.ID != ""
}
