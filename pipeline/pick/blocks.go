package pick

import (
	"sync"
	"time"

	"crowdpick/internal/model"
)

// Block is why a flow's queue starts nothing, and until when.
type Block struct {
	Why   string
	Until time.Time
}

type blocks struct {
	mu sync.Mutex
	of map[model.QueueName]Block
}

// Blocked gives what last kept a queue's package from Azkaban, or the zero Block if the last was accepted.
func (p *Picker) Blocked(queue model.QueueName) Block {
	p.blocks.mu.Lock()
	defer p.blocks.mu.Unlock()
	return p.blocks.of[queue]
}

// block holds a queue back for one interval or, with a nil cause, lets it go.
func (p *Picker) block(queue model.QueueName, cause error) {
	var block Block
	if cause != nil {
		block = Block{Why: cause.Error(), Until: p.Clock.Now().Add(p.Config.Get().Azkaban.PollInterval.Duration)}
	}
	p.blocks.mu.Lock()
	before := p.blocks.of[queue]
	p.blocks.of[queue] = block
	p.blocks.mu.Unlock()
	if before.Why == block.Why {
		return
	}
	if cause != nil {
		p.Failed()
		p.Log.Warn("a queue waits for Azkaban", "queue", queue, "cause", cause)
	}
	_ = p.Store.NoteBlocked(queue, block.Why) // The queue's own listing says it too.
}
