package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"text/tabwriter"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func init() { scenarios["merge"] = mergeScenario }

const mergeRatioTarget, mergeMemoryTargetMiB = 1.0, 450

// mergeScenario sets a merge of two packages that share half their people against sort -u on their files.
func mergeScenario(ctx context.Context, b *bench) error {
	// A person's row is the same in both packages, so that sort, which compares lines, has the same task.
	union := *b
	union.rows += b.rows / 2
	schema, err := union.peopleSchema(ctx)
	if err != nil {
		return err
	}
	sorted := filepath.Join(b.scratch, "sorted.csv")
	var sorts, merges []time.Duration
	peak, err := b.withServer(ctx, fmt.Sprintf(pickSections, b.mysql.DSN(schema)), func(ctx context.Context, api *client.Client) error {
		var codes []model.PackageCode
		sortArguments := []string{"-u", "-o", sorted}
		for _, skipped := range []int64{0, b.rows / 2} {
			input, err := b.pickAfter(ctx, api, skipped)
			if err != nil {
				return err
			}
			codes, sortArguments = append(codes, input.PackageCode), append(sortArguments, filepath.Join(b.ftp.Root, input.FTPPath))
		}
		for round := 1; round <= b.rounds; round++ {
			syscall.Sync() // Neither side is to wait for the other's writes.
			start := time.Now()
			if err := b.inCLocale(ctx, "sort", sortArguments...); err != nil {
				return err
			}
			sort := time.Since(start)
			syscall.Sync()
			merge, err := union.timedMerge(ctx, api, codes, 2*b.rows, sorted)
			if err != nil {
				return err
			}
			progress("round %d: sort -u %.2f s, crowdpick %.2f s", round, sort.Seconds(), merge.Seconds())
			sorts, merges = append(sorts, sort), append(merges, merge)
		}
		return nil
	})
	if err != nil {
		return err
	}

	ratio, mib := median(merges).Seconds()/median(sorts).Seconds(), float64(peak)/(1<<20)
	fmt.Printf("merge: two packages of %s rows, medians of %d rounds\n", display.Count(b.rows), b.rounds)
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "  LC_ALL=C sort -u\t%s\tfrom and to the local disk\n", spread(sorts))
	fmt.Fprintf(out, "  crowdpick\t%s\tfrom mergePackage to status 3, from and to FTP\n", spread(merges))
	fmt.Fprintf(out, "  ratio\t%.2f×\ttarget %.1f×: %s\n", ratio, mergeRatioTarget, verdict(ratio, mergeRatioTarget))
	fmt.Fprintf(out, "  peak RssAnon\t%.0f MiB\ttarget %d MiB: %s\n", mib, mergeMemoryTargetMiB, verdict(mib, mergeMemoryTargetMiB))
	fmt.Fprintf(out, "  people\t%s\tin each round's file on FTP, whose lines are those of sort -u\n", display.Count(union.rows))
	return out.Flush()
}

// pickAfter makes a package of the b.rows people who follow the first so many.
func (b *bench) pickAfter(ctx context.Context, api *client.Client, skipped int64) (model.Package, error) {
	spec := pickRule
	spec.DistinctFields = nil
	return pickRange(ctx, api, spec, skipped, b.rows)
}

// pickRange picks by spec so many people, who follow those that are skipped.
func pickRange(ctx context.Context, api *client.Client, spec model.RuleSpec, skipped, people int64) (model.Package, error) {
	spec.RuleCondition = json.RawMessage(fmt.Sprintf(`[{"type": "UNION", "conditionMap": {"Between": {"user_id": [%d, %d]}}}]`, skipped+1, skipped+people))
	rule, err := api.AddRule(ctx, model.AddRule{Rule: model.Rule{RuleSpec: spec}})
	if err != nil {
		return model.Package{}, err
	}
	pkg, err := api.Generate(ctx, model.Generate{RuleID: rule.RuleID, PackageName: string(rule.RuleCode)})
	if err != nil {
		return pkg, err
	}
	return awaitPeople(ctx, api, pkg.PackageCode, people, people)
}

func awaitPeople(ctx context.Context, api *client.Client, code model.PackageCode, read, people int64) (model.Package, error) {
	pkg, err := api.Wait(ctx, code, func(model.Package) {})
	if err == nil && (pkg.PullStatus != model.PullSuccess || pkg.PeopleNumber != people || pkg.Counts.Read != read || !pkg.Counts.Balanced()) {
		err = fmt.Errorf("%s ended at status %d with %s, not with %d people of %d: %s", pkg.PackageName, pkg.PullStatus, display.Funnel(pkg.Counts), people, read, pkg.Remark)
	}
	return pkg, err
}

// timedMerge must give all b.rows people, in the lines of the file sorted.
func (b *bench) timedMerge(ctx context.Context, api *client.Client, codes []model.PackageCode, read int64, sorted string) (time.Duration, error) {
	start := time.Now()
	made, err := api.Merge(ctx, model.MergeRequest{DistinctRequest: model.DistinctRequest{PackageCodes: codes}, PackageName: "merged"})
	if err != nil {
		return 0, err
	}
	pkg, err := awaitPeople(ctx, api, made.Items[0].PackageCode, read, b.rows)
	if err != nil {
		return 0, err
	}
	took := time.Since(start)

	if err := b.checkFile(pkg, outcome{holds: func(int64) bool { return true }, people: b.rows}); err != nil {
		return 0, fmt.Errorf("%s on the FTP server: %w", pkg.FTPPath, err)
	}
	ours := sorted + ".merged"
	// Removing both at once keeps their writing to disk out of the next round.
	defer os.Remove(sorted)
	defer os.Remove(ours)
	if err := b.inCLocale(ctx, "sort", "-o", ours, filepath.Join(b.ftp.Root, pkg.FTPPath)); err != nil {
		return 0, err
	}
	if err := b.inCLocale(ctx, "cmp", ours, sorted); err != nil {
		return 0, err
	}
	_, err = api.DeletePackage(ctx, pkg.PackageCode)
	return took, err
}

func (b *bench) inCLocale(ctx context.Context, program string, arguments ...string) error {
	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Env = append(os.Environ(), "LC_ALL=C", "TMPDIR="+b.scratch)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}
