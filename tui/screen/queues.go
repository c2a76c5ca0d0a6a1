package screen

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// queueRow is a queue's own line, or the line of one of its entries.
type queueRow struct {
	queue *model.Queue
	entry model.QueueEntry
	// pkg is as much of the entry's package as the queue knows.
	pkg model.Package
	// execution says where on the cluster the entry runs, if it does.
	execution string
}

func (r queueRow) isQueue() bool { return r.entry.PackageCode == "" }

// queues answers "why is mine waiting?".
type queues struct {
	*widget.List[queueRow]
	desk *desk
}

func newQueues(d *desk) *queues {
	ofEntry := func(cell func(model.QueueEntry) string) func(queueRow) widget.Span {
		return func(row queueRow) widget.Span { return widget.Faint(unless(row.isQueue(), cell(row.entry))) }
	}
	return &queues{desk: d, List: widget.NewList(d.Env, widget.ListSpec[queueRow]{
		Title: lang.T("Queues"), HasFaults: true, HasMarks: true, Fetch: d.fetchQueues, Summary: d.explainQueueRow,
		Empty: lang.T("No queues. Add a source to config.toml and name it in pick.quota_codes."),
		ID:    func(row queueRow) string { return string(row.queue.Queue) + "/" + string(row.entry.PackageCode) },
		Count: func(rows []queueRow) string {
			return strconv.Itoa(len(slices.DeleteFunc(slices.Clone(rows), func(row queueRow) bool { return !row.isQueue() })))
		},
		Columns: []widget.Column[queueRow]{
			{Title: lang.T("QUEUE AND PACKAGES"), Names: true, Width: 18, Grow: 1, Cell: func(row queueRow) widget.Span {
				if row.isQueue() {
					return widget.Styled(theme.Strong, string(row.queue.Queue)+unless(!row.queue.Simulated, lang.T(" (simulated)")))
				}
				return widget.Plain("  " + row.entry.PackageName)
			}},
			{Title: lang.T("STATE"), Width: 34, Cell: func(row queueRow) widget.Span {
				if row.isQueue() {
					return queueState(row.queue)
				}
				return d.pull(row.pkg)
			}},
			{Title: lang.T("PRI"), Width: 4, Right: true, Cell: ofEntry(priorityOf)},
			{Title: lang.T("SLOT"), Width: 4, Right: true, Extra: true, Cell: ofEntry(func(entry model.QueueEntry) string { return unless(entry.Slot == 0, strconv.Itoa(entry.Slot)) })},
			{Title: lang.T("ATTEMPT"), Width: 7, Right: true, Extra: true, Cell: ofEntry(func(entry model.QueueEntry) string { return strconv.Itoa(entry.Attempt) })},
			{Title: lang.T("OPERATOR"), Width: 12, Extra: true, Cell: ofEntry(func(entry model.QueueEntry) string { return entry.Operator })},
			{Title: lang.T("FOR"), Width: 4, Right: true, Cell: ofEntry(func(entry model.QueueEntry) string { return display.Age(d.Now.Sub(entry.Since)) })},
		},
	})}
}

// fetchQueues gives each queue followed by its entries. The API neither pages nor searches entries, so the first of each queue are sifted here.
func (d *desk) fetchQueues(ctx context.Context, query widget.Query) (model.List[queueRow], error) {
	list, err := d.API.Queues(ctx, model.QueueFilter{Limit: model.MaxPageSize})
	var rows []queueRow
	for i := range list.Items {
		rows = append(rows, slices.DeleteFunc(rowsOf(&list.Items[i]), func(row queueRow) bool { return !row.isQueue() && !row.matches(query) })...)
	}
	if err != nil || !slices.ContainsFunc(list.Items, func(queue model.Queue) bool { return len(queue.Projects) > 0 && len(queue.Running) > 0 }) {
		return model.List[queueRow]{Items: rows}, err
	}
	pulling, err := d.API.Packages(ctx, model.PackageFilter{PullStatus: model.PullPulling, Page: model.Page{Limit: model.MaxPageSize}})
	executions := display.Clusters(pulling.Items)
	for i := range rows {
		rows[i].execution = executions[rows[i].entry.PackageCode]
	}
	return model.List[queueRow]{Items: rows}, err
}

