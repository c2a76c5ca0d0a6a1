package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/config"
)

const (
	sampleEvery = 10 * time.Millisecond
	stopWithin  = 30 * time.Second
	// A scenario may leave work that never ends, which a drain would wait for.
	serverSection = "[server]\nlisten = \"127.0.0.1:0\"\ndrain = \"1s\"\n"
	shownLogLines = 30
)

var (
	readyLine = regexp.MustCompile(`msg=ready url=(\S+)`)
	rssAnon   = regexp.MustCompile(`RssAnon:\s*(\d+) kB`)
)

// withServer runs work against a fresh "crowdpick serve" that uses the bench's FTP server and the given
// config sections, and gives the server's peak anonymous resident memory in bytes.
func (b *bench) withServer(ctx context.Context, sections string, work func(context.Context, *client.Client) error) (peak int64, err error) {
	dir, err := os.MkdirTemp(b.scratch, "serve-")
	if err != nil {
		return 0, err
	}
	return b.withServerIn(ctx, dir, sections, work)
}

// withServerIn is withServer on whatever data dir already holds.
func (b *bench) withServerIn(ctx context.Context, dir, sections string, work func(context.Context, *client.Client) error) (peak int64, err error) {
	path := filepath.Join(dir, "config.toml")
	if err := os.WriteFile(path, []byte(serverSection+b.ftp.TOML()+sections), 0o600); err != nil {
		return 0, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(ctx, b.binary, "serve", "--config", path)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopWithin
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}

	var log []string
	var running sync.WaitGroup
	url := make(chan string, 1)
	running.Go(func() {
		// The log ends when the server does, which must end a wait for it too.
		defer stop()
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			log = append(log[max(0, len(log)+1-shownLogLines):], lines.Text())
			if ready := readyLine.FindStringSubmatch(lines.Text()); ready != nil {
				url <- ready[1]
			}
		}
	})
	running.Go(func() { peak = peakMemory(ctx, cmd.Process.Pid) })

	select {
	case address := <-url:
		var token string
		if token, err = config.ClientToken(path); err == nil {
			err = work(ctx, client.New(address, token))
		}
	case <-ctx.Done():
		err = errors.New("the server did not start")
	}
	stop()
	running.Wait()
	_ = cmd.Wait() // It reports the cancel above even after a clean exit.
	switch {
	case err != nil || !cmd.ProcessState.Success():
		return 0, errors.Join(err, fmt.Errorf("the server ended with %s, and last logged:\n%s", cmd.ProcessState, strings.Join(log, "\n")))
	case peak == 0:
		return 0, errors.New("cannot read the server's RssAnon from /proc; run the benchmark on Linux")
	}
	return peak, nil
}

// peakMemory samples, since the kernel keeps a high-water mark only for memory that includes mapped files.
func peakMemory(ctx context.Context, pid int) (peak int64) {
	for ticks := time.Tick(sampleEvery); ctx.Err() == nil; <-ticks {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if found := rssAnon.FindSubmatch(status); found != nil {
			kib, _ := strconv.ParseInt(string(found[1]), 10, 64)
			peak = max(peak, kib<<10)
		}
	}
	return peak
}
