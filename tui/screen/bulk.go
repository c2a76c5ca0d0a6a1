package screen

import (
	"context"
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

const maxNamesAsked = 6

// batch is the rows that one action goes through. done runs once the server has done it to all.
type batch[T any] struct {
	*desk
	rows []T
	name func(T) string
	done func()
}

// bulkStep is what a key does to each marked row that it fits.
type bulkStep[T any] struct {
	key *keys.Key
	// word, if set, replaces the key's own, and verb is the confirmation's button.
	word, verb string
	fits       func(T) bool
	// unfit says why the key does not apply when it fits no row.
	unfit string
	// question words the confirmation, and outcome the success, for the rows that fit.
	question, outcome func([]T) string
	call              func(context.Context, T) error
}

// marked gives the keys that act on a list's marked rows, and none while no row is marked.
// They go before the keys for the row under the cursor, which they then replace.
func marked[T any](d *desk, list *widget.List[T], name func(T) string, steps ...bulkStep[T]) (actions []ui.Action) {
	if list.Marked() == "" {
		return nil
	}
	rows := list.Targets()
	for _, step := range steps {
		fit := slices.DeleteFunc(slices.Clone(rows), func(row T) bool { return !step.fits(row) })
		actions = append(actions, ui.Action{Key: step.key, Word: step.word, Help: lang.F("%s, for each marked row", strings.ToLower(step.verb)), Why: unless(len(fit) > 0, step.unfit), Run: func() tea.Cmd {
			left := leftOut(len(rows) - len(fit))
			d.confirm(step.verb, step.question(fit)+left+"\n\n"+bullets(fit, name), func() tea.Cmd {
				return batch[T]{d, fit, name, list.Unmark}.run(step.outcome(fit)+left, limited(step.call))
			})
			return nil
		}})
	}
	return actions
}

func every[T any](T) bool { return true }

func leftOut(rows int) string {
	return unless(rows == 0, lang.F(" It does not apply to %d of the marked.", rows))
}

// bullets lists the first few rows for a confirmation.
func bullets[T any](rows []T, words func(T) string) string {
	var lines []string
	for _, row := range rows[:min(len(rows), maxNamesAsked)] {
		lines = append(lines, "• "+words(row))
	}
	if more := len(rows) - len(lines); more > 0 {
		lines = append(lines, lang.F("• and %d more", more))
	}
	return strings.Join(lines, "\n")
}

// limited bounds each call of a batch.
func limited[T any](call func(context.Context, T) error) func(context.Context, T) error {
	return func(ctx context.Context, row T) error {
		_, err := ui.Limited(func(ctx context.Context) (T, error) { return row, call(ctx, row) })(ctx)
		return err
	}
}

// run makes the call for each row. A refusal does not stop the rest; a server that is away does.
func (b batch[T]) run(outcome string, call func(context.Context, T) error) tea.Cmd {
	b.Warn(lang.T("Working…"))
	return ui.Call(b.Env, func(ctx context.Context) (results []error, _ error) {
		for _, row := range b.rows {
			err := call(ctx, row)
			if results = append(results, err); model.CodeOf(err) == model.CodeUnavailable {
				break
			}
		}
		return results, nil
	}, func(results []error, _ error) tea.Cmd {
		var failures []string
		for i, row := range b.rows {
			if i >= len(results) {
				failures = append(failures, lang.F("%s: not tried, since the server is away", b.name(row)))
			} else if results[i] != nil {
				failures = append(failures, fmt.Sprintf("%s: %v", b.name(row), results[i]))
			}
		}
		switch {
		case len(failures) == 0:
			if b.done != nil {
				b.done()
			}
			return b.Done(outcome)
		case len(b.rows) == 1:
			return b.Fail(fmt.Errorf("%s: %w", b.name(b.rows[0]), results[0]))
		}
		return tea.Batch(b.Fail(fmt.Errorf(lang.T("done for only %d of %d"), len(b.rows)-len(failures), len(b.rows))), b.Open(failurePage(failures)))
	})
}

// failurePage says for which rows of a batch nothing was done, and why.
func failurePage(failures []string) ui.Screen {
	return widget.NewPage(lang.F("Not done for %d", len(failures)), func(doc *widget.Doc) {
		for _, failure := range failures {
			doc.Hang(widget.Line(widget.Styled(theme.Bad, "✗ ")), widget.Plain(failure))
		}
	})
}
