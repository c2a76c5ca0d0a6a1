package pick

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/azkaban"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/selection"
)

// maxPayloadBytes leaves room, once form-encoded, under Azkaban's 10 MiB.
const maxPayloadBytes = 8 << 20

// Execution gives the run on the cluster that a package would have in a slot, or nil if its queue is local.
func (p *Picker) Execution(pkg model.Package, slot int) *model.Execution {
	flow, ok := p.Config.Get().FlowOf(pkg.Queue)
	if !ok {
		return nil
	}
	token := strings.ToLower(rand.Text())
	return &model.Execution{
		Flow: model.FlowName(pkg.Queue), Project: flow.Projects[slot-1], Token: token, FTPPath: p.layout.returned(pkg.PackageCode, pkg.Attempt, token),
	}
}

// submit hands an attempt to Azkaban. It gives 0 if the attempt was withdrawn, to be tried again later.
func (p *Picker) submit(ctx context.Context, pkg model.Package) (model.ExecID, error) {
	execution := pkg.OpenAttempt().Execution
	// Nothing is shipped for an Azkaban that is plainly away.
	if err := p.Azkaban.Ping(ctx); err != nil {
		return 0, p.withdraw(ctx, pkg, err, false)
	}
	payload, err := p.prepare(ctx, pkg)
	if err != nil {
		return 0, err
	}
	// The reply is awaited even if the attempt ends first, since it names what may have to be stopped.
	sending, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(p.serving, stop)()
	id, err := p.Azkaban.Submit(sending, execution.Project, execution.Flow, map[string]string{model.PayloadParameter: payload, model.TokenParameter: execution.Token})
	failure, certain := errors.AsType[*model.Failure](err)
	switch {
	case err == nil:
		return id, p.accept(sending, pkg, id)
	case errors.Is(err, azkaban.ErrUnsure) || !certain:
		return p.search(ctx, pkg)
	case failure.Passing:
		return 0, p.withdraw(ctx, pkg, err, false)
	}
	return 0, err
}

func (p *Picker) accept(ctx context.Context, pkg model.Package, id model.ExecID) (err error) {
	p.persist(ctx, func() error {
		err = p.Store.Accept(pkg.PackageCode, pkg.OpenAttempt().Execution.Token, id)
		return err
	})
	p.block(pkg.Queue, nil)
	if model.Overtaken(err) {
		// The package is gone, and with it the record from which a timer would stop the execution.
		return errors.Join(err, p.Azkaban.Cancel(ctx, id))
	}
	return err
}

func (p *Picker) withdraw(ctx context.Context, pkg model.Package, cause error, mayArrive bool) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	p.block(pkg.Queue, cause)
	p.persist(ctx, func() error { return p.Store.Withdraw(pkg.PackageCode, pkg.OpenAttempt().Execution.Token, mayArrive) })
	return nil
}

// prepare puts the lists that the cluster needs on the FTP server, and gives the encoded payload.
func (p *Picker) prepare(ctx context.Context, pkg model.Package) (string, error) {
	rule, selected, err := p.open(ctx, pkg)
	if err != nil {
		return "", err
	}
	defer selected.Close()
	job, execution := selected.Plan.Job, pkg.OpenAttempt().Execution
	if err := p.Store.RecordJob(pkg.PackageCode, execution.Token, selected.SQL(), len(job.Shipped)); err != nil {
		return "", err
	}
	flow, _ := p.Config.Get().FlowOf(pkg.Queue)
	payload := model.Payload{
		PackageCode: pkg.PackageCode, Attempt: pkg.Attempt, ConditionType: rule.ConditionType, Engine: flow.Engine,
		Timezone: zoneName(p.Config.Get().Azkaban.Timezone, pkg), Code: job.Code, SQL: job.SQL, SelectFields: job.Fields, DistinctFields: job.Distinct,
		HasHead: rule.WritesHeader(), FTPPath: execution.FTPPath, DropsSQL: job.Drops, CallbackURL: p.CallbackURL(),
	}
	if job.Drops != "" {
		payload.DropsPath = returnedDrops(execution)
	}
	for i, set := range job.Shipped {
		list := model.PayloadList{View: query.ListView(i), FTPPath: shippedList(execution, i)}
		if list.Values, err = p.ship(ctx, selected, set, list.FTPPath); err != nil {
			return "", job.Unshipped(set, err)
		}
		payload.Lists = append(payload.Lists, list)
	}
	document, err := json.Marshal(payload)
	if encoded := base64.StdEncoding.EncodeToString(document); err != nil || len(encoded) <= maxPayloadBytes {
		return encoded, err
	}
	return "", model.Lasting("cluster.payload", fmt.Errorf("the rule makes a payload over Azkaban's limit of %d MiB; put its long lists in a file, and use fileurl", maxPayloadBytes>>20))
}

// zoneName gives the machine's own zone, which has no name, as its offset when the pick was requested.
func zoneName(zone config.Zone, pkg model.Package) string {
	if name := zone.Location.String(); name != "Local" {
		return name
	}
	return pkg.CreatedAt.In(zone.Location).Format("-07:00")
}

func (p *Picker) ship(ctx context.Context, selected *selection.Selection, set *query.Set, path string) (values int64, err error) {
	dir, err := os.MkdirTemp(p.Config.Get().Server.WorkDir(), "list-*")
	if err != nil {
		return 0, spoolFailure(err)
	}
	defer os.RemoveAll(dir)
	file, err := os.CreateTemp(dir, "list-*.csv")
	if err != nil {
		return 0, spoolFailure(err)
	}
	defer file.Close()
	list, row := rows.NewWriter(file), make(rows.Row, 1)
	err = selected.Ship(ctx, dir, set, func(value []byte) error {
		row[0], values = value, values+1
		return spoolFailure(list.Write(row))
	})
	if err != nil {
		return 0, err
	}
	if err := list.Flush(); err != nil {
		return 0, spoolFailure(err)
	}
	return values, p.Files.Upload(ctx, path, io.NewSectionReader(file, 0, 1<<62))
}
