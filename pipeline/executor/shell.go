package executor

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"crowdpick/internal/model"
)

const (
	// exitLimit is how long Spark gets to hand its resources back, once asked to end.
	exitLimit = 10 * time.Second
	// keptLines of the shell's output are searched for the cause of a failure.
	keptLines    = 400
	maxLineBytes = 16 << 10
	prompt       = "scala> "
)

// shell is a running spark-shell, with its children in a process group of their own.
type shell struct {
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *os.File
	// lines is closed when the last process that could print has gone.
	lines chan string
	log   io.Writer
	ended bool
}

func startShell(command []string, dir string, log io.Writer) (*shell, error) {
	output, printer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer printer.Close()
	s := &shell{cmd: exec.Command(command[0], command[1:]...), output: output, lines: make(chan string), log: log}
	s.cmd.Dir, s.cmd.Stdout, s.cmd.Stderr = dir, printer, printer
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// The compiler reads a rule's code in the JVM's encoding, which would be ASCII in a job that has no locale.
	s.cmd.Env = append(s.cmd.Environ(), "SPARK_SUBMIT_OPTS="+os.Getenv("SPARK_SUBMIT_OPTS")+" -Dfile.encoding=UTF-8 -Dscala.color=false")
	if s.input, err = s.cmd.StdinPipe(); err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		output.Close()
		return nil, err
	}
	go s.readLines()
	return s, nil
}

func (s *shell) readLines() {
	defer close(s.lines)
	for reader := bufio.NewReaderSize(s.output, maxLineBytes); ; {
		line, _, err := reader.ReadLine()
		if err != nil {
			return
		}
		if text := strings.ReplaceAll(string(line), prompt, ""); strings.TrimSpace(text) != "" {
			s.lines <- text
		}
	}
}

// evaluate types text and gives the last lines that it printed. After an error the shell is gone.
func (s *shell) evaluate(ctx context.Context, text string) (printed []string, err error) {
	// The mark is typed in two parts, so that an echo of it does not count.
	mark := rand.Text()
	// If the shell is gone, its output ends too, and says more than this error would.
	_, _ = fmt.Fprintf(s.input, "%s\njava.lang.System.out.println(%q + %q)\n", text, mark[:1], mark[1:])
	for {
		select {
		case <-ctx.Done():
			s.close()
			return printed, ctx.Err()
		case line, open := <-s.lines:
			if !open {
				s.close()
				return printed, fmt.Errorf("spark-shell ended before its work did (%s)", s.cmd.ProcessState)
			}
			if strings.Contains(line, mark) {
				return printed, nil
			}
			if !strings.Contains(line, mark[1:]) {
				fmt.Fprintln(s.log, model.MaskText(line))
				printed = append(printed[max(0, len(printed)-keptLines):], line)
			}
		}
	}
}

// close ends the whole process group. The JVM stops its Spark application on SIGTERM.
func (s *shell) close() {
	if s.ended {
		return
	}
	s.ended = true
	// The group's id stays ours until its leader is waited for.
	group := -s.cmd.Process.Pid
	_ = syscall.Kill(group, syscall.SIGTERM)
	_ = s.output.SetReadDeadline(time.Now().Add(exitLimit))
	for range s.lines { //nolint:revive // What it prints on the way out would push the cause from the end of the log.
	}
	_ = syscall.Kill(group, syscall.SIGKILL)
	_ = s.cmd.Wait()
	s.output.Close()
}
