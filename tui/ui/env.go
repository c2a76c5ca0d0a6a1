package ui

import (
	"context"
	"sync"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
)

const rateSamples = 24

// Env is what all screens share.
type Env struct {
	Frame
	API      *client.Client
	ReadOnly bool
	// Away is true while the link to the server is down.
	Away   bool
	Caller model.Caller
	// Channels come with the session, so that a form which offers them opens at once.
	Channels []model.Channel
	// Now is the server's time, in the server's zone, as of the message being handled.
	Now time.Time

	zone   *time.Location
	skew   time.Duration
	picks  map[model.PackageCode]runningPick
	pushes map[model.PushID]model.PushProgress

	ctx   context.Context
	stop  context.CancelFunc
	calls sync.RWMutex
}

type runningPick struct {
	progress model.Progress
	rates    []float64
}

// NewEnv makes an Env whose calls end with ctx.
func NewEnv(ctx context.Context, api *client.Client, frame Frame) *Env {
	env := &Env{Frame: frame, API: api, zone: time.UTC}
	env.ctx, env.stop = context.WithCancel(ctx)
	return env
}

// Stop ends the calls under way and waits for them, so that a download can remove its partial file.
func (e *Env) Stop() {
	e.stop()
	e.calls.Lock()
	defer e.calls.Unlock()
}

// Session is the server's session as this machine received it.
type Session struct {
	model.Caller
	Zone     *time.Location
	Skew     time.Duration
	Channels []model.Channel
	Language model.Language
}

// ReadSession asks the server who the caller is, what time it keeps and what channels it has.
func ReadSession(ctx context.Context, api *client.Client) (Session, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	session, err := api.Session(ctx)
	if err != nil {
		return Session{}, err
	}
	zone, unknown := time.LoadLocation(session.Timezone)
	// "Local" would be this machine's zone, which need not be the server's.
	if unknown != nil || zone == time.Local {
		_, offset := session.Now.Zone()
		zone = time.FixedZone("", offset)
	}
	skew := time.Until(session.Now)
	channels, err := api.Channels(ctx)
	if err != nil {
		return Session{}, err
	}
	return Session{Caller: session.Caller, Zone: zone, Skew: skew, Channels: channels.Items, Language: session.Language}, nil
}

// Join takes on a session's caller, clock and channels.
func (e *Env) Join(session Session) {
	e.Caller, e.zone, e.skew, e.picks = session.Caller, session.Zone, session.Skew, nil
	e.Channels, e.pushes = session.Channels, nil
	e.Tick()
}

// Tick brings Now up to date.
func (e *Env) Tick() { e.Now = time.Now().Add(e.skew).In(e.zone) }

// Clock writes a time in the server's zone, with the date unless that is today's.
func (e *Env) Clock(at time.Time) string {
	if at = at.In(e.zone); at.Format(time.DateOnly) == e.Now.Format(time.DateOnly) {
		return at.Format(time.TimeOnly)
	}
	return at.Format(time.DateTime)
}

// Bars says why this console may not use a key, or "" if it may.
func (e *Env) Bars(key *keys.Key) string {
	switch {
	case key.Needs == "":
		return ""
	case e.ReadOnly:
		return lang.T("this console is read-only; start it without --readonly")
	case !e.Caller.Role.Covers(key.Needs):
		return lang.F("it needs the %s role, and the token %s has the %s role", key.Needs, model.Quote(e.Caller.Name), e.Caller.Role)
	}
	return ""
}

// Track takes in the progress of all running picks.
func (e *Env) Track(running []model.Progress) {
	picks := make(map[model.PackageCode]runningPick, len(running))
	for _, progress := range running {
		var rates []float64
		if before := e.picks[progress.PackageCode]; before.progress.Attempt == progress.Attempt {
			rates = before.rates[max(0, len(before.rates)-rateSamples+1):]
		}
		if progress.Stage == model.StageReading {
			rates = append(rates, progress.RowsPerSecond)
		}
		picks[progress.PackageCode] = runningPick{progress, rates}
	}
	e.picks = picks
}

// Live gives a package with its latest progress, which arrives without a fetch.
func (e *Env) Live(pkg model.Package) model.Package {
	if pick, ok := e.picks[pkg.PackageCode]; ok && pkg.PullStatus == model.PullPulling && pick.progress.Attempt == pkg.Attempt {
		pkg.Progress = &pick.progress
	}
	return pkg
}

// TrackPushes takes in the progress of all moving pushes. It reports whether one has come to rest,
// since the counts last fetched for that one are behind.
func (e *Env) TrackPushes(moving []model.PushProgress) (rested bool) {
	pushes := make(map[model.PushID]model.PushProgress, len(moving))
	for _, progress := range moving {
		pushes[progress.PushID] = progress
		delete(e.pushes, progress.PushID)
	}
	rested, e.pushes = len(e.pushes) > 0, pushes
	return rested
}

// LivePush gives a push with its latest counts, which arrive without a fetch.
func (e *Env) LivePush(push model.Push) model.Push {
	progress, ok := e.pushes[push.PushID]
	// A fetch may be newer than the last event, whose step the push has then left.
	outdated := progress.Waiting != "" && push.Counts.Total > 0 && progress.Counts.Pending > push.Counts.Pending
	if ok && !outdated && (push.PushStatus == model.PushPushing || push.PushStatus == model.PushSucceeded) {
		push.Progress = &progress
	}
	push.Counts = display.PushCounts(push)
	return push
}

// Rates gives the recent speeds of a running pick, oldest first.
func (e *Env) Rates(code model.PackageCode) []float64 { return e.picks[code].rates }
