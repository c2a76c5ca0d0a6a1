package channel

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"sync"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/turns"
	"crowdpick/pipeline/rows"
)

// mailer is an smtp channel.
type mailer struct {
	settings config.Channel
	tls      *tls.Config
	composer *composer
	// turns has a place for each connection, over all pushes.
	turns    turns.Limit
	sessions pool[*mailSession]
}

func openMailer(settings config.Channel) (Sender, error) {
	composer, badTemplate := newComposer(settings)
	trust, badTrust := config.Trusting(settings.CAFile)
	host, _, badAddr := net.SplitHostPort(settings.Addr)
	if err := errors.Join(badTemplate, badTrust, badAddr); err != nil {
		return nil, err
	}
	trust.ServerName = host
	return &mailer{settings: settings, tls: trust, composer: composer, turns: make(turns.Limit, settings.Connections)}, nil
}

func (m *mailer) Accepts(fields []model.Column) error {
	_, err := m.composer.addressAt(fields)
	return cmp.Or(refuseNames(fields, model.DeliveryIDField), err, m.composer.accepts(fields))
}

func (m *mailer) Repeatable() bool { return false }

func (m *mailer) Target() string { return "smtp://" + m.settings.Addr }

func (m *mailer) Close() { m.sessions.close() }

// Ping logs in.
func (m *mailer) Ping(ctx context.Context) error {
	ctx, cancel := within(ctx, m.settings.Timeout.Duration)
	defer cancel()
	session, failure := m.dial(ctx)
	if failure != nil {
		return failure
	}
	session.Close()
	return nil
}

// addressee is a person of a batch who has a usable address.
type addressee struct {
	index   int
	address string
	// values is what the templates see.
	values map[string]string
}

// mailing is one batch on its way.
type mailing struct {
	waiting   chan addressee
	choices   Choices
	withdrawn func(context.Context, int) (string, error)

	mu       sync.Mutex
	problems []Problem
	// tried is true once anybody has an outcome from the server, or may have been reached.
	tried bool
	// obstacle is the latest fault that was not a person's own.
	obstacle *model.Failure
}

func (m *mailer) Send(ctx context.Context, batch Batch) (Receipt, error) {
	run, err := m.read(batch)
	if err != nil {
		return Receipt{}, untaken(err)
	}
	var workers sync.WaitGroup
	for range min(m.settings.Connections, len(run.waiting)) {
		workers.Go(func() { m.work(ctx, run) })
	}
	workers.Wait()
	if run.tried { // A server that allows fewer connections than we open has left some people over.
		m.work(ctx, run)
	} else if run.obstacle != nil {
		return Receipt{}, untaken(run.obstacle)
	}
	close(run.waiting)
	for person := range run.waiting {
		run.problems = append(run.problems, Problem{Index: person.index, Outcome: model.OutcomeFailed, Reason: "not tried: " + run.obstacle.Error()})
	}
	slices.SortFunc(run.problems, func(a, b Problem) int { return a.Index - b.Index })
	return Receipt{Later: m.settings.LateResults, Problems: run.problems}, nil
}

// read takes in the whole batch first, so that one which cannot be read reaches nobody.
func (m *mailer) read(batch Batch) (*mailing, error) {
	at, err := m.composer.addressAt(batch.Fields)
	if err != nil {
		return nil, model.Lasting(codeMailTemplate, err)
	}
	run, index := &mailing{choices: batch.Choices, withdrawn: batch.Withdrawn}, -1
	var people []addressee
	err = batch.People(func(deliveryID []byte, row rows.Row) error {
		index++
		address, err := loneAddress(string(row[at]))
		if err != nil {
			run.problems = append(run.problems, Problem{Index: index, Outcome: model.OutcomeRejected, Reason: err.Error()})
			return nil
		}
		values := map[string]string{model.DeliveryIDField: string(deliveryID)}
		for i, field := range batch.Fields {
			values[field.Name] = string(row[i])
		}
		people = append(people, addressee{index, address, values})
		return nil
	})
	run.waiting = make(chan addressee, len(people))
	for _, person := range people {
		run.waiting <- person
	}
	return run, err
}

// work mails one waiting person after another. It stops at the first obstacle, so that a server in trouble
// leaves few people unknown.
func (m *mailer) work(ctx context.Context, run *mailing) {
	for {
		select {
		case person := <-run.waiting:
			result := m.mail(ctx, person, run)
			if run.note(person, result); result.obstacle != nil {
				return
			}
		default:
			return
		}
	}
}

// mailResult is what came of one try. Without an outcome, the person was not tried.
type mailResult struct {
	outcome  model.Outcome
	reason   string
	obstacle *model.Failure
}

func (run *mailing) note(person addressee, result mailResult) {
	run.mu.Lock()
	defer run.mu.Unlock()
	run.obstacle = cmp.Or(result.obstacle, run.obstacle)
	if result.outcome == "" {
		run.waiting <- person
		return
	}
	run.tried = true
	if result.outcome != model.OutcomeDelivered {
		run.problems = append(run.problems, Problem{Index: person.index, Outcome: result.outcome, Reason: result.reason})
	}
}

func (m *mailer) mail(ctx context.Context, person addressee, run *mailing) mailResult {
	var text []byte
	composer, err := m.composer.chosen(run.choices, person.values)
	if err == nil {
		text, err = composer.compose(person)
	}
	if err != nil {
		return mailResult{outcome: model.OutcomeFailed, reason: discreet(model.Lasting(codeMailTemplate, err).Error())}
	}
	if err := m.turns.Take(ctx); err != nil {
		return mailResult{obstacle: model.Passing(codeStopped, err)}
	}
	defer m.turns.Release()
	if run.withdrawn != nil {
		if reason, err := run.withdrawn(ctx, person.index); err != nil {
			return mailResult{obstacle: asFailure(err)}
		} else if reason != "" {
			return mailResult{outcome: model.OutcomeSkipped, reason: reason}
		}
	}
	ctx, cancel := within(ctx, m.settings.Timeout.Duration)
	defer cancel()
	session, obstacle := m.begin(ctx, composer.from.Address)
	if obstacle != nil {
		return mailResult{obstacle: obstacle}
	}
	result, sound := session.deliver(ctx, person.address, text)
	if sound {
		m.sessions.keep(session)
	} else {
		session.abort()
	}
	return result
}

// begin gives a session that has taken the sender. A kept one that will not is replaced: servers
// close idle connections, and limit the mails of each.
func (m *mailer) begin(ctx context.Context, from string) (session *mailSession, obstacle *model.Failure) {
	for kept := true; kept && ctx.Err() == nil; {
		if session, kept = m.sessions.take(); !kept {
			if session, obstacle = m.dial(ctx); obstacle != nil {
				return nil, obstacle
			}
		}
		if obstacle = session.from(ctx, from); obstacle == nil {
			return session, nil
		}
		session.abort()
	}
	return nil, cmp.Or(interrupted(ctx, model.ChannelSMTP, m.Target()), obstacle)
}
