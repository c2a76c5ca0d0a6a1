package azsim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// notYet stands for a time that has not come.
	notYet = -1
	// maxLog is how much of a job's output is kept, since it is kept in memory.
	maxLog = 64 << 20
)

// progress is how a run or a job stands. Times are in ms since the epoch.
type progress struct {
	status         string
	attempt        int
	started, ended int64
}

func now() int64 { return time.Now().UnixMilli() }

type run struct {
	progress
	id, submitted      int64
	project            *project
	flow, option       string
	config, parameters map[string]string
	jobs               []*job
	cancel             context.CancelFunc
}

type job struct {
	node
	progress
	log []byte
}

// jobLog appends to a job's log.
type jobLog struct {
	server *Server
	job    *job
}

func (l jobLog) Write(text []byte) (int, error) {
	l.server.locked(func() { l.job.log = append(l.job.log, text[:min(len(text), maxLog-len(l.job.log))]...) })
	return len(text), nil
}

func note(log io.Writer, job, level, text string) {
	fmt.Fprintf(log, "%s %s %s - %s\n", time.Now().Format("02-01-2006 15:04:05 MST"), job, level, text)
}

func (r *run) kill() bool {
	if r.ended != notYet {
		return false
	}
	r.status = "KILLING"
	r.cancel()
	return true
}

func (s *Server) launch(p *project, flow, option string, parameters map[string]string) int64 {
	ctx, cancel := context.WithCancel(s.life)
	r := &run{
		progress: progress{status: "PREPARING", started: notYet, ended: notYet},
		id:       int64(len(s.runs) + 1), submitted: now(), project: p, flow: flow, option: option,
		config: p.flows[flow].Config, parameters: parameters, cancel: cancel,
	}
	for _, n := range p.flows[flow].Nodes {
		r.jobs = append(r.jobs, &job{node: n, progress: progress{status: "READY", started: notYet, ended: notYet}})
	}
	s.runs = append(s.runs, r)
	s.work.Go(func() {
		defer cancel()
		s.runFlow(ctx, r)
	})
	return r.id
}

// runFlow runs the jobs one at a time, and none after one has failed.
func (s *Server) runFlow(ctx context.Context, r *run) {
	outcome := "SUCCEEDED"
	s.locked(func() {
		if ctx.Err() != nil {
			// So ends a run that is cancelled while still queued.
			outcome = "FAILED"
			return
		}
		r.status, r.started = "RUNNING", now()
	})
	for _, j := range r.jobs {
		status := "CANCELLED"
		if outcome == "SUCCEEDED" {
			s.locked(func() { j.status, j.started = "RUNNING", now() })
			outcome = s.runJob(ctx, r, j)
			status = outcome
		}
		s.locked(func() { j.status, j.ended = status, now() })
	}
	s.locked(func() { r.status, r.ended = outcome, now() })
}

func (s *Server) runJob(ctx context.Context, r *run, j *job) (status string) {
	log := jobLog{s, j}
	retries, _ := strconv.Atoi(j.Config["retries"])
	for ; ; retries-- {
		err := s.runCommands(ctx, r, j, log)
		if ctx.Err() != nil {
			note(log, j.Name, "ERROR", "Kill has been called.")
			return "KILLED"
		}
		if err == nil {
			return "SUCCEEDED"
		}
		note(log, j.Name, "ERROR", "Job run failed! "+err.Error())
		if retries <= 0 {
			return "FAILED"
		}
		s.locked(func() { j.attempt++ })
	}
}

func (s *Server) runCommands(ctx context.Context, r *run, j *job, log io.Writer) error {
	if j.Type != "command" {
		return fmt.Errorf("job type %q is not simulated", j.Type)
	}
	// Later layers win: an override beats the flow's config, and a job's own config beats both.
	raw := map[string]string{"azkaban.flow.execid": strconv.FormatInt(r.id, 10), "azkaban.flow.flowid": r.flow, "azkaban.flow.projectname": r.project.name, "azkaban.job.id": j.Name}
	for _, layer := range []map[string]string{r.config, r.parameters, j.Config} {
		maps.Copy(raw, layer)
	}
	properties, err := resolve(raw)
	if err != nil {
		return err
	}
	dir, err := s.workFolder(r.id)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	next := Job{ExecID: r.id, Project: r.project.name, Flow: r.flow, Name: j.Name, Properties: properties, PropFile: filepath.Join(dir, "job.properties"), Log: log}
	if err := os.WriteFile(next.PropFile, javaProperties(properties), 0o600); err != nil {
		return err
	}
	next.Env = []string{"JOB_NAME=" + j.Name, "JOB_PROP_FILE=" + next.PropFile, "JOB_OUTPUT_PROP_FILE=" + filepath.Join(dir, "output.json")}
	for key, value := range properties {
		if name, ok := strings.CutPrefix(key, "env."); ok {
			next.Env = append(next.Env, name+"="+value)
		}
	}
	for n, command, more := 1, properties["command"], true; more; n++ {
		note(log, j.Name, "INFO", "Command: "+command)
		if next.Args = split(command); len(next.Args) == 0 {
			return errors.New("the job has no command")
		}
		if err := s.runCommand(ctx, next); err != nil {
			return err
		}
		command, more = properties["command."+strconv.Itoa(n)]
	}
	return nil
}

// workFolder makes a folder with an absolute name, which a command can use from inside it.
func (s *Server) workFolder(id int64) (string, error) {
	if s.options.Dir != "" {
		if err := os.MkdirAll(s.options.Dir, 0o700); err != nil {
			return "", err
		}
	}
	dir, err := os.MkdirTemp(s.options.Dir, fmt.Sprintf("execution-%d-", id))
	if err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

func (s *Server) runCommand(ctx context.Context, job Job) error {
	if s.options.Run != nil {
		return s.options.Run(ctx, job)
	}
	command := exec.CommandContext(ctx, job.Args[0], job.Args[1:]...)
	command.Dir, command.Env = filepath.Dir(job.PropFile), slices.Concat(os.Environ(), s.options.Env, job.Env)
	command.Stdout, command.Stderr = job.Log, job.Log
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = s.options.KillAfter
	return command.Run()
}
