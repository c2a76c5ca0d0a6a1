package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
	"crowdpick/pipeline/strategy"
	"crowdpick/pipeline/strategy/like"
)

func init() { scenarios["strategy"] = strategyScenario }

const (
	strategyCount = 10_000
	decideTarget  = time.Millisecond
	// strategiesAtOnce fit into one request.
	strategiesAtOnce = 2000
)

var (
	ticketScope = model.Scope{Line: "trains", BizType: "ticket"}
	// Each strategy has one of these forms, with a code of its own.
	strategyForms = []string{"%%gateway refused%%error %05d%%", "%%出票失败%%错误码%05d%%", "payment%%declined (%05d)%%", "%%seat _ of coach %05d is taken%%"}
)

// question is a reason, with the strategy that must decide about it, or 0.
type question struct {
	reason string
	winner model.StrategyID
}

// benchStrategies are all of one scope and sequence, and their ids follow those of the defaults.
func benchStrategies() (all []model.Strategy) {
	first := len(strategy.Defaults()) + 1
	for code := range strategyCount {
		all = append(all, model.Strategy{StrategyID: model.StrategyID(first + code), StrategySpec: model.StrategySpec{
			Scope: ticketScope, Pattern: fmt.Sprintf(strategyForms[code%len(strategyForms)], code), Action: model.ActionRetry,
		}})
	}
	return all
}

// benchQuestions have a stack trace of so many lines. Half of them have a code that no strategy has.
func benchQuestions(all []model.Strategy, count, traceLines int) (questions []question) {
	random := rand.New(rand.NewPCG(9, 9))
	for range count {
		code := random.IntN(2 * len(all))
		filled := strings.NewReplacer("%", fmt.Sprintf(" order E%d ", random.Int64N(1e10)), "_", "F")
		q := question{reason: filled.Replace(fmt.Sprintf(strategyForms[code%len(strategyForms)], code))}
		for range traceLines {
			q.reason += fmt.Sprintf("\n\tat com.example.ticket.Booking.issue(Booking.java:%d)", random.IntN(2000))
		}
		if code < len(all) {
			q.winner = all[code].StrategyID
		}
		questions = append(questions, q)
	}
	return questions
}

func timeDecisions(questions []question, decide func(reason string) (model.StrategyID, error)) (times []time.Duration, _ error) {
	for _, q := range questions {
		began := time.Now()
		winner, err := decide(q.reason)
		if times = append(times, time.Since(began)); err != nil {
			return nil, err
		} else if winner != q.winner {
			return nil, fmt.Errorf("strategy %d decided about %.100q, and not %d", winner, q.reason, q.winner)
		}
	}
	return times, nil
}

// plainScan tries every pattern in turn.
func plainScan(all []model.Strategy) func(string) (model.StrategyID, error) {
	var patterns []like.Pattern
	for _, s := range all {
		patterns = append(patterns, like.Parse(s.Pattern))
	}
	return func(reason string) (model.StrategyID, error) {
		text := like.NewText(model.CutReason(reason))
		if at := slices.IndexFunc(patterns, func(p like.Pattern) bool { return p.Match(text) }); at >= 0 {
			return all[at].StrategyID, nil
		}
		return 0, nil
	}
}

func putStrategies(ctx context.Context, api *client.Client, all []model.Strategy) error {
	for part := range slices.Chunk(all, strategiesAtOnce) {
		var batch model.StrategyBatch
		for _, s := range part {
			batch.Put = append(batch.Put, s.StrategySpec)
		}
		if _, err := api.BatchStrategies(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// strategyScenario decides among 10,000 strategies: by a plain scan, by the table, and through the server.
func strategyScenario(ctx context.Context, b *bench) error {
	all, count := benchStrategies(), int(max(b.rows/5000, 100))*b.rounds
	table, err := strategy.NewTable(all)
	if err != nil {
		return err
	}
	indexed := func(reason string) (model.StrategyID, error) { //nolint:unparam // The ways over HTTP can fail.
		return table.Decide(strategy.Question{Scope: ticketScope, Reason: reason}).StrategyID, nil
	}
	short, long := benchQuestions(all, count, 0), benchQuestions(all, count, 80)
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, err = b.withServer(ctx, "", func(ctx context.Context, api *client.Client) error {
		if err := putStrategies(ctx, api, all); err != nil {
			return err
		}
		overHTTP := func(dryRun bool) func(string) (model.StrategyID, error) {
			return func(reason string) (model.StrategyID, error) {
				decision, err := api.Decide(ctx, model.DecideRequest{Scope: ticketScope, Reason: reason, DryRun: dryRun})
				return decision.StrategyID, err
			}
		}
		for _, way := range []struct {
			name      string
			questions []question
			decide    func(string) (model.StrategyID, error)
			targeted  bool
		}{
			{"a plain scan, one line", short, plainScan(all), false}, {"the table, one line", short, indexed, true},
			{"a plain scan, 4 KiB", long, plainScan(all), false}, {"the table, 4 KiB", long, indexed, true},
			{"over HTTP, as a dry run", short, overHTTP(true), false}, {"over HTTP, with its commit", short, overHTTP(false), false},
		} {
			times, err := timeDecisions(way.questions, way.decide)
			if err != nil {
				return fmt.Errorf("%s: %w", way.name, err)
			}
			p99, target := percentile(times, 99), ""
			if way.targeted {
				target = fmt.Sprintf("target %s: %s", decideTarget, verdict(p99.Seconds(), decideTarget.Seconds()))
			}
			fmt.Fprintf(out, "  %s\tmedian %d µs\tp99 %d µs\t%s\n", way.name, median(times).Microseconds(), p99.Microseconds(), target)
		}
		return nil
	})
	if err != nil {
		return err
	}
	fmt.Printf("strategy: %s decisions each way among %s strategies, half of them unmatched\n", display.Count(int64(count)), display.Count(strategyCount))
	return out.Flush()
}
