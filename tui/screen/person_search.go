package screen

import (
	"context"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// firstSearch is how many packages are searched for the first answer, which is to come soon. Later pages grow.
const firstSearch = 2

// personSearch asks about one person, page by page. Each search is audited, so none is repeated unasked.
type personSearch struct {
	desk    *desk
	request model.ExplainRequest
	answer  model.Explanation
	loaded  bool
	err     error
	// stop ends the request under way, and is nil if there is none.
	stop context.CancelFunc
	// changed, if set, follows each change of the answer.
	changed func()
	// identified, if set, follows the first page, which names the person's accounts.
	identified func() tea.Cmd
}

func (s *personSearch) Follows(model.Change) bool { return false }

// Refresh only goes on with a search that is unfinished.
func (s *personSearch) Refresh() tea.Cmd {
	if s.request.Value == "" || s.stop != nil || s.err != nil || s.finished() {
		return nil
	}
	request := s.request
	request.Limit, request.Cursor = min(firstSearch+s.answer.Searched, model.DefaultPageSize), s.answer.Next
	wanted, stop := context.WithCancel(context.Background())
	s.stop = stop
	return ui.Call(s.desk.Env, func(ctx context.Context) (model.Explanation, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		context.AfterFunc(wanted, cancel)
		return s.desk.API.Explain(ctx, request)
	}, func(page model.Explanation, err error) tea.Cmd {
		if wanted.Err() != nil {
			return nil
		}
		s.halt()
		var more tea.Cmd
		if s.err = err; err != nil {
			return nil
		} else if s.loaded {
			s.answer.Extend(page)
		} else if s.answer, s.loaded = page, true; s.identified != nil {
			more = s.identified()
		}
		s.tell()
		return tea.Batch(more, s.Refresh())
	})
}

func (s *personSearch) finished() bool { return s.loaded && s.answer.Next == "" }

func (s *personSearch) tell() {
	if s.changed != nil {
		s.changed()
	}
}

func (s *personSearch) halt() {
	if s.stop != nil {
		s.stop()
		s.stop = nil
	}
}

// Leaving implements ui.Guard, so that the server does not read on for nobody.
func (s *personSearch) Leaving(leave func() tea.Cmd) tea.Cmd {
	s.halt()
	return leave()
}

func (s *personSearch) restart(value string, reveal bool) tea.Cmd {
	s.halt()
	s.request.Value, s.request.Reveal = value, reveal
	s.answer, s.loaded, s.err = model.Explanation{}, false, nil
	s.tell()
	return s.Refresh()
}

func (d *desk) askPerson(title string, then func(value string) tea.Cmd) {
	d.Show(widget.NewSelect(d.Env, widget.SelectSpec{
		Title: title, Hint: lang.T("a whole key, phone or email; the audit log records the question"), Typed: func(text string) string { return text },
		Done: func(values []string) (tea.Cmd, error) { return then(values[0]), nil },
	}))
}

func (s *personSearch) ask() {
	s.desk.askPerson(lang.T("Find a person"), func(value string) tea.Cmd { return s.restart(value, false) })
}

const nobodyAsked = "nobody has been asked about yet"

func (s *personSearch) actions() []ui.Action {
	value, reveal := s.request.Value, s.request.Reveal
	return append([]ui.Action{explained(lang.T("find"), lang.T("find one person by key, phone or email"), ui.Do(keys.Filter, s.ask))}, barred(unless(value != "", lang.T(nobodyAsked)),
		worded(unless(!reveal, lang.T("mask")), action(keys.Reveal, "", func() tea.Cmd { return s.restart(value, !reveal) })),
		helped(lang.T("search again (audited)"), action(keys.Refresh, "", func() tea.Cmd { return s.restart(value, false) })),
	)...)
}

func (s *personSearch) shownValue() string { return model.MaskPerson(s.request.Value) }

// describeWho names at most so many accounts and so many notes.
func (s *personSearch) describeWho(doc *widget.Doc, most int) {
	if s.answer.Revealed {
		doc.Text(theme.Warning, lang.T("Revealed, and recorded in the audit log."))
	}
	accounts, notes := s.answer.Accounts, s.answer.Notes
	if len(accounts) == 0 {
		doc.Field(lang.T("Who"), widget.Faint(lang.T("no source has this value today")))
	}
	for i, account := range accounts[:min(len(accounts), most)] {
		doc.Field(unless(i > 0, lang.T("Who")), widget.Plain(display.Account(account)))
	}
	if len(accounts) > most {
		doc.Field("", widget.Faint(lang.F("More accounts with this value: %d", len(accounts)-most)))
	}
	doc.Field(lang.T("Opted out"), widget.Styled(theme.Warning, model.Shorten(strings.Join(display.Unsubscribed(s.answer.Unsubscribes), "; "), most*doc.Width)))
	for _, note := range notes[:min(len(notes), most)] {
		doc.Field(lang.T("Note"), widget.Styled(theme.Warning, note))
	}
	if len(notes) > most {
		doc.Field("", widget.Styled(theme.Warning, lang.F("More notes, which \"crowdpick person explain\" lists: %d", len(notes)-most)))
	}
}
