package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

var packageHeader = []string{"CODE", "NAME", "PULL", "PUSH", "PEOPLE", "RULE", "OPERATOR", "CREATED", "ORIGIN", "TAGS"}

func packageCells(pkg model.Package) []string {
	return []string{
		string(pkg.PackageCode), pkg.PackageName, display.Pull(pkg, time.Now()), packagePushes(pkg),
		peopleIfReady(pkg.PullStatus, pkg.PeopleNumber), pkg.RuleName, pkg.Operator, when(pkg.CreatedAt), string(pkg.Origin), strings.Join(pkg.Tags, ", "),
	}
}

func packagePushes(pkg model.Package) string {
	states := make([]string, len(pkg.Pushes))
	for i, state := range pkg.Pushes {
		states[i] = display.ChannelState(state, time.Now())
	}
	return strings.Join(states, "; ")
}

func peopleIfReady(status model.PullStatus, people int64) string {
	if !status.Ready() {
		return ""
	}
	return display.Count(people)
}

func packageTitle(pkg model.Package) string {
	return fmt.Sprintf("%s %s", pkg.PackageCode, model.Quote(pkg.PackageName))
}

// packageSummary says briefly where a package stands.
func packageSummary(pkg model.Package) table {
	summary := line("%s: %s", packageTitle(pkg), display.Pull(pkg, time.Now()))
	if where := display.Cluster(pkg); where != "" {
		summary = append(summary, []string{"on the cluster: " + where})
	}
	if pkg.PullStatus.Ready() {
		summary = append(summary, []string{display.Funnel(pkg.Counts)}, []string{display.Count(pkg.PeopleNumber) + " people in " + pkg.FTPPath})
	}
	return summary
}

func packageFacts(pkg model.Package) (t table) {
	t.fact("Name", pkg.PackageName)
	t.fact("Code", string(pkg.PackageCode))
	t.fact("Pull", display.Pull(pkg, time.Now()))
	t.fact("Remark", pkg.Remark)
	t.fact("Push", display.PushStatus(pkg.PushStatus))
	for _, state := range pkg.Pushes {
		t.fact("", fmt.Sprintf("push %d: %s", state.PushID, display.ChannelState(state, time.Now())))
	}
	for _, pending := range pkg.PendingPushes {
		t.fact("", "once it is ready: "+display.FollowingPush(pending.FollowingPush))
	}
	t.fact("Origin", display.Origin(pkg))
	if pkg.RuleID != 0 {
		t.fact("Rule", fmt.Sprintf("%d %s, version %d", pkg.RuleID, model.Quote(pkg.RuleName), pkg.RuleVersion))
	}
	if pkg.Queue != "" {
		t.fact("Queue", fmt.Sprintf("%s, priority %d", pkg.Queue, pkg.Priority))
	}
	label := "Cluster"
	for _, attempt := range pkg.Attempts {
		if attempt.Execution != nil {
			t.fact(label, fmt.Sprintf("attempt %d: %s", attempt.Attempt, display.Execution(*attempt.Execution)))
			label = ""
		}
	}
	t.fact("Operator", pkg.Operator)
	t.fact("Tags", strings.Join(pkg.Tags, ", "))
	if pkg.TagExclusion != nil {
		t.fact("Drops", display.TagExclusion(*pkg.TagExclusion))
	}
	if pkg.PendingCut != nil {
		t.fact("To be cut", display.Cut(*pkg.PendingCut))
	}
	if pkg.PullStatus.Ready() {
		t.fact("People", display.Count(pkg.PeopleNumber))
		t.fact("Counts", display.Funnel(pkg.Counts))
		t.fact("Columns", columnsText(pkg.Columns))
		t.fact("Key", pkg.KeyField)
		t.fact("File", pkg.FTPPath+", "+display.Bytes(pkg.Bytes))
		t.fact("SHA-256", pkg.SHA256)
	}
	if len(pkg.Attempts) > 0 {
		t.paragraph("SQL", pkg.Attempts[len(pkg.Attempts)-1].SQL)
	}
	return t
}

func packageHistory(pkg model.Package) table {
	return tableOf(pkg.History, []string{"AT", "EVENT", "PULL", "ATTEMPT", "BY", "REMARK"}, func(entry model.HistoryEntry) []string {
		return []string{when(entry.At), string(entry.Event), display.Status(entry.PullStatus), strconv.Itoa(entry.Attempt), entry.By, display.Decided(entry.StrategyID) + entry.Remark}
	})
}

func sampleTable(sample model.Sample) table {
	return append(table{columnNames(sample.Columns)}, sample.Rows...)
}

// columnsText names columns with their kinds: "id, mobile (phone)".
func columnsText(columns []model.Column) string {
	names := columnNames(columns)
	for i, column := range columns {
		if about := strings.TrimSpace(string(column.Kind) + " " + string(column.Hash)); about != "" {
			names[i] += " (" + about + ")"
		}
	}
	return strings.Join(names, ", ")
}

func columnNames(columns []model.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}
