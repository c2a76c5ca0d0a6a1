package pick

import (
	"fmt"
	"path"
	"path/filepath"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/store"
)

// layout names a pick's files. No text of a user's is part of a name.
type layout struct{ config *config.Config }

// final is the package's file, the same for every attempt.
func (l layout) final(code model.PackageCode) string {
	return path.Join(l.config.PackageDir(), string(code)+".csv")
}

// picked is a package's file before its tag dedup, which nobody must take for the final one.
func (l layout) picked(code model.PackageCode) string { return l.final(code) + ".picked" }

// staging is where one attempt uploads or, with 0, a tag dedup. A stalled upload of an earlier attempt cannot write into it.
func (l layout) staging(code model.PackageCode, attempt int) string {
	return fmt.Sprintf("%s.%d.part", l.final(code), attempt)
}

// returned is where an executor puts its file. The token keeps a submit that was given up on out of a later one's.
func (l layout) returned(code model.PackageCode, attempt int, token string) string {
	return fmt.Sprintf("%s.%d.%s.returned", l.final(code), attempt, token[:8])
}

func returnedDrops(execution *model.Execution) string { return execution.FTPPath + ".drops" }

func shippedList(execution *model.Execution, index int) string {
	return fmt.Sprint(execution.FTPPath, ".list", index+1)
}

// leftovers lists what an attempt may have left on the FTP server.
func (l layout) leftovers(timer store.Timer) []string {
	execution := timer.Execution
	if execution == nil {
		return []string{l.staging(timer.PackageCode, timer.Attempt)}
	}
	paths := []string{execution.FTPPath, execution.FTPPath + ".part", returnedDrops(execution), returnedDrops(execution) + ".part"}
	for i := range execution.Lists {
		paths = append(paths, shippedList(execution, i))
	}
	// A withdrawn submit shares its number with the next, whose upload must be left alone.
	if execution.Report != nil {
		paths = append(paths, l.staging(timer.PackageCode, timer.Attempt))
	}
	return paths
}

func (l layout) dropsDir() string { return filepath.Join(l.config.Server.DataDir, "drops") }

// drops is the side file that says whom a package's file leaves out, and why.
func (l layout) drops(file string) string { return filepath.Join(l.dropsDir(), path.Base(file)) }
