package pick

import (
	"context"
	"sync"

	"crowdpick/internal/model"
)

// locks is a mutex per package.
type locks struct {
	mu   sync.Mutex
	held map[model.PackageCode]chan struct{}
}

func (l *locks) lock(ctx context.Context, code model.PackageCode) (unlock func(), err error) {
	for {
		released, mine := l.try(code)
		if mine {
			return func() {
				l.mu.Lock()
				defer l.mu.Unlock()
				delete(l.held, code)
				close(released)
			}, nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (l *locks) try(code model.PackageCode) (released chan struct{}, mine bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if released, taken := l.held[code]; taken {
		return released, false
	}
	if l.held == nil {
		l.held = map[model.PackageCode]chan struct{}{}
	}
	l.held[code] = make(chan struct{})
	return l.held[code], true
}
