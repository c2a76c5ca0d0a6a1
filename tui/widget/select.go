package widget

import (
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"crowdpick/internal/lang"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
)

// Option is one row of a Select.
type Option struct {
	Value, Label, Note string
	// Fixed is always ticked, and is not among the values chosen unless it was at the start.
	Fixed bool
}

// SelectSpec describes a Select.
type SelectSpec struct {
	Title, Hint string
	// Options is asked at each key and frame, so rows may arrive while the dialog is open.
	Options func() []Option
	// Chosen holds the values ticked at the start, or for a single choice the one under the cursor.
	Chosen []string
	// Text is proposed as typed already.
	Text string
	// Many lets several be ticked, in order. Unless MayBeNone, accepting none takes the row under the cursor.
	Many, MayBeNone bool
	// Typed, if set, makes a value of text that is not in the list.
	Typed func(text string) string
	// Codes says that labels only name the values, so typed text is a value only if no label holds it.
	Codes bool
	// Done takes the values. If it refuses them, the dialog stays.
	Done func(values []string) (tea.Cmd, error)
	// Back, if set, follows a dismissal.
	Back func()
	// Watch, if set, follows each key with the values as they then stand, and Note gives what came of it.
	Watch func(values []string) tea.Cmd
	Note  func() Span
}

// Select asks for one value or several, from a list that narrows as the operator types, or as typed.
type Select struct {
	env     *ui.Env
	spec    SelectSpec
	input   input
	table   Table[Option]
	ticked  []string
	own     []Option
	refusal error
}

// NewSelect makes a Select.
func NewSelect(env *ui.Env, spec SelectSpec) *Select {
	s := &Select{env: env, spec: spec, input: newInput(spec.Text), table: Table[Option]{ID: func(option Option) string { return option.Value }}}
	s.input.proposed = spec.Text != ""
	if s.narrow(); spec.Many {
		s.ticked = slices.Clone(spec.Chosen)
	} else {
		s.table.move(slices.IndexFunc(s.table.rows, func(option Option) bool { return slices.Contains(spec.Chosen, option.Value) }))
	}
	return s
}

func (s *Select) options() []Option {
	if s.spec.Options == nil {
		return s.own
	}
	return slices.Concat(s.own, s.spec.Options())
}

// narrow keeps the options that hold the text. What was typed leads, so that 2 is never taken for 25.
func (s *Select) narrow() {
	text := strings.TrimSpace(s.input.Value())
	place := func(option Option) int {
		if text != "" && option.Label == text {
			return 0
		}
		if at := strings.Index(strings.ToLower(option.Label), strings.ToLower(text)); at >= 0 {
			return 1 + at
		}
		if (s.spec.Typed == nil || s.spec.Codes) && strings.Contains(strings.ToLower(option.Note), strings.ToLower(text)) {
			return 1 << 20
		}
		return -1
	}
	seen := map[string]bool{}
	rows := slices.DeleteFunc(s.options(), func(option Option) bool {
		twice := seen[option.Value]
		seen[option.Value] = true
		return twice || place(option) < 0
	})
	slices.SortStableFunc(rows, func(a, b Option) int { return place(a) - place(b) })
	if s.spec.Typed != nil && text != "" && (len(rows) == 0 || rows[0].Label != text && !s.spec.Codes) {
		typed := Option{Value: s.spec.Typed(text), Label: text, Note: lang.T("as typed")}
		rows = slices.Insert(slices.DeleteFunc(rows, func(option Option) bool { return option.Value == typed.Value }), 0, typed)
	}
	s.table.Set(rows)
}

// Keys implements ui.Dialog.
func (s *Select) Keys() []*keys.Key {
	accept, leave := *keys.Accept, *keys.Dismiss
	if s.spec.Back != nil {
		leave.Word = lang.T("back")
	}
	switch {
	case s.spec.Options == nil:
		return []*keys.Key{&accept, keys.Clear, &leave}
	case !s.spec.Many:
	case s.input.Value() != "":
		accept.Word = lang.T("tick")
	default:
		accept.Word = lang.T("done")
		return []*keys.Key{keys.Tick, &accept, keys.Next, keys.Prev, &leave}
	}
	return []*keys.Key{&accept, keys.Next, keys.Prev, &leave}
}