func (r queueRow) matches(query widget.Query) bool {
	text := strings.Join([]string{r.entry.PackageName, string(r.entry.PackageCode), r.entry.Operator, string(r.queue.Queue)}, "\n")
	return (!query.Faults || r.pkg.Faulty()) && query.Finds(text)
}

func rowsOf(queue *model.Queue) []queueRow {
	rows := []queueRow{{queue: queue}}
	add := func(entries []model.QueueEntry, status model.PullStatus) {
		for i, entry := range entries {
			status := status
			if entry.Progress != nil && entry.Progress.Stage == model.StageSubmitting {
				status = model.PullQueueing
			}
			rows = append(rows, queueRow{queue: queue, entry: entry, pkg: model.Package{
				PackageCode: entry.PackageCode, PackageName: entry.PackageName, Queue: queue.Queue, Priority: entry.Priority,
				PullStatus: status, Attempt: entry.Attempt, Ahead: &i, Progress: entry.Progress,
				NextRetryAt: entry.NextRetryAt, Retries: entry.Retries, RetryLimit: entry.RetryLimit,
			}})
		}
	}
	add(queue.Running, model.PullPulling)
	add(queue.Waiting, model.PullQueueing)
	add(queue.Retrying, model.PullFail)
	return rows
}

func priorityOf(entry model.QueueEntry) string {
	return strconv.Itoa(int(entry.Priority)) + unless(entry.EffectivePriority <= entry.Priority, fmt.Sprintf("+%d", entry.EffectivePriority-entry.Priority))
}

func queueState(queue *model.Queue) widget.Span {
	text := lang.F("%d/%d slots, %s waiting", len(queue.Running), queue.Slots, display.Count(int64(queue.WaitingTotal)))
	switch {
	case queue.Blocked != "":
		return widget.Styled(theme.Bad, lang.F("✗ blocked, %s", text))
	case queue.Paused:
		return widget.Styled(theme.Warning, lang.F("‖ paused, %s", text))
	}
	return widget.Styled(theme.Strong, text)
}

func (d *desk) explainQueueRow(doc *widget.Doc, row queueRow) string {
	queue, entry := row.queue, row.entry
	switch status := row.pkg.PullStatus; {
	case status == model.PullPulling || display.Submitting(row.pkg):
		doc.Field(lang.T("Running"), widget.Plain(lang.F("in slot %d since %s, attempt %d", entry.Slot, d.Clock(entry.Since), entry.Attempt)))
		if project := display.Project(*queue, entry.Slot); project != "" {
			doc.Field(lang.T("Cluster"), widget.Plain(cmp.Or(row.execution, lang.F("project %s", project))))
		}
		if progress := d.Live(row.pkg).Progress; progress != nil {
			d.describeProgress(doc, *progress)
		}
	case status == model.PullQueueing:
		doc.Field(lang.T("Why"), whyWaiting(queue))
		doc.Field(lang.T("Place"), widget.Plain(lang.F("%d of %d, waiting since %s", *row.pkg.Ahead+1, queue.WaitingTotal, d.Clock(entry.Since))))
		doc.Field(lang.T("Priority"), widget.Plain(lang.F("%s%s; higher goes first, then the earlier", strconv.Itoa(int(entry.Priority)), unless(entry.EffectivePriority <= entry.Priority, lang.F(", raised to %d by waiting", entry.EffectivePriority)))))
	case status == model.PullFail:
		doc.Field(lang.T("Why"), widget.Plain(lang.F("attempt %d failed; it joins the queue again at %s", entry.Attempt, d.Clock(entry.NextRetryAt))))
		doc.Field(lang.T("Cause"), widget.Styled(theme.Warning, entry.Remark))
	default:
		d.explainQueue(doc, queue)
		return lang.F("Queue %s%s", string(queue.Queue), unless(!queue.Simulated, lang.F(", simulated: %s", lang.T(display.Simulation))))
	}
	return entry.PackageName
}

