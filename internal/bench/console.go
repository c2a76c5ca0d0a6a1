package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/config"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
	"crowdpick/internal/terminal"
)

func init() { scenarios["console"] = consoleScenario }

const (
	fewPackages, manyPackages   = 100, 100_000
	consoleWidth, consoleHeight = 160, 48
	triesPerRound               = 5
	// idleFor takes in two of the console's quiet refreshes.
	idleFor           = 30 * time.Second
	idleTargetPercent = 1.0
)

// consoleRun is one server under measurement, and its figures.
type consoleRun struct {
	binary, token string
	api           *client.Client
	packages      int
	rule          model.RuleID

	first, move, tab, change []time.Duration
	idlePercent              float64
}

// consoleScenario sets the console on a server with many packages against the same on one with few.
func consoleScenario(ctx context.Context, b *bench) error {
	few, many := &consoleRun{packages: fewPackages}, &consoleRun{packages: manyPackages}
	err := b.withPackages(ctx, few, func(ctx context.Context) error {
		return b.withPackages(ctx, many, func(ctx context.Context) error {
			for range b.rounds * triesPerRound {
				if err := errors.Join(few.try(ctx), many.try(ctx)); err != nil {
					return err
				}
			}
			progress("leaving each console idle for %s", idleFor)
			return errors.Join(few.idle(ctx), many.idle(ctx))
		})
	})
	if err != nil {
		return err
	}
	fmt.Printf("console: %d×%d, medians (and the worst) of %d tries\n", consoleWidth, consoleHeight, len(many.first))
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "  packages\t%s\t%s\t\n", display.Count(fewPackages), display.Count(manyPackages))
	milliseconds := func(times []time.Duration) string {
		return fmt.Sprintf("%d ms (%d)", median(times).Milliseconds(), slices.Max(times).Milliseconds())
	}
	row := func(what string, baseline, times []time.Duration, target time.Duration) {
		fmt.Fprintf(out, "  %s\t%s\t%s\ttarget %s: %s\n", what, milliseconds(baseline), milliseconds(times), target, verdict(median(times).Seconds(), target.Seconds()))
	}
	row("the first screen", few.first, many.first, 300*time.Millisecond)
	row("a key that moves the cursor", few.move, many.move, 50*time.Millisecond)
	row("a key that opens Packages", few.tab, many.tab, 50*time.Millisecond)
	row("a change on screen", few.change, many.change, 200*time.Millisecond)
	fmt.Fprintf(out, "  idle, of a core\t%.2f%%\t%.2f%%\ttarget %.0f%%: %s\n", few.idlePercent, many.idlePercent, idleTargetPercent, verdict(many.idlePercent, idleTargetPercent))
	return out.Flush()
}

func (b *bench) withPackages(ctx context.Context, run *consoleRun, work func(context.Context) error) error {
	dir := filepath.Join(cmp.Or(b.dir, b.scratch), fmt.Sprintf("console-%d", run.packages))
	if err := errors.Join(os.MkdirAll(dir, 0o700), createSource(ctx, dir)); err != nil {
		return err
	}
	_, err := b.withServerIn(ctx, dir, consoleSections, func(ctx context.Context, api *client.Client) (err error) {
		progress("making sure of %s packages", display.Count(int64(run.packages)))
		run.binary, run.api = b.binary, api
		if run.token, err = config.ClientToken(filepath.Join(dir, "config.toml")); err != nil {
			return err
		}
		if run.rule, err = seedPackages(ctx, api, run.packages); err != nil {
			return err
		}
		return work(ctx)
	})
	return err
}

// open starts a console, and waits until its Overview counts every package.
func (r *consoleRun) open(ctx context.Context) (*terminal.Terminal, error) {
	console, err := terminal.Start(exec.Command(r.binary, "tui", "--server", r.api.Server(), "--token", r.token), consoleWidth, consoleHeight)
	if err != nil {
		return nil, err
	}
	if _, err := console.Await(ctx, "1 queued "+display.Count(int64(r.packages))+" "); err != nil {
		return nil, errors.Join(err, console.Close())
	}
	return console, nil
}

// try takes each time once, on a console of its own.
func (r *consoleRun) try(ctx context.Context) error {
	start := time.Now()
	console, err := r.open(ctx)
	if err != nil {
		return err
	}
	defer console.Close()
	r.first = append(r.first, time.Since(start))

	const name = "a new arrival"
	var made model.Package
	for _, step := range []struct {
		times *[]time.Duration
		do    func() error
		shows string
	}{
		{&r.tab, func() error { return console.Type("3") }, "▸ " + seededName(r.packages)},
		{&r.move, func() error { return console.Type("j") }, "▸ " + seededName(r.packages-1)},
		{&r.change, func() (err error) {
			made, err = r.api.Generate(ctx, model.Generate{RuleID: r.rule, PackageName: name})
			return err
		}, name},
	} {
		// A fixed pause would meet the renderer at the same point of its frame every time.
		time.Sleep(150*time.Millisecond + rand.N(100*time.Millisecond))
		start := time.Now()
		if err = step.do(); err == nil {
			_, err = console.Await(ctx, step.shows)
		}
		if err != nil {
			break
		}
		*step.times = append(*step.times, time.Since(start))
	}
	if made.PackageCode == "" {
		return err
	}
	_, cancelErr := r.api.Cancel(ctx, made.PackageCode)
	_, deleteErr := r.api.DeletePackage(ctx, made.PackageCode)
	return errors.Join(err, cancelErr, deleteErr)
}

func (r *consoleRun) idle(ctx context.Context) error {
	console, err := r.open(ctx)
	if err != nil {
		return err
	}
	defer console.Close()
	time.Sleep(time.Second) // The start's own work ends.
	before, beforeErr := processorTime(console.Pid())
	start := time.Now()
	select {
	case <-time.After(idleFor):
	case <-ctx.Done():
		return ctx.Err()
	}
	after, afterErr := processorTime(console.Pid())
	r.idlePercent = 100 * (after - before).Seconds() / time.Since(start).Seconds()
	_, err = console.Await(ctx, "● live")
	return errors.Join(beforeErr, afterErr, err)
}

// processorTime gives the user and system time of all a process's threads.
func processorTime(pid int) (time.Duration, error) {
	const tick, userField, systemField = 10 * time.Millisecond, 11, 12 // See proc_pid_stat(5); fields count from after the name.
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	user, userErr := strconv.Atoi(fields[userField])
	system, systemErr := strconv.Atoi(fields[systemField])
	return time.Duration(user+system) * tick, errors.Join(userErr, systemErr)
}
