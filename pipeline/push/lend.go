package push

import (
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
)

// Lent is a channel in the hands of another sender, which shares its connections and its pace with the pushes.
type Lent struct {
	channel.Sender
	Settings config.Channel
	outlet   *outlet
}

// Lend gives a channel, which stays open until it is returned.
func (p *Pushes) Lend(name model.ChannelName) (Lent, error) {
	o, err := p.outlets.take(name)
	if err != nil {
		return Lent{}, err
	}
	return Lent{o.Sender, o.settings, o}, nil
}

// Return ends the loan.
func (l Lent) Return() { l.outlet.release() }

// BatchSize is the most people that may go at once.
func (l Lent) BatchSize() int { return batchSize(l.Settings) }

// Claim takes the channel's turn for so many people now, or else says when to ask again.
func (l Lent) Claim(now time.Time, people int) (wait time.Time, why string) {
	return l.outlet.pace.take(now, people, l.Settings.Rate)
}

// GiveBack frees what was claimed for people who did not go.
func (l Lent) GiveBack(people int) { l.outlet.pace.giveBack(people, l.Settings.Rate) }

// HoldOff lets nothing go for as long as a receiver has asked, and gives the end of that.
func (l Lent) HoldOff(now time.Time, asked time.Duration) time.Time {
	until := now.Add(min(max(asked, firstPatience), maxRetryAfter))
	l.outlet.pace.holdOff(until, "the receiver asks for patience until "+until.Format(time.TimeOnly))
	return until
}
