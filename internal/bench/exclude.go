package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"text/tabwriter"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func init() { scenarios["exclude"] = excludeScenario }

const excludeTargetPercent = 30

const excludeSection = `
[excludes.do_not_call]
file = %q
field = "mobile"
`

// The list has the mobile of every fifth person from 3 on. Half of those have a second owner, seven further.
const firstListed, listedEvery = 3, 5

func (b *bench) listed() int64 { return (b.rows + listedEvery - firstListed) / listedEvery }

func (b *bench) unlisted() outcome {
	return outcome{
		holds:    func(id int64) bool { return id%10 != 0 && id%listedEvery != firstListed },
		people:   b.distinctMobiles() - b.listed(),
		excluded: b.listed() + b.rows/10,
	}
}

// writeList spells every third mobile with the home prefix, as the table never does.
func (b *bench) writeList() (path string, err error) {
	var lines []byte
	for id := int64(firstListed); id <= b.rows; id += listedEvery {
		if id%3 == 0 {
			lines = append(lines, "+86 "...)
		}
		lines = fmt.Appendln(lines, 13_000_000_000+id*104729%1_000_000_000)
	}
	path = filepath.Join(b.scratch, "do_not_call.csv")
	return path, os.WriteFile(path, lines, 0o600)
}

// excludeScenario sets the pick with a file of mobiles excluded against the same pick without.
func excludeScenario(ctx context.Context, b *bench) error {
	schema, err := b.peopleSchema(ctx)
	if err != nil {
		return err
	}
	list, err := b.writeList()
	if err != nil {
		return err
	}
	progress("warming the buffer pool")
	if _, err := b.rawDump(ctx, schema); err != nil {
		return err
	}
	plain, excluding := &side{name: "without", rule: pickRule, want: b.firstOwners()}, &side{name: "with the list", rule: pickRule, want: b.unlisted()}
	excluding.rule.Exclude = []model.ExcludeName{"do_not_call"}
	peak, err := b.withServer(ctx, fmt.Sprintf(pickSections+excludeSection, b.mysql.DSN(schema), list), func(ctx context.Context, api *client.Client) error {
		return b.inTurns(ctx, api, plain, excluding)
	})
	if err != nil {
		return err
	}

	added := 100 * (median(excluding.times).Seconds()/median(plain.times).Seconds() - 1)
	fmt.Printf("exclude: %s rows, a file of %s mobiles, medians of %d rounds\n", display.Count(b.rows), display.Count(b.listed()), b.rounds)
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, s := range []*side{plain, excluding} {
		fmt.Fprintf(out, "  %s\t%s\t%s people, each checked in the file on FTP\n", s.name, spread(s.times), display.Count(s.want.people))
	}
	fmt.Fprintf(out, "  added\t%.0f%%\ttarget %d%%: %s\n", added, excludeTargetPercent, verdict(added, excludeTargetPercent))
	fmt.Fprintf(out, "  peak RssAnon\t%d MiB\tover both\n", peak>>20)
	return out.Flush()
}

// side is one of the picks that a scenario compares.
type side struct {
	name  string
	rule  model.RuleSpec
	want  outcome
	times []time.Duration
}

func (b *bench) inTurns(ctx context.Context, api *client.Client, sides ...*side) error {
	for round := 1; round <= b.rounds; round++ {
		for _, s := range sides {
			rule, err := api.AddRule(ctx, model.AddRule{Rule: model.Rule{RuleSpec: s.rule}})
			if err != nil {
				return err
			}
			took, err := b.timedPick(ctx, api, model.Generate{RuleID: rule.RuleID, PackageName: fmt.Sprint(s.name, " ", round)}, s.want)
			if err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
			progress("round %d: %s %.2f s", round, s.name, took.Seconds())
			s.times = append(s.times, took)
		}
	}
	return nil
}
