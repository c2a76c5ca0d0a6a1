package executor

import (
	"context"
	_ "embed" // For the Scala side.
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"crowdpick/internal/model"
)

const (
	codeSparkStart   model.FailureCode = "spark.start"
	codeSparkExited  model.FailureCode = "spark.exited"
	codeSparkCompile model.FailureCode = "spark.compile"
	codeSparkQuery   model.FailureCode = "spark.query"
)

// The files in the shell's working folder. What is typed into the shell names only these, so none of it is a user's text.
const (
	runnerFile  = "runner.scala"
	codeFile    = "rule.scala"
	taskFile    = "task.json"
	outcomeFile = "outcome.json"
)

//go:embed runner.scala
var runnerSource string

// outcome is the runner's proof that it came to the end of a step. The shell itself carries on after any error.
type outcome struct {
	Error   string `json:"error"`
	Passing bool   `json:"passing"`
}

func (e *Executor) runSpark(ctx context.Context, work task) error {
	described, err := json.Marshal(work)
	if err != nil {
		return err
	}
	// The code begins on the first line, so that the compiler's line numbers are the rule's.
	code := "crowdpick.Runner.code(spark) { " + work.Code + "\n}\n"
	for name, text := range map[string]string{runnerFile: runnerSource, taskFile: string(described), codeFile: code} {
		if err := os.WriteFile(filepath.Join(e.dir, name), []byte(text), 0o600); err != nil {
			return diskFailure(err)
		}
	}
	prepare := "crowdpick.Runner.prepare(spark)"
	if e.spark == nil || e.spark.ended {
		if e.spark, err = startShell(e.config.Executor.Spark, e.dir, e.log); err != nil {
			return model.Lasting(codeSparkStart, fmt.Errorf("%w; check executor.spark", err))
		}
		prepare = ":paste -raw " + runnerFile + "\n" + prepare
	}
	if err := e.step(ctx, prepare, codeSparkStart); err != nil {
		return err
	}
	if work.Code != "" {
		if err := e.step(ctx, ":paste "+codeFile, codeSparkCompile); err != nil {
			return err
		}
	}
	return e.step(ctx, "crowdpick.Runner.write(spark)", codeSparkStart)
}

// step types lines into the shell and reads their outcome. Without one they never ran, and the failure is notRun.
func (e *Executor) step(ctx context.Context, lines string, notRun model.FailureCode) error {
	path := filepath.Join(e.dir, outcomeFile)
	if err := os.RemoveAll(path); err != nil {
		return diskFailure(err)
	}
	printed, err := e.spark.evaluate(ctx, lines)
	if err != nil {
		return model.Lasting(codeSparkExited, fmt.Errorf("%w: %s", err, complaint(printed)))
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return model.Lasting(notRun, errors.New(complaint(printed)))
	}
	var ended outcome
	if err == nil {
		err = json.Unmarshal(text, &ended)
	}
	if err != nil {
		return diskFailure(err)
	}
	if ended.Error != "" {
		return &model.Failure{Code: codeSparkQuery, Passing: ended.Passing, Cause: errors.New(ended.Error)}
	}
	return nil
}

var (
	compilerError = regexp.MustCompile(`(?m)\w+\.scala:(\d+): error: (.*(?:\n +(?:found|required) *:.*)*)`)
	thrown        = regexp.MustCompile(`(?m)^.*(?:(?:Exception|Error)\b.*:|\berror:).*$`)
)

// complaint finds the cause in what the shell printed: the compiler's errors, else the last exception, else the last lines.
func complaint(printed []string) string {
	text := strings.Join(printed, "\n")
	var found []string
	for _, match := range compilerError.FindAllStringSubmatch(text, 3) {
		found = append(found, "line "+match[1]+": "+match[2])
	}
	if len(found) > 0 {
		return strings.Join(found, "; ")
	}
	if found = thrown.FindAllString(text, -1); len(found) > 0 {
		return found[len(found)-1]
	}
	if len(printed) == 0 {
		return "it printed nothing; check executor.spark"
	}
	return strings.Join(printed[max(0, len(printed)-3):], " ")
}
