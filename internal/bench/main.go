// Bench measures the real binary beside a baseline, on private servers. It needs Linux, MariaDB and vsftpd.
//
//	go run ./internal/bench [--rows N] [--rounds N] [--dir DIR] [SCENARIO...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"crowdpick/internal/model"
)

// A scenario prints its figures, and fails if a result is wrong. A missed target is a figure, not a failure.
type scenario func(context.Context, *bench) error

// scenarios is filled by the init of each scenario's file.
var scenarios = map[string]scenario{}

func main() {
	known := slices.Sorted(maps.Keys(scenarios))
	b := &bench{}
	flag.Int64Var(&b.rows, "rows", 5_000_000, "rows in the table of people")
	flag.IntVar(&b.rounds, "rounds", 3, "times to run each side")
	flag.StringVar(&b.dir, "dir", "", "keep the database in this folder for the next run")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "Usage: go run ./internal/bench [flags] [SCENARIO...]\nScenarios (default: all): %s\n", strings.Join(known, ", "))
		flag.PrintDefaults()
	}
	flag.Parse()
	chosen := flag.Args()
	if len(chosen) == 0 {
		chosen = known
	}
	for _, name := range chosen {
		if scenarios[name] == nil {
			exit(2, errors.New(model.Unknown("scenario", name, known)))
		}
	}
	if b.rows < 1 || b.rows > maxRows || b.rounds < 1 {
		exit(2, fmt.Errorf("--rows must be from 1 to %d, and --rounds at least 1", maxRows))
	}
	if err := run(b, chosen); err != nil {
		exit(1, err)
	}
}

func exit(status int, err error) {
	fmt.Fprintln(os.Stderr, "bench:", err)
	os.Exit(status)
}

func run(b *bench, chosen []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	defer b.close()
	if err := b.open(ctx); err != nil {
		return err
	}
	for _, name := range chosen {
		if err := scenarios[name](ctx, b); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
