package audience

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/timers"
	"crowdpick/store"
)

// retryEvery is how often a package that could not be taken up is tried again.
const retryEvery = time.Minute

// failedTry is the last package that an audience could not take up.
type failedTry struct {
	code  model.PackageCode
	again time.Time
}

// Follow switches audiences to their rules' newest packages, and makes lost files again, until ctx ends.
func (a *Audiences) Follow(ctx context.Context, waker timers.Waker) {
	failed := map[*entry]failedTry{}
	waker.Loop(ctx, "audiences", func() (_ time.Time, err error) {
		still := map[*entry]failedTry{}
		for _, e := range a.all() {
			if e.Follow || e.lost != nil {
				err = errors.Join(err, a.catchUp(ctx, e, failed[e], still))
			}
		}
		failed = still
		return time.Time{}, err // The sweep is often enough for the retries.
	})
}

// wanted gives the package that an audience ought to take up, or "".
func (a *Audiences) wanted(e *entry) (model.PackageCode, error) {
	if e.Follow {
		if newer, err := a.Store.NewestRun(e.RuleID, e.PackageCode); err != nil {
			return "", err
		} else if newer != nil {
			return newer.PackageCode, nil
		}
	}
	if e.lost != nil {
		return e.PackageCode, nil
	}
	return "", nil
}

// catchUp tries one audience, unless its last try was too recent. A failure goes into failed, and on record.
func (a *Audiences) catchUp(ctx context.Context, e *entry, last failedTry, failed map[*entry]failedTry) error {
	code, err := a.wanted(e)
	switch {
	case err != nil:
		return err
	case code == "" && e.Fault != nil: // The package that failed has been deleted.
		_, err := a.setFault(e, nil)
		return err
	case code == "":
		return nil
	case code == last.code && a.Store.Now().Before(last.again):
		failed[e] = last
		return nil
	}
	cause := a.switchTo(ctx, e, code)
	if cause == nil || ctx.Err() != nil {
		return nil
	}
	if e.Fault == nil || e.Fault.PackageCode != code {
		a.Log.Warn("an audience cannot take up its package", "audience", e.Name, "package", code, "cause", cause)
		e, err = a.setFault(e, &model.AudienceFault{PackageCode: code, Remark: failureRemark(e, code, cause)})
	}
	failed[e] = failedTry{code, a.Store.Now().Add(retryEvery)}
	return err
}

func lostRemark(e *entry) string {
	return fmt.Sprintf("audience.lost: it holds nobody, as its file cannot be read (%v)", e.lost)
}

func failureRemark(e *entry, code model.PackageCode, cause error) string {
	if e.lost != nil {
		return fmt.Sprintf("%s and cannot be made again of %s: %v; restore the file, or publish the audience again", lostRemark(e), code, cause)
	}
	return fmt.Sprintf("audience.stale: it still holds the people of %s, as %s cannot be taken up: %v", e.PackageCode, code, cause)
}

// switchTo does nothing to an audience that an operator has changed meanwhile. That commit brings another pass.
func (a *Audiences) switchTo(ctx context.Context, e *entry, code model.PackageCode) error {
	pkg, err := a.Store.Package(code)
	if err != nil {
		return err
	}
	record := e.Audience
	people, err := a.takeUp(ctx, &record, pkg)
	if err != nil {
		return err
	}
	a.changing.Lock()
	defer a.changing.Unlock()
	if a.named(e.Name) == e {
		var switched store.Audience
		if switched, err = a.Store.SwitchAudience(record); err == nil {
			a.replace(e, newEntry(switched, people))
			return nil
		}
	}
	a.discard(record.File)
	return err
}

// setFault gives the entry that takes e's place.
func (a *Audiences) setFault(e *entry, fault *model.AudienceFault) (*entry, error) {
	a.changing.Lock()
	defer a.changing.Unlock()
	if a.named(e.Name) != e {
		return e, nil
	}
	record, err := a.Store.SetAudienceFault(e.Audience, fault)
	if err != nil {
		return e, err
	}
	next := *e
	next.Audience = record
	a.replace(e, &next)
	return &next, nil
}
