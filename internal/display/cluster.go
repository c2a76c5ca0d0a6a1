package display

import (
	"strings"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
)

// Simulation explains the label "simulated".
const Simulation = "SQLite stands in for Spark"

// Execution says where an attempt runs on the cluster: "project pick_1, execution 42".
func Execution(execution model.Execution) string {
	if execution.ExecID == 0 {
		return lang.F("project %s", execution.Project)
	}
	return lang.F("project %s, execution %d", execution.Project, execution.ExecID)
}

// Cluster is the Execution of a package's current attempt, or "" if that has none.
func Cluster(pkg model.Package) string {
	if len(pkg.Attempts) == 0 {
		return ""
	}
	last := pkg.Attempts[len(pkg.Attempts)-1]
	if last.Attempt != pkg.Attempt || last.Execution == nil {
		return ""
	}
	return Execution(*last.Execution)
}

// Clusters gives the Cluster of each package.
func Clusters(packages []model.Package) map[model.PackageCode]string {
	where := make(map[model.PackageCode]string, len(packages))
	for _, pkg := range packages {
		where[pkg.PackageCode] = Cluster(pkg)
	}
	return where
}

// Project names the project that is a slot of a flow's queue, or gives "" for any other slot.
func Project(queue model.Queue, slot int) string {
	if slot < 1 || slot > len(queue.Projects) {
		return ""
	}
	return queue.Projects[slot-1]
}

// LogTitle says whose log it is: "attempt 2, execution 42, RUNNING".
func LogTitle(log model.JobLog) string {
	return lang.F("attempt %d, execution %d, %s", log.Attempt, log.ExecID, log.Status)
}

// Lines makes a log safe for a terminal, line by line. Tabs, which indent stack traces, become spaces.
func Lines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, Text(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")))
	}
	return lines
}
