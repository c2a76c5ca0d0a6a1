package azkaban

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"crowdpick/internal/model"
)

// ErrUnsure means that a submit may have started a run. Azkaban has no idempotency key, so Find it before submitting again.
var ErrUnsure = errors.New("it is not known whether Azkaban took the submit")

const (
	findPage = 20
	// clockSkew is how far Azkaban's clock may be behind ours.
	clockSkew = time.Hour
)

// Azkaban's words for a submit that it turned away before storing a run.
var (
	busyWords    = []string{"is locked", "queue capacity", "concurrent runs", "is already running"}
	missingWords = []string{"doesn't exist", "cannot be found in project"}
)

func aboutFlow(ajax, project string, flow model.FlowName) url.Values {
	return url.Values{"ajax": {ajax}, "project": {project}, "flow": {string(flow)}}
}

// Submit starts a run with these flow parameters. An error is ErrUnsure, or else a *model.Failure and nothing started.
func (c *Client) Submit(ctx context.Context, project string, flow model.FlowName, parameters map[string]string) (model.ExecID, error) {
	values := aboutFlow("executeFlow", project, flow)
	// The default would refuse this run while a cancelled one is still dying.
	values.Set("concurrentOption", "ignore")
	for name, value := range parameters {
		values.Set("flowOverride["+name+"]", value)
	}
	const roomForSession = 1 << 10
	if len(values.Encode()) > maxForm-roomForSession {
		return 0, refused("the job is larger than the %d MiB that Azkaban takes; move long lists of values into a file", maxForm>>20)
	}
	var result struct {
		ID model.ExecID `json:"execid"`
	}
	said, err := c.call(ctx, executorPath, form(values), &result)
	if lost, ok := errors.AsType[unanswered](err); ok {
		return 0, fmt.Errorf("%w: %w", ErrUnsure, lost.error)
	}
	if err != nil {
		return 0, err
	}
	why := said.why()
	switch {
	case result.ID > 0:
		return result.ID, nil
	case said.mentions("Error parsing flow options"):
		return 0, refused("%s", why)
	case said.mentions(busyWords...), said.Error == "" && result.ID < 0:
		return 0, model.Passing(CodeBusy, errors.New(why))
	case result.ID == 0 && !said.mentions("Error submitting") && said.mentions(missingWords...):
		return 0, c.notInstalled(why)
	}
	// A fault can come after the run was stored.
	return 0, fmt.Errorf("%w: %s", ErrUnsure, why)
}

func (c *Client) notInstalled(why string) error {
	return refused(`%s; run "crowdpick azkaban install", and see that %s has READ and EXECUTE on the project`, strings.TrimSuffix(why, "."), model.Quote(c.cfg.User))
}

// Find gives the newest run of a flow, submitted since about then, that has this value of a parameter, or 0.
// While the submit may still be on its way, 0 proves nothing.
func (c *Client) Find(ctx context.Context, project string, flow model.FlowName, parameter, value string, since time.Time) (model.ExecID, error) {
	oldest := since.Add(-clockSkew).UnixMilli()
	var doubt error
	// The newest page is read whatever its times say, in case a clock is far off.
	for start, more := 0, true; more; start += findPage {
		runs, err := c.runs(ctx, project, flow, start)
		if err != nil {
			return 0, err
		}
		for _, run := range runs {
			var info struct {
				Parameters map[string]string `json:"flowParam"`
			}
			said, err := c.call(ctx, executorPath, form(about("flowInfo", run.ID)), &info)
			if err != nil {
				return 0, err
			}
			if got, ok := info.Parameters[parameter]; ok && got == value {
				return run.ID, nil
			}
			if said.Error != "" && run.Submitted >= oldest {
				doubt = model.Passing(CodeDown, fmt.Errorf("execution %d may be the one, and cannot be read: %s", run.ID, said.Error))
			}
		}
		more = len(runs) == findPage && runs[findPage-1].Submitted >= oldest
	}
	return 0, doubt
}

type listedRun struct {
	ID        model.ExecID `json:"execId"`
	Submitted int64        `json:"submitTime"`
}

// runs gives a page of a flow's runs, newest first.
func (c *Client) runs(ctx context.Context, project string, flow model.FlowName, start int) ([]listedRun, error) {
	values := aboutFlow("fetchFlowExecutions", project, flow)
	values.Set("start", strconv.Itoa(start))
	values.Set("length", strconv.Itoa(findPage))
	var page struct {
		Runs []listedRun `json:"executions"`
	}
	said, err := c.call(ctx, managerPath, form(values), &page)
	switch {
	case err != nil:
		return nil, err
	case said.mentions("doesn't exist", "Permission denied"):
		return nil, c.notInstalled(said.Error)
	case page.Runs == nil:
		return nil, model.Passing(CodeDown, fmt.Errorf("the runs of %s in %s were not listed: %s", flow, project, said.why()))
	}
	return page.Runs, nil
}
