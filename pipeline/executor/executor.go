// Package executor is the job that Azkaban runs: it runs a payload's SQL, uploads the result and calls back.
package executor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
)

const (
	codePayload model.FailureCode = "executor.payload"
	codeConfig  model.FailureCode = "executor.config"
	codeDisk    model.FailureCode = "executor.disk"
	codeList    model.FailureCode = "executor.list"
	codeColumns model.FailureCode = "executor.columns"
	codeStopped model.FailureCode = "executor.stopped"

	// partingLimit bounds what is still done after a stop, well within Azkaban's wait before it kills.
	partingLimit = 3 * time.Second
)

// Executor runs payloads, one at a time. They share one Spark session, which lasts until Close.
type Executor struct {
	config *config.Config
	log    io.Writer
	http   *http.Client
	// dir holds the files of the running payload, and is Spark's working folder.
	dir   string
	spark *shell
}

// New makes an Executor that writes the job's log to log.
func New(cfg *config.Config, log io.Writer) *Executor { return &Executor{config: cfg, log: log} }

// Close ends Spark and deletes the local files.
func (e *Executor) Close() error {
	if e.spark != nil {
		e.spark.close()
	}
	return os.RemoveAll(e.dir)
}

// Execute runs a payload and reports its outcome. It returns nil if the file is in place and the
// server has not refused it.
func (e *Executor) Execute(ctx context.Context, payload model.Payload) (err error) {
	if e.config.Executor.Token == "" {
		return errors.New("executor.token is missing; give the secret of one of the server's tokens with the role executor")
	}
	if e.http, err = newCallbackClient(e.config.Executor.CAFile); err != nil {
		return err
	}
	e.logf("package %s, attempt %d, on %s", payload.PackageCode, payload.Attempt, payload.Engine)
	store, err := e.store()
	if err != nil {
		return e.reportFailure(ctx, payload, err)
	}
	people, err := e.produce(ctx, store, payload)
	if err != nil {
		return e.reportFailure(ctx, payload, err)
	}
	e.logf("uploaded %d records", people)
	err = e.callBack(ctx, payload, model.Callback{Success: new(true), FTPPath: payload.FTPPath, PeopleNumber: &people})
	if refused, ok := errors.AsType[*refusal](err); ok {
		if refused.unwanted() {
			e.remove(ctx, store, payload.FTPPath, payload.DropsPath)
		}
		return err
	}
	if err != nil && ctx.Err() == nil {
		e.logf("the server did not answer (%v); it will find the file when it sees that this execution succeeded", err)
		return nil
	}
	return err
}

func (e *Executor) store() (files.Store, error) {
	if e.config.FTP == nil {
		return nil, model.Lasting(codeConfig, errors.New("the executor's config has no [ftp] section; add one for the server's FTP server"))
	}
	return files.New(e.config)
}

// produce puts the payload's files in place, and gives the number of records.
func (e *Executor) produce(ctx context.Context, store files.Store, payload model.Payload) (people int64, err error) {
	if err := checkPayload(payload); err != nil {
		return 0, err
	}
	if e.dir == "" {
		if e.dir, err = os.MkdirTemp("", "crowdpick-execute-"); err != nil {
			return 0, diskFailure(err)
		}
	}
	work := newTask(e.dir, payload)
	for i, list := range payload.Lists {
		if err := download(ctx, store, list, work.Lists[i].File); err != nil {
			return 0, err
		}
	}
	switch payload.Engine {
	case model.EngineSpark:
		err = e.runSpark(ctx, work)
	case model.EngineSQLite:
		err = runSQLite(ctx, e.config.Executor.SQLite, work)
	default:
		err = model.Lasting(codePayload, fmt.Errorf("the engine %s is not known; run the same version of crowdpick as the server", model.Quote(string(payload.Engine))))
	}
	if err != nil {
		return 0, err
	}
	// The package's file is the last, so that whoever finds it finds the drops too.
	for _, query := range work.Queries {
		if people, err = upload(ctx, store, query); err != nil {
			e.remove(ctx, store, payload.DropsPath)
			return 0, err
		}
	}
	return people, nil
}

func (e *Executor) reportFailure(ctx context.Context, payload model.Payload, cause error) error {
	if ctx.Err() != nil {
		cause = model.Lasting(codeStopped, errors.New("the job was told to stop"))
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), partingLimit)
		defer cancel()
	}
	remark := remarkOf(cause)
	if err := e.callBack(ctx, payload, model.Callback{Success: new(false), Remark: remark}); err != nil {
		e.logf("the server was not told of the failure: %v", err)
	}
	return errors.New(remark)
}

func (e *Executor) remove(ctx context.Context, store files.Store, paths ...string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), partingLimit)
	defer cancel()
	for _, path := range paths {
		if path == "" {
			continue
		}
		if err := store.Remove(ctx, path); err != nil {
			e.logf("%s may be left behind: %v", path, err)
		}
	}
}

func (e *Executor) logf(format string, args ...any) {
	fmt.Fprintf(e.log, "crowdpick: "+format+"\n", args...)
}

func diskFailure(err error) error {
	return model.Lasting(codeDisk, fmt.Errorf("%w; make room on the executor's machine, or set TMPDIR for the job", err))
}
