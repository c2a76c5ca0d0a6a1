package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"crowdpick/internal/azsim"
	"crowdpick/internal/client"
	"crowdpick/internal/config"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
	"crowdpick/pipeline/azkaban"
)

func init() { scenarios["callbacks"] = callbacksScenario }

const (
	callbackEvery  = time.Second / 50
	callbackTarget = 50 * time.Millisecond
	clusterSlots   = 200
	// clusterBacklog lasts for two minutes of callbacks.
	clusterBacklog = 6000
	quietFor       = 4 * time.Second
)

const clusterSections = `
[azkaban]
url = %q
user = "bench"
password = "bench"
flows.visits = { projects = ["%s"] }

[sources.visits]
flow = "visits"
key = "user_id"
columns = { user_id = "bigint" }
`

// callbacksScenario times executors' callbacks on a quiet server, and then while it picks and pushes everyone.
func callbacksScenario(ctx context.Context, b *bench) error {
	schema, err := b.peopleSchema(ctx)
	if err != nil {
		return err
	}
	cluster, sections, err := b.startCluster(ctx)
	if err != nil {
		return err
	}
	defer cluster.sim.Close()
	hook := &receiver{}
	listening := httptest.NewServer(hook)
	defer listening.Close()
	sections = fmt.Sprintf(pickSections+pushSection, b.mysql.DSN(schema), listening.URL, pushSecret, pushBatch) + sections
	var quiet, busy []time.Duration
	var took time.Duration
	_, err = b.withServer(ctx, sections, func(ctx context.Context, api *client.Client) error {
		spec := model.RuleSpec{RuleName: "visitors", QuotaCode: "visits", RuleCondition: json.RawMessage(`[{"all": true}]`)}
		rule, err := api.AddRule(ctx, model.AddRule{Rule: model.Rule{RuleSpec: spec}})
		if err != nil {
			return err
		} else if _, err := fillQueue(ctx, api, rule, "visitors", 10, clusterBacklog/10); err != nil {
			return err
		} else if _, err := api.ResumeQueue(ctx, queueOf(rule)); err != nil {
			return err
		}
		for len(cluster.running) < clusterSlots && ctx.Err() == nil {
			time.Sleep(callbackEvery)
		}
		if quiet, err = cluster.callBackDuring(ctx, api, func() error { time.Sleep(quietFor); return nil }); err != nil {
			return err
		}
		took, _, err = hook.timed(b.rows, func() (err error) {
			busy, err = cluster.callBackDuring(ctx, api, func() error {
				pkg, err := b.pickAfter(ctx, api, 0)
				if err != nil {
					return err
				}
				return pushWhole(ctx, api, pkg)
			})
			return err
		})
		return err
	})
	if err != nil {
		return err
	}
	fmt.Printf("callbacks: successes, offered at 50 a second, with %d slots on a simulated Azkaban\n", clusterSlots)
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "  otherwise idle\t%s\t%.0f a second\n", latencies(quiet), float64(len(quiet))/quietFor.Seconds())
	fmt.Fprintf(out, "  picking and pushing %s\t%s\t%.0f a second; target %s: %s\n", display.Count(b.rows), latencies(busy), float64(len(busy))/took.Seconds(),
		callbackTarget, verdict(percentile(busy, 99).Seconds(), callbackTarget.Seconds()))
	return out.Flush()
}

// cluster is a simulated Azkaban whose jobs run until the benchmark reports for them.
type cluster struct {
	sim     *azsim.Server
	ftpRoot string
	running chan clusterJob
}

type clusterJob struct {
	model.Payload
	done chan struct{}
}

func (b *bench) startCluster(ctx context.Context) (c *cluster, sections string, err error) {
	c = &cluster{ftpRoot: b.ftp.Root, running: make(chan clusterJob, 2*clusterSlots)}
	// The jobs write past the FTP server, so nothing else makes their folder.
	if err := os.MkdirAll(filepath.Join(c.ftpRoot, "packages"), 0o777); err != nil {
		return nil, "", err
	}
	if c.sim, err = azsim.Start(azsim.Options{User: "bench", Password: "bench", Dir: b.scratch, Run: c.run}); err != nil {
		return nil, "", err
	}
	var projects []string
	for slot := range clusterSlots {
		projects = append(projects, fmt.Sprint("slot_", slot))
	}
	sections = fmt.Sprintf(clusterSections, c.sim.URL(), strings.Join(projects, `", "`))
	cfg, err := config.Parse(b.ftp.TOML()+sections, b.scratch)
	for i := 0; i < len(projects) && err == nil; i++ {
		err = azkaban.New(*cfg.Azkaban).Install(ctx, projects[i], "visits", "execute")
	}
	if err != nil {
		return nil, "", errors.Join(err, c.sim.Close())
	}
	return c, sections, nil
}

func (c *cluster) run(ctx context.Context, job azsim.Job) error {
	running := clusterJob{done: make(chan struct{})}
	payload, err := base64.StdEncoding.DecodeString(job.Properties[model.PayloadParameter])
	if err = errors.Join(err, json.Unmarshal(payload, &running.Payload)); err != nil {
		return err
	}
	c.running <- running
	select {
	case <-running.done:
	case <-ctx.Done():
	}
	return nil
}

// callBackDuring finishes one job each callbackEvery, whether or not the last has had its answer, for as long as work takes.
func (c *cluster) callBackDuring(ctx context.Context, api *client.Client, work func() error) (times []time.Duration, err error) {
	var mu sync.Mutex
	var calls sync.WaitGroup
	worked := make(chan error, 1)
	go func() { worked <- work() }()
	for ticks := time.Tick(callbackEvery); len(worked) == 0; <-ticks {
		if len(c.running) == 0 {
			continue
		}
		job := <-c.running
		calls.Go(func() {
			took, fault := c.callBack(ctx, api, job)
			mu.Lock()
			defer mu.Unlock()
			times, err = append(times, took), errors.Join(err, fault)
		})
	}
	calls.Wait()
	return times, errors.Join(err, <-worked)
}

func (c *cluster) callBack(ctx context.Context, api *client.Client, job clusterJob) (time.Duration, error) {
	// Azkaban would turn the slot's next submit away while this job still runs.
	close(job.done)
	path := filepath.Join(c.ftpRoot, job.FTPPath)
	if err := os.WriteFile(path, []byte("user_id\n1\n"), 0o644); err != nil {
		return 0, err
	}
	start := time.Now()
	err := api.Callback(ctx, model.Callback{PackageCode: job.PackageCode, Attempt: job.Attempt, Success: new(true), FTPPath: job.FTPPath})
	return time.Since(start), err
}
