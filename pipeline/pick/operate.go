package pick

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"crowdpick/internal/failpoint"
	"crowdpick/internal/model"
	"crowdpick/pipeline/operation"
	"crowdpick/pipeline/rows"
)

// Each package of an operation is a job of its own, to be queued, cancelled and retried alone. So
// that the inputs are read once, the first to run fills the spools of all, and the others take theirs.

// spoolBuffers is the memory that the spools of one operation share.
const spoolBuffers = 16 << 20

// siblings is the filled spools of one operation. Those that have been taken are nil.
type siblings struct {
	operation model.Operation
	spools    []*spool
	counts    []model.Counts
}

// newWaitingSpool has a folder of its own, since it may be in use when its siblings are removed.
func (p *Picker) newWaitingSpool(outputs int) (*spool, error) {
	dir, err := os.MkdirTemp(p.Config.Get().Server.WorkDir(), "part-*")
	if err != nil {
		return nil, spoolFailure(err)
	}
	spool, err := newSpool(dir, nil, min(spoolBuffers/outputs, rows.BufferSize))
	if err != nil {
		_ = os.RemoveAll(dir)
	}
	return spool, err
}

func discard(waiting *spool) {
	waiting.close()
	_ = os.RemoveAll(filepath.Dir(waiting.drops.Name())) // The next start clears away what is left.
}

func (s *siblings) remove() {
	for _, spool := range s.spools {
		if spool != nil {
			discard(spool)
		}
	}
}

// waitingSpools holds the siblings of each operation, by its first package.
type waitingSpools struct {
	filling locks
	mu      sync.Mutex
	of      map[model.PackageCode]*siblings
}

func (w *waitingSpools) take(operation model.Operation) (*spool, model.Counts) {
	w.mu.Lock()
	defer w.mu.Unlock()
	filled := w.of[operation.First]
	if filled == nil {
		return nil, model.Counts{}
	}
	spool := filled.spools[operation.Output]
	filled.spools[operation.Output] = nil
	return spool, filled.counts[operation.Output]
}

func (w *waitingSpools) put(filled *siblings) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if earlier := w.of[filled.operation.First]; earlier != nil {
		earlier.remove()
	}
	w.of[filled.operation.First] = filled
}

// Tidy removes the spools that no package waits for any more.
func (p *Picker) Tidy() error {
	p.waiting.mu.Lock()
	defer p.waiting.mu.Unlock()
	for first, filled := range p.waiting.of {
		if needed, err := p.Store.StillNeeded(filled.operation); err != nil {
			return err
		} else if !needed {
			filled.remove()
			delete(p.waiting.of, first)
		}
	}
	return nil
}

// operate carries out the attempt of a package that an operation makes.
func (p *Picker) operate(ctx context.Context, pkg model.Package, meter *meter) error {
	unlock, err := p.waiting.filling.lock(ctx, pkg.Operation.First)
	if err != nil {
		return err
	}
	unlock = sync.OnceFunc(unlock)
	defer unlock()
	filled, counts := p.waiting.take(*pkg.Operation)
	if filled == nil {
		return p.deliver(ctx, pkg, meter, func(dir string, own *spool) (model.PackageFile, error) {
			defer unlock()
			counts, err := p.fillAll(ctx, pkg, dir, own)
			return described(pkg, counts), err
		})
	}
	unlock()
	defer discard(filled)
	filled.meter = meter
	return p.send(ctx, pkg, filled, func() (model.PackageFile, error) { return described(pkg, counts), nil })
}

func described(pkg model.Package, counts model.Counts) model.PackageFile {
	return model.PackageFile{Columns: pkg.Columns, KeyField: pkg.KeyField, HasHead: pkg.HasHead, Counts: counts}
}

// inputs reads the packages of an operation.
func (p *Picker) inputs(codes []model.PackageCode) (inputs []model.Package, err error) {
	for _, code := range codes {
		input, err := p.Store.Package(code)
		if model.CodeOf(err) == model.CodeNotFound {
			return nil, model.Lasting("input.deleted", fmt.Errorf("package %s has been deleted; delete this one too, and start again from others", code))
		} else if err != nil {
			return nil, err
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}

// watchRows measures a job by the rows that it has read of these packages.
func (m *meter) watchRows(inputs []model.Package) func(read int64) {
	m.scale = scale{}
	for _, input := range inputs {
		m.scale.expectedRows += input.PeopleNumber
	}
	dropped := map[model.DropReason]int64{}
	return func(read int64) { m.Watch(model.Counts{Read: read, Dropped: dropped}, nil) }
}

// fillAll runs an operation into a package's own spool, and leaves those of its siblings waiting.
func (p *Picker) fillAll(ctx context.Context, pkg model.Package, workDir string, own *spool) (_ model.Counts, err error) {
	sinks := make([]operation.Sink, pkg.Operation.Outputs)
	operation := *pkg.Operation
	inputs, err := p.inputs(operation.Reads())
	if err != nil {
		return model.Counts{}, err
	}
	filled := &siblings{operation: operation, spools: make([]*spool, operation.Outputs)}
	defer func() {
		if err != nil || operation.Outputs == 1 {
			filled.remove()
		} else {
			p.waiting.put(filled)
		}
	}()
	for i := range sinks {
		spool, layout := own, pkg
		if i != operation.Output {
			if spool, err = p.newWaitingSpool(operation.Outputs); err != nil {
				return model.Counts{}, err
			}
			filled.spools[i] = spool
		}
		if operation.Kind == model.OriginDistinct {
			layout = inputs[i]
		}
		if sinks[i], err = spool, spool.begin(layout.PackageFile); err != nil {
			return model.Counts{}, err
		}
	}
	if filled.counts, err = p.Operations.Run(ctx, operation, inputs, workDir, sinks, own.watchRows(inputs)); err != nil {
		return model.Counts{}, err
	}
	failpoint.At(failpoint.OperationFilled)
	return filled.counts[operation.Output], nil
}
