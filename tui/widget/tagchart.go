package widget

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
)

type charted struct {
	tags []model.ProfileTag
	model.Breakdown
}

// TagChart draws how a profile tag is distributed in a crowd, beside everyone's.
type TagChart struct {
	*ui.Loader[charted]
	// Tag is the one chosen. Without one, it takes the first that is common and not personal.
	Tag string
	// Limit is how many bars the next fetch asks for.
	Limit int

	env *ui.Env
}

// NewTagChart makes a TagChart of the crowd that who gives at each fetch.
func NewTagChart(env *ui.Env, who func() model.BreakdownRequest) *TagChart {
	c := &TagChart{env: env}
	c.Loader = ui.NewLoader(env, func() ui.Work[charted] {
		request := who()
		request.Tag, request.Limit = c.Tag, c.Limit
		return func(ctx context.Context) (chart charted, err error) {
			catalogue, err := env.API.ProfileCatalogue(ctx)
			if chart.tags = catalogue.Items; err != nil || len(chart.tags) == 0 {
				return chart, err
			}
			request.Tag = cmp.Or(request.Tag, firstCommon(chart.tags))
			chart.Breakdown, err = env.API.Breakdown(ctx, request)
			return chart, err
		}
	}, nil)
	return c
}

// firstCommon asks only for half the people of the widest plain tag, so that the chart does not flip between close ones.
func firstCommon(tags []model.ProfileTag) string {
	var most int64
	for _, tag := range tags {
		if tag.Kind == model.KindPlain {
			most = max(most, tag.People)
		}
	}
	return tags[max(0, slices.IndexFunc(tags, func(tag model.ProfileTag) bool { return tag.Kind == model.KindPlain && 2*tag.People >= most }))].Name
}

// Title names the chart.
func (c *TagChart) Title() string {
	if c.Value.Tag == "" {
		return lang.T("Breakdown")
	}
	return lang.F("By %s", c.Value.Tag)
}

// Action gives the key that chooses the tag.
func (c *TagChart) Action() ui.Action {
	return ui.Do(keys.Breakdown, func() {
		c.env.Show(NewSelect(c.env, SelectSpec{
			Title: lang.T("Break down by which profile tag?"), Chosen: []string{c.Value.Tag},
			Options: func() (options []Option) {
				for _, tag := range c.Value.tags {
					options = append(options, Option{Value: tag.Name, Label: tag.Name, Note: display.TagType(tag)})
				}
				return options
			},
			Done: func(values []string) (tea.Cmd, error) {
				c.Tag = values[0]
				return c.Restart(), nil
			},
		}))
	})
}

// Draw adds the chart in at most height lines.
func (c *TagChart) Draw(doc *Doc, height int) {
	switch {
	case c.Err != nil || !c.Loaded:
		doc.Lines = append(doc.Lines, Pending(c.Err, doc.Width)...)
	case c.Value.Tag == "":
		doc.Text(theme.Faint, lang.T("There are no profile tags yet. A load or \"crowdpick profile update\" brings them."))
	default:
		drawBreakdown(doc, c.Value.Breakdown, height)
	}
}

func drawBreakdown(doc *Doc, chart model.Breakdown, height int) {
	const mostName, countWidth, shareWidth = 24, 11, 7
	notes := Doc{Width: doc.Width}
	for _, note := range display.BreakdownNotes(chart) {
		notes.Text(theme.Warning, note)
	}
	bars := display.Bars(chart)
	if room := max(height-1-len(notes.Lines), 1); len(bars) > room {
		notes.Add(Faint(lang.F("↓ %d more", len(bars)-room+1)))
		bars = bars[:room-1]
	}
	name, most := 0, 0.0
	for _, bar := range bars {
		name = min(max(name, ansi.StringWidth(display.Text(bar.Value))), mostName)
		most = max(most, display.Fraction(bar.Count, chart.Count), display.Fraction(bar.Everyone, chart.Everyone))
	}
	// Both bars have one scale, so that they can be compared.
	each := max((doc.Width-name-1-countWidth-2*shareWidth-2)/2, 1)
	doc.Add(Faint(Fit("", name+1) + Fit(lang.T("THESE"), each+countWidth+shareWidth+2) + lang.T("EVERYONE")))
	for _, bar := range bars {
		doc.Add(Plain(Fit(display.Text(bar.Value), name)+" "),
			Styled(theme.Accent, display.Bar(display.Fraction(bar.Count, chart.Count)/most, each)),
			Plain(fmt.Sprintf("%*s%*s  ", countWidth, display.Count(bar.Count), shareWidth, display.Percent(bar.Count, chart.Count))),
			Faint(fmt.Sprintf("%s%*s", display.Bar(display.Fraction(bar.Everyone, chart.Everyone)/most, each), shareWidth, display.Percent(bar.Everyone, chart.Everyone))))
	}
	doc.Lines = append(doc.Lines, notes.Lines...)
}
