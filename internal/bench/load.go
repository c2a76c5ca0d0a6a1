package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func init() { scenarios["load"] = loadScenario }

const (
	loadTargetRatio = 10
	loadTargetMiB   = 1536
	loadSection     = "\n[loads.people]\nfrom.source = \"user_info\"\n"
)

// loadScenario sets a full load of all eight columns, into empty profiles and then once more, against the raw dump.
func loadScenario(ctx context.Context, b *bench) error {
	schema, err := b.peopleSchema(ctx)
	if err != nil {
		return err
	}
	progress("warming the buffer pool")
	if _, err := b.rawDump(ctx, schema); err != nil {
		return err
	}
	var dumps []time.Duration
	var loads [2][]time.Duration
	var peak int64
	for round := 1; round <= b.rounds; round++ {
		dump, err := b.rawDump(ctx, schema)
		if err != nil {
			return err
		}
		used, err := b.withServer(ctx, fmt.Sprintf(pickSections, b.mysql.DSN(schema))+loadSection, func(ctx context.Context, api *client.Client) error {
			for i := range loads {
				took, err := b.timedLoad(ctx, api)
				if err != nil {
					return err
				}
				progress("round %d: dump %.2f s, load %d %.2f s", round, dump.Seconds(), i+1, took.Seconds())
				loads[i] = append(loads[i], took)
			}
			return nil
		})
		if err != nil {
			return err
		}
		dumps, peak = append(dumps, dump), max(peak, used)
	}

	fmt.Printf("load: %s rows of 8 columns into profiles, medians of %d rounds\n", display.Count(b.rows), b.rounds)
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "  the raw dump\t%s\t6 columns, to a file\n", spread(dumps))
	for i, name := range []string{"the first load", "the same again"} {
		ratio := median(loads[i]).Seconds() / median(dumps).Seconds()
		fmt.Fprintf(out, "  %s\t%s\t%.1f× the dump; target %d×: %s\n", name, spread(loads[i]), ratio, loadTargetRatio, verdict(ratio, loadTargetRatio))
	}
	fmt.Fprintf(out, "  peak RssAnon\t%d MiB\ttarget %d MiB: %s\n", peak>>20, loadTargetMiB, verdict(float64(peak>>20), loadTargetMiB))
	return out.Flush()
}

// timedLoad runs the load, and holds the profiles to what follows from how the table is filled.
func (b *bench) timedLoad(ctx context.Context, api *client.Client) (time.Duration, error) {
	start := time.Now()
	load, err := api.RunLoad(ctx, model.RunLoad{Name: "people"})
	if err == nil {
		load, err = api.WaitLoad(ctx, load, func(model.Load) {})
	}
	took, run := time.Since(start), load.Latest()
	if err != nil {
		return 0, err
	} else if run.Status != model.LoadSucceeded || run.Counts.Read != b.rows || run.Counts.Written != b.rows || run.Cleared != 0 {
		return 0, fmt.Errorf("the load has %s with %s: %s", run.Status, display.LoadCounts(run), run.Remark)
	}
	for condition, want := range map[string]int64{
		`{"field":"age","operator":"geq","value":18}`:                                      b.rows,
		`{"field":"name","operator":"like","value":"陈%"}`:                                  b.rows / 4,
		fmt.Sprintf(`{"field":"email","operator":"eq","value":"p%d@example.com"}`, b.rows): 1,
	} {
		if count, err := api.CountAudience(ctx, json.RawMessage(`{"logic":"and","conditions":[`+condition+`]}`)); err != nil || count.Count != want {
			return 0, errors.Join(err, fmt.Errorf("%s holds for %d people, not %d", condition, count.Count, want))
		}
	}
	return took, nil
}
