package builder

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/draft"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// InEditor hands text to the operator's editor in a file, which is gone by the time that then gets the result.
func InEditor(text []byte, suffix string, then func([]byte, error) tea.Cmd) tea.Cmd {
	reply := func(text []byte, err error) tea.Msg {
		// Bubble Tea turns the mouse off for the editor, and not on again.
		return ui.Reply(func() tea.Cmd { return tea.Batch(tea.EnableMouseCellMotion, then(text, err)) })
	}
	return func() tea.Msg {
		file, err := os.CreateTemp("", "crowdpick_rule_*"+suffix)
		if err == nil {
			_, err = fmt.Fprintf(file, "%s\n", bytes.TrimSpace(text))
			err = errors.Join(err, file.Close())
		}
		if err != nil {
			return reply(nil, fmt.Errorf(lang.T("cannot make a file to edit: %w; set TMPDIR to a folder you can write in"), err))
		}
		// The shell splits an editor with options, such as "code --wait". The path stays an argument.
		editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
		return tea.ExecProcess(exec.Command("sh", "-c", editor+` "$1"`, "sh", file.Name()), func(err error) tea.Msg {
			defer os.Remove(file.Name())
			if err != nil {
				return reply(nil, fmt.Errorf(lang.T("the editor %s failed (%w), so the draft is as it was; set VISUAL or EDITOR to one that works"), model.Quote(editor), err))
			}
			return reply(os.ReadFile(file.Name()))
		})()
	}
}

func (b *builder) editJSON() tea.Cmd {
	text := b.unread
	if text == nil {
		text = b.draft.JSON()
	}
	return InEditor(text, ".json", func(written []byte, err error) tea.Cmd {
		if err != nil {
			return b.Fail(err)
		}
		read, err := draft.Parse(written)
		if err == nil {
			b.unread = nil
			return b.change(func() { b.draft = read })
		}
		b.unread = written
		question := widget.NewQuestion(b.Env, lang.T("The JSON cannot be read"), model.Shorten(err.Error(), 600),
			widget.Choice{Label: lang.T("Edit again"), Run: b.editJSON},
			widget.Choice{Label: lang.T("Drop the text"), Run: func() tea.Cmd { b.unread = nil; return nil }})
		question.Dismissed.Run = func() tea.Cmd {
			b.Warn(lang.F("The draft is as it was. %s takes up your text again.", keys.Edit.Label))
			return nil
		}
		b.Show(question)
		return nil
	})
}

func (b *builder) editQuery() tea.Cmd {
	table := b.catalog.source(b.draft.Keys.QuotaCode).Table
	start, suffix := "SELECT * FROM "+table, ".sql"
	if b.draft.Keys.ConditionType == model.ConditionScala {
		start, suffix = fmt.Sprintf("spark.table(%q)", table), ".scala"
	}
	return InEditor([]byte(cmp.Or(draft.Text(b.draft.Select.Value), start)), suffix, func(written []byte, err error) tea.Cmd {
		if err != nil {
			return b.Fail(err)
		}
		return b.change(func() { b.draft.Select.Value = draft.Quote(string(bytes.TrimSpace(written))) })
	})
}