func (d *desk) explainQueue(doc *widget.Doc, queue *model.Queue) {
	doc.Field(lang.T("Slots"), widget.Plain(lang.F("%s  %d of %d in use", slotSigns(queue), len(queue.Running), queue.Slots)))
	waiting := lang.T("nobody")
	if len(queue.Waiting) > 0 {
		oldest := slices.MinFunc(queue.Waiting, func(a, b model.QueueEntry) int { return a.Since.Compare(b.Since) })
		waiting = lang.F("%s, the longest for %s", display.Count(int64(queue.WaitingTotal)), display.Age(d.Now.Sub(oldest.Since))) +
			unless(len(queue.Waiting) == queue.WaitingTotal, lang.F(" among the first %d, which are listed", len(queue.Waiting)))
	}
	doc.Field(lang.T("Waiting"), widget.Plain(waiting))
	if queue.Paused || queue.Blocked != "" || queue.WaitingTotal > 0 {
		doc.Field(lang.T("Why"), whyWaiting(queue))
	}
	doc.Field(lang.T("Retries"), widget.Plain(unless(len(queue.Retrying) == 0, lang.F("%s counting down", strconv.Itoa(len(queue.Retrying))))))
}

// slotSigns draws each slot as taken or free. A flow's are named, by their projects.
func slotSigns(queue *model.Queue) string {
	if len(queue.Projects) == 0 {
		return strings.Repeat("■ ", len(queue.Running)) + strings.Repeat("□ ", max(queue.Slots-len(queue.Running), 0))
	}
	signs := make([]string, len(queue.Projects))
	for i, project := range queue.Projects {
		signs[i] = "□ " + project
		if slices.ContainsFunc(queue.Running, func(entry model.QueueEntry) bool { return entry.Slot == i+1 }) {
			signs[i] = "■ " + project
		}
	}
	return strings.Join(signs, "  ") + " "
}

func whyWaiting(queue *model.Queue) widget.Span {
	switch {
	case queue.Blocked != "":
		return widget.Styled(theme.Bad, queue.Blocked)
	case !queue.PausedUntil.IsZero():
		return widget.Styled(theme.Warning, lang.F("a strategy has paused the queue until %s; %s resumes it", queue.PausedUntil.Format(time.DateTime), keys.Pause.Label))
	case queue.Paused:
		return widget.Styled(theme.Warning, lang.F("the queue is paused, so nothing starts; %s resumes it", keys.Pause.Label))
	case len(queue.Running) < queue.Slots:
		return widget.Plain(lang.T("a slot is free, and the first in line is about to take it"))
	}
	names := make([]string, len(queue.Running))
	for i, entry := range queue.Running {
		names[i] = model.Quote(entry.PackageName)
	}
	return widget.Plain(lang.F("every slot is taken, by %s", strings.Join(names, ", ")))
}

func (q *queues) Follows(change model.Change) bool { return change.Kind != model.ChangeRule }

func (q *queues) Actions() []ui.Action {
	current, ok := q.Current()
	chosen := selection{desk: q.desk, done: q.Unmark}
	for _, row := range q.Targets() {
		if !row.isQueue() {
			chosen.packages = append(chosen.packages, row.pkg)
		}
	}
	pause := action(keys.Pause, unless(ok, lang.T("there is no queue")), func() tea.Cmd { return q.toggle(*current.queue) })
	if ok && current.queue.Paused {
		pause.Word = lang.T("resume")
	}
	log := q.desk.logAction(current.pkg, ok && len(current.queue.Projects) > 0 && (current.pkg.PullStatus != model.PullQueueing || current.entry.Attempt > 1))
	return slices.Concat([]ui.Action{q.desk.openPackage(current.pkg)}, q.bulkActions(), []ui.Action{pause, log}, chosen.pickActions(), q.List.Actions(), []ui.Action{chosen.copyAction()})
}

func (q *queues) toggle(queue model.Queue) tea.Cmd {
	call, outcome := q.desk.API.PauseQueue, lang.T("Paused %s. Running picks go on.")
	if queue.Paused {
		call, outcome = q.desk.API.ResumeQueue, lang.T("Resumed %s.")
	}
	return ui.Act(q.desk.Env, func(ctx context.Context) (string, error) {
		_, err := call(ctx, queue.Queue)
		return fmt.Sprintf(outcome, queue.Queue), err
	})
}
