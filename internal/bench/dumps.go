package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// way is another program's way to get the people out. Its script runs in an empty folder.
type way struct {
	name, remark, script string
	// lines is how many its file "out" must have, or 0 if it writes others.
	lines int64
	times []time.Duration
}

func (b *bench) dumpScript(schema string) string {
	host, port, _ := net.SplitHostPort(b.mysql.Addr)
	return fmt.Sprintf("mariadb --no-defaults --default-character-set=utf8mb4 --protocol=tcp --host=%s --port=%s --user=root --quick -B -N -e 'SELECT %s FROM user_info WHERE age >= 18' %s",
		host, port, strings.Join(pickRule.SelectFields, ", "), schema)
}

func (b *bench) rawDump(ctx context.Context, schema string) (time.Duration, error) {
	dump := &way{name: "the raw dump", script: b.dumpScript(schema) + " >out", lines: b.rows}
	if err := dump.run(ctx, b); err != nil {
		return 0, err
	}
	return dump.times[0], nil
}

func (b *bench) otherWays(schema string) []*way {
	ways := []*way{{name: "dump | awk", remark: "exact dedup, no upload", script: b.dumpScript(schema) + " | awk '!s[$2]++' >out", lines: b.distinctMobiles()}}
	if _, err := exec.LookPath("mydumper"); err != nil {
		progress("mydumper is not installed, and is left out")
		return ways
	}
	host, port, _ := net.SplitHostPort(b.mysql.Addr)
	script := fmt.Sprintf("mydumper -h %s -P %s -u root -B %s -T user_info -t 2 -r 500000 -o dump", host, port, schema)
	return append(ways, &way{name: "mydumper", remark: "the whole table on two threads; no dedup, no upload", script: script})
}

func (w *way) run(ctx context.Context, b *bench) error {
	dir, err := os.MkdirTemp(b.scratch, "dump-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	cmd := exec.CommandContext(ctx, "sh", "-c", w.script)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", w.name, err)
	}
	if w.times = append(w.times, time.Since(start)); w.lines == 0 {
		return nil
	}
	file, err := os.Open(filepath.Join(dir, "out"))
	if err != nil {
		return err
	}
	defer file.Close()
	var lines int64
	for text := bufio.NewScanner(file); text.Scan(); {
		lines++
	}
	if lines != w.lines {
		return fmt.Errorf("%s has %d rows, not %d", w.name, lines, w.lines)
	}
	return nil
}