// Press implements ui.Dialog.
func (s *Select) Press(press tea.KeyMsg) tea.Cmd {
	s.narrow()
	s.refusal = nil
	typing := s.input.Value() != ""
	switch {
	case keys.Dismiss.Matches(press):
		if s.env.Close(s); s.spec.Back != nil {
			s.spec.Back()
		}
		return nil
	case s.spec.Many && (keys.Accept.Matches(press) && typing || keys.Tick.Matches(press) && !typing):
		s.tick()
	case keys.Accept.Matches(press):
		return s.accept()
	case keys.Next.Matches(press):
		s.table.move(1)
	case keys.Prev.Matches(press):
		s.table.move(-1)
	default:
		s.input.press(press)
		s.narrow()
		s.table.cursor = 0
	}
	if s.spec.Watch == nil {
		return nil
	}
	values := slices.Clone(s.ticked)
	if option, ok := s.table.Current(); ok && (len(values) == 0 || s.input.Value() != "") {
		values = append(values, option.Value)
	}
	return s.spec.Watch(values)
}

func (s *Select) tick() {
	option, ok := s.table.Current()
	switch at := slices.Index(s.ticked, option.Value); {
	case !ok:
		return
	case option.Fixed:
	case at >= 0:
		s.ticked = slices.Delete(s.ticked, at, at+1)
	default:
		s.ticked = append(s.ticked, option.Value)
	}
	if !slices.ContainsFunc(s.options(), func(listed Option) bool { return listed.Value == option.Value }) {
		s.own = append(s.own, option)
	}
	s.input.SetValue("")
}

func (s *Select) accept() tea.Cmd {
	values := s.ticked
	if option, ok := s.table.Current(); len(values) == 0 && !s.spec.MayBeNone && !ok {
		return nil
	} else if ok && (!s.spec.Many || len(values) == 0 && !s.spec.MayBeNone) {
		values = []string{option.Value}
	}
	cmd, err := s.spec.Done(values)
	if s.refusal = err; err == nil {
		s.env.Close(s)
	}
	return cmd
}

// View implements ui.Dialog.
func (s *Select) View(width, height int) []string {
	s.narrow()
	doc, below := dialogDoc(width), dialogDoc(width)
	if s.refusal != nil {
		below.Text(theme.Bad, "✗ "+s.refusal.Error())
	} else if s.spec.Hint != "" {
		below.Text(theme.Faint, s.spec.Hint)
	}
	doc.Lines = []string{""}
	if options := s.options(); s.spec.Options != nil {
		s.table.Columns = s.columns(doc.Width, options)
		// The height follows the whole list, so the dialog keeps still while it narrows.
		room := max(2, min(len(options)+2, 20, height-2-len(below.Lines)))
		doc.Lines = s.table.View(doc.Width, room)
		if len(s.table.rows) == 0 && s.spec.Typed == nil {
			doc.Add(Faint(lang.T("  Nothing matches.")))
		}
		doc.Lines = append(doc.Lines, make([]string, room-len(doc.Lines))...)
	}
	doc.Lines[0] = Line(Styled(theme.Heading, "> ")) + s.input.view(doc.Width-2)
	if s.input.Value() == "" {
		doc.Lines[0] += Line(Faint(s.invitation()))
	}
	doc.Lines = append(doc.Lines, below.Lines...)
	var note string
	if s.spec.Many {
		note = lang.F("%s ticked ", strconv.Itoa(len(s.ticked)))
	}
	if len(s.table.rows) > s.table.height && s.spec.Options != nil {
		note += lang.F("↑↓ %s of %s", strconv.Itoa(s.table.cursor+1), strconv.Itoa(len(s.table.rows)))
	}
	edge := Faint(strings.TrimSpace(note))
	if s.spec.Note != nil {
		edge = s.spec.Note()
		edge.Text = strings.TrimSpace(note + " " + edge.Text)
	}
	return dialogBox(s.spec.Title, edge, doc, height)
}

func (s *Select) invitation() string {
	switch {
	case s.spec.Typed == nil || s.spec.Codes:
		return lang.T("type to filter")
	case len(s.table.rows) > 0:
		return lang.T("type a value, or choose one")
	}
	return lang.T("type it")
}

func (s *Select) columns(width int, options []Option) []Column[Option] {
	widest := 0
	for _, option := range slices.Concat(options, s.table.rows[:min(1, len(s.table.rows))]) {
		widest = max(widest, ansi.StringWidth(option.Label))
	}
	columns := []Column[Option]{
		{Width: min(widest, width*2/3), Cell: func(option Option) Span { return Plain(option.Label) }},
		{Grow: 1, Cell: func(option Option) Span { return Faint(option.Note) }},
	}
	if !s.spec.Many {
		return columns
	}
	return slices.Insert(columns, 0, Column[Option]{Width: 2 + len(strconv.Itoa(len(s.ticked))), Cell: func(option Option) Span {
		if option.Fixed {
			return Faint("[✓]")
		}
		if at := slices.Index(s.ticked, option.Value); at >= 0 {
			return Styled(theme.Good, "["+strconv.Itoa(at+1)+"]")
		}
		return Faint("[ ]")
	}})
}
