package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/testenv"
)

// bench is what the scenarios share.
type bench struct {
	rows   int64
	rounds int
	dir    string

	// scratch is removed at the end, with or without dir.
	scratch string
	binary  string
	mysql   *testenv.MySQLServer
	ftp     *testenv.FTPServer
}

func (b *bench) open(ctx context.Context) (err error) {
	if b.dir != "" {
		if b.dir, err = filepath.Abs(b.dir); err != nil {
			return err
		}
		if err := os.MkdirAll(b.dir, 0o700); err != nil {
			return err
		}
	}
	if b.scratch, err = os.MkdirTemp(b.dir, "crowdpick-bench-"); err != nil {
		return err
	}
	progress("building crowdpick")
	b.binary = filepath.Join(b.scratch, "crowdpick")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", b.binary, "crowdpick").CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w; run the benchmark inside the repository\n%s", err, output)
	}
	progress("starting MariaDB and vsftpd")
	// A row takes about 100 bytes; twice that keeps the whole table in memory.
	pool := fmt.Sprintf("--innodb-buffer-pool-size=%dM", 128+b.rows*200>>20)
	if b.mysql, err = testenv.StartMySQL(filepath.Join(cmp.Or(b.dir, b.scratch), "mariadb"), pool); err != nil {
		return err
	}
	b.ftp, err = testenv.StartFTP(filepath.Join(b.scratch, "vsftpd"), config.TLSNone)
	return err
}

func (b *bench) close() {
	if b.ftp != nil {
		b.ftp.Stop()
	}
	if b.mysql != nil {
		b.mysql.Stop()
	}
	if err := os.RemoveAll(b.scratch); err != nil {
		progress("%v", err)
	}
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func spread(times []time.Duration) string {
	return fmt.Sprintf("%.2f s (%.2f to %.2f)", median(times).Seconds(), slices.Min(times).Seconds(), slices.Max(times).Seconds())
}

func verdict(figure, atMost float64) string {
	if figure <= atMost {
		return "met"
	}
	return "MISSED"
}

func percentile(times []time.Duration, percent int) time.Duration {
	return slices.Sorted(slices.Values(times))[(len(times)*percent+99)/100-1]
}

func latencies(times []time.Duration) string {
	inMilliseconds := func(percent int) float64 { return percentile(times, percent).Seconds() * 1000 }
	return fmt.Sprintf("median %.1f ms, p99 %.1f ms, of %d", inMilliseconds(50), inMilliseconds(99), len(times))
}
