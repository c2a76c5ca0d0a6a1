package screen

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/model"
	"crowdpick/internal/strictjson"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

const newRuleText = `{
  "ruleName": "",
  "quotaCode": %s,
  "conditionType": "normal",
  "ruleCondition": [
    {"type": "UNION", "conditionMap": {"Equal": {"COLUMN": "VALUE"}}}
  ],
  "selectFields": [],
  "distinctFields": [],
  "sortFields": [],
  "hasHead": true
}
`

var errUnchanged = errors.New("unchanged")

// draft is a rule's text in a file, which stays until the rule is saved or the operator discards it.
type draft struct {
	path string
	// id is 0 for a new rule. version is the one that the text started from.
	id       model.RuleID
	version  int
	original []byte
	saved    func(model.Rule)
}

// edit opens a rule, or with id 0 a new one, in the operator's editor. An unsaved draft is taken up again.
func (d *desk) edit(id model.RuleID, saved func(model.Rule)) tea.Cmd {
	if kept := d.drafts[id]; kept != nil {
		return d.openEditor(kept)
	}
	return ui.Call(d.Env, ui.Limited(func(ctx context.Context) (*draft, error) {
		text, version, err := d.startingText(ctx, id)
		if err != nil {
			return nil, err
		}
		file, err := os.CreateTemp("", "crowdpick_rule_*.json")
		if err != nil {
			return nil, fmt.Errorf("cannot make a file to edit: %w; set TMPDIR to a folder you can write in", err)
		}
		_, err = file.Write(text)
		return &draft{path: file.Name(), id: id, version: version, original: text, saved: saved}, errors.Join(err, file.Close())
	}), func(fresh *draft, err error) tea.Cmd {
		switch {
		case err != nil:
			return d.Fail(err)
		case d.drafts[id] != nil: // The key was pressed twice.
			return removeFile(fresh.path)
		}
		d.drafts[id] = fresh
		return d.openEditor(fresh)
	})
}

func (d *desk) startingText(ctx context.Context, id model.RuleID) (text []byte, version int, err error) {
	if id == 0 {
		queues, err := d.API.Queues(ctx, model.QueueFilter{Limit: 1})
		var source model.QueueName
		if len(queues.Items) > 0 {
			source = queues.Items[0].Queue
		}
		return fmt.Appendf(nil, newRuleText, model.Quote(source)), 0, err
	}
	rule, err := d.API.Rule(ctx, id, 0)
	if err != nil {
		return nil, 0, err
	}
	var indented bytes.Buffer
	encoder := json.NewEncoder(&indented)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(rule.RuleSpec)
	return indented.Bytes(), rule.Version, err
}

func (d *desk) openEditor(text *draft) tea.Cmd {
	return func() tea.Msg {
		// The shell splits an editor with options, such as "code --wait". The path stays an argument.
		editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
		return tea.ExecProcess(exec.Command("sh", "-c", editor+` "$1"`, "sh", text.path), func(err error) tea.Msg {
			return ui.Reply(func() tea.Cmd {
				if err != nil {
					return d.refused(text, fmt.Errorf("the editor %s failed (%w); set VISUAL or EDITOR to one that works", model.Quote(editor), err), model.Rule{})
				}
				return d.save(text, text.version)
			})
		})()
	}
}

// save sends the draft as the successor of version.
func (d *desk) save(text *draft, version int) tea.Cmd {
	return ui.Call(d.Env, ui.Limited(func(ctx context.Context) (model.Rule, error) { return d.send(ctx, text, version) }), func(rule model.Rule, err error) tea.Cmd {
		switch {
		case errors.Is(err, errUnchanged):
			d.Warn("The text is unchanged, so nothing was saved.")
			return d.drop(text)
		case err != nil:
			return d.refused(text, err, rule)
		}
		text.saved(rule)
		return tea.Batch(d.drop(text), d.Done(fmt.Sprintf("Saved %s as version %d.", model.Quote(rule.RuleName), rule.Version)))
	})
}

// send gives the saved rule. With a conflict it gives the latest version instead.
func (d *desk) send(ctx context.Context, text *draft, version int) (model.Rule, error) {
	written, err := os.ReadFile(text.path)
	if err != nil {
		return model.Rule{}, err
	}
	if bytes.Equal(written, text.original) {
		return model.Rule{}, errUnchanged
	}
	rule := model.Rule{RuleID: text.id, Version: version}
	if err := strictjson.Decode("", written, &rule.RuleSpec); err != nil {
		return model.Rule{}, err
	}
	if text.id == 0 {
		return d.API.AddRule(ctx, model.AddRule{Rule: rule})
	}
	rule, err = d.API.UpdateRule(ctx, rule)
	if model.CodeOf(err) == model.CodeConflict {
		rule, _ = d.API.Rule(ctx, text.id, 0) // Without it the refusal just lacks the offer to overrule.
	}
	return rule, err
}

func (d *desk) refused(text *draft, cause error, latest model.Rule) tea.Cmd {
	key := keys.Edit
	if text.id == 0 {
		key = keys.New
	}
	keep := widget.Choice{Label: "Keep", Run: func() tea.Cmd {
		d.Warn("Not saved. " + key.Label + " takes up the text again, which is in " + text.path)
		return nil
	}}
	choices := []widget.Choice{{Label: "Edit again", Run: func() tea.Cmd { return d.openEditor(text) }}, keep}
	message := model.Shorten(cause.Error(), 600)
	if latest.Version > text.version {
		message = fmt.Sprintf("Version %d was saved%s while you edited version %d. It selects: %s",
			latest.Version, byWhom(latest.UpdatedBy), text.version, model.Shorten(latest.Words, 300))
		choices = append(choices, widget.Choice{Label: "Save over it", Run: func() tea.Cmd { return d.save(text, latest.Version) }})
	}
	choices = append(choices, widget.Choice{Label: "Discard", Run: func() tea.Cmd {
		return tea.Batch(d.drop(text), d.Done("Discarded the draft."))
	}})
	question := widget.NewQuestion(d.Env, "The rule was not saved", message+"\n\nYour text is kept in "+text.path, choices...)
	question.Dismissed = keep
	d.Show(question)
	return nil
}

func (d *desk) drop(text *draft) tea.Cmd {
	delete(d.drafts, text.id)
	return removeFile(text.path)
}

func removeFile(path string) tea.Cmd {
	return func() tea.Msg {
		_ = os.Remove(path) // A file left in the temporary folder harms nobody.
		return nil
	}
}
