package screen

import (
	"cmp"
	"context"
	"maps"
	"slices"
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

// portrait is a person's profile, if they have one, and their audiences.
type portrait struct {
	ref     model.ProfileRef
	profile *model.Profile
	in      model.Memberships
}

func (p portrait) empty() bool { return p.profile == nil && len(p.in.Audiences) == 0 }

// readPortrait gives that of the first id of which anything is known.
func (d *desk) readPortrait(ctx context.Context, reveal bool, refs ...model.ProfileRef) (found portrait, err error) {
	for i := 0; i < len(refs) && err == nil && found.empty(); i++ {
		found.ref = refs[i]
		if profile, err := d.API.Profile(ctx, model.ProfileRequest{UserID: refs[i].UserID, DID: refs[i].DID, Reveal: reveal}); err == nil {
			found.profile = &profile
		} else if model.CodeOf(err) != model.CodeNotFound {
			return found, err
		}
		found.in, err = d.API.Lookup(ctx, refs[i])
	}
	return found, err
}

// planPortrait takes what was typed for an id, and then the keys of the accounts that have it.
func (p *person) planPortrait() ui.Work[portrait] {
	const mostAccounts = 3
	value := strings.TrimSpace(p.request.Value)
	refs := []model.ProfileRef{{UserID: value}, {DID: value}}
	for _, account := range p.answer.Accounts[:min(len(p.answer.Accounts), mostAccounts)] {
		if key := account.Key.Value; account.Source == model.ProfileSource && account.Key.Name == model.ProfileDevice {
			refs = append(refs, model.ProfileRef{DID: key})
		} else if key != value && key != "" {
			refs = append(refs, model.ProfileRef{UserID: key})
		}
	}
	return func(ctx context.Context) (portrait, error) { return p.desk.readPortrait(ctx, false, refs...) }
}

func (p *person) describePortrait(doc *widget.Doc) {
	found := p.portrait.Value
	line := func(label string, text widget.Span) {
		field := widget.Doc{Width: doc.Width - 1}
		if field.Field(label, text); len(field.Lines) > 1 {
			field.Lines = []string{field.Lines[0] + "…"}
		}
		doc.Lines = append(doc.Lines, field.Lines...)
	}
	if p.portrait.Err != nil {
		line(lang.T("Profile"), widget.Styled(theme.Bad, p.portrait.Err.Error()))
	} else if found.profile != nil {
		line(lang.T("Profile"), widget.Plain(display.ProfileTags(*found.profile)))
	}
	line(lang.T("Audiences"), widget.Plain(display.AudienceNames(found.in)))
}

func (p *person) portraitAction() ui.Action {
	found := p.portrait.Value
	return explained(lang.T("profile"), lang.T("show their profile tags and audiences"), action(keys.Tags, unless(p.loaded && !found.empty(), lang.T("they have no profile, and are in no audience")), func() tea.Cmd {
		return p.desk.Open(newPersonProfile(p.desk, found))
	}))
}

// personProfile shows all of a person's tags and audiences.
type personProfile struct {
	detail[portrait]
	reveal bool
}

func newPersonProfile(d *desk, known portrait) *personProfile {
	p := &personProfile{detail: detail[portrait]{desk: d}}
	p.data = ui.NewLoader(d.Env, func() ui.Work[portrait] {
		reveal := p.reveal
		return func(ctx context.Context) (portrait, error) { return d.readPortrait(ctx, reveal, known.ref) }
	}, nil)
	p.data.Value = known
	return p
}

func (p *personProfile) Title() string                    { return lang.T("Profile") }
func (p *personProfile) Follows(change model.Change) bool { return change.Kind == model.ChangeAudience }

// Refresh leaves what is revealed as it is, since each reading of that is audited.
func (p *personProfile) Refresh() tea.Cmd {
	if p.reveal {
		return nil
	}
	return p.data.Refresh()
}

func (p *personProfile) Actions() []ui.Action {
	d, ref := p.desk, p.data.Value.ref
	who := model.MaskPerson(cmp.Or(ref.UserID, ref.DID))
	erase := d.deleteAction(lang.F("Erase the profile of %s, with its tags and devices? Packages and fixed audiences keep their id.", who), func(ctx context.Context) (string, error) {
		_, err := d.API.EraseProfile(ctx, ref)
		return lang.F("Erased the profile of %s.", who), err
	}, p)
	return append(barred(unless(p.data.Value.profile != nil, lang.T("they have no profile")),
		worded(unless(!p.reveal, lang.T("mask")), action(keys.Reveal, "", func() tea.Cmd {
			p.reveal = !p.reveal
			return p.data.Restart()
		})), explained(lang.T("erase"), lang.T("erase their profile for good"), erase)), p.Pane.Actions()...)
}

func (p *personProfile) View(width, height int) []string {
	found := p.data.Value
	return p.draw(p.Title(), width, height, func(doc *widget.Doc) {
		if p.reveal && p.data.Err == nil {
			doc.Text(theme.Warning, lang.T("Revealed, and recorded in the audit log."))
		}
		doc.Heading(lang.T("Profile tags"), unless(found.profile != nil, lang.T("they have no profile")))
		if found.profile != nil {
			p.desk.describeProfile(doc, *found.profile)
		}
	}, func(doc *widget.Doc) {
		doc.Heading(lang.T("Audiences"), display.Count(int64(len(found.in.Audiences))))
		for _, audience := range found.in.Audiences {
			doc.Add(widget.Plain(string(audience.Name)), widget.Faint("  "+lang.F("priority %d", audience.Priority)+"  "+string(audience.Payload)))
		}
	})
}

func (d *desk) describeProfile(doc *widget.Doc, profile model.Profile) {
	const nameWidth = 18
	add := func(name, value string) {
		doc.Hang(widget.Fit(widget.Line(widget.Faint(widget.Abridge(name, nameWidth-1))), nameWidth), widget.Plain(value))
	}
	if profile.UserID != "" {
		add(model.ProfileKey, model.MaskPerson(profile.UserID))
	}
	for _, device := range profile.DIDs {
		add(model.ProfileDevice, device)
	}
	for _, name := range slices.Sorted(maps.Keys(profile.Tags)) {
		end := profile.Expires[name]
		add(name, display.TagValue(profile.Tags[name])+unless(end.IsZero(), "  ("+lang.F("ends at %s", d.Clock(end))+")"))
	}
}
