package policy

import (
	"time"
)

// answerWait is the Wait of a row that an answer will settle. Its sender is woken by Awaits, and not by this.
const answerWait = time.Second

// Unsettled is the error of a Plan that hangs on a batch which is under way. It can be made once Answered is closed.
type Unsettled struct{ Answered <-chan struct{} }

func (*Unsettled) Error() string { return "another batch is under way" }

// UnderWay says that some rows which Leave have had no answer yet, so that a Patient sender is not stopped by
// their places. The gate must then be told that they are Answered.
func (t *Turn) UnderWay(who *Set) {
	t.gate.underWay = who
	t.gate.request.Book.underWay.Or(who)
	t.gate.policies.underWay++
}

// Answered ends UnderWay, once the Book knows what came of those rows.
func (g *Gate) Answered() {
	p := g.policies
	p.mu.Lock()
	defer p.mu.Unlock()
	if g.underWay != nil {
		p.underWay--
		close(p.answered)
		g.request.Book.underWay.AndNot(g.underWay)
		g.underWay, p.answered = nil, make(chan struct{})
	}
}

// Awaits is nil unless a row of this turn has waited for another sender's answer. The next answer closes it.
func (t *Turn) Awaits() <-chan struct{} {
	if !t.awaits {
		return nil
	}
	return t.gate.policies.answered
}
