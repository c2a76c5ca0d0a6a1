package output

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/sheet"
	"crowdpick/pipeline/unsubscribe"
)

// The places of a row in which one value is tried.
const (
	asKey = iota
	asContact
)

var screened = []model.Column{asKey: {Name: "key"}, asContact: {Name: "contact", Kind: model.KindPhone}}

// screen tells which events name somebody who has unsubscribed.
type screen struct {
	*unsubscribe.Screen
	row rows.Row
}

// openScreen gives nil if there is no need to look at any event.
func (c *call) openScreen(g *gate) (*screen, error) {
	if _, isChannel := c.route.Output.Channel(); !isChannel || g != nil && g.IgnoresUnsubscribes() {
		return nil, nil
	}
	current, err := c.Unsubscribes.Screen(c.ctx, screened, screened[asKey].Name)
	if err != nil || current.StopsNobody() {
		return nil, err
	}
	return &screen{current, make(rows.Row, len(screened))}, nil
}

// withdrawn lets a channel ask, before each mail, whether its person has unsubscribed since the batch was judged.
func (c *call) withdrawn(p *parcel) func(context.Context, int) (string, error) {
	return func(_ context.Context, index int) (string, error) {
		screen, err := c.openScreen(p.gate)
		if screen == nil {
			return "", err
		}
		return screen.reason(p.items[index].read, c.route.Type), nil
	}
}

// reason tries every key, phone and email at any depth, and whatever looks like a phone or an email.
// In an event that names nobody, any value may be a key.
func (s *screen) reason(who *subject, kind model.MessageType) string {
	named := slices.ContainsFunc(who.leaves, func(l leaf) bool {
		return l.text != "" && (l.isKey || l.kind == model.KindPhone || l.kind == model.KindEmail)
	})
	for i := range who.leaves {
		l, at := &who.leaves[i], asKey
		text := inDigits(l.text)
		if l.kind == model.KindPhone || l.kind == model.KindEmail || strings.Contains(text, "@") || looksLikePhone(text) {
			at = asContact
		} else if named && !l.isKey {
			continue
		}
		s.row[at] = append(s.row[at][:0], text...)
		reason := s.Reason(s.row, kind)
		if s.row[at] = s.row[at][:0]; reason != "" {
			return strings.TrimSuffix(reason, screened[at].Name) + model.Shorten(l.name, 60)
		}
	}
	return ""
}

// inDigits also undoes the exponent of a number that has been a float, as in Java's 1.3800138E10. Digits may have been
// lost on the way, which is good enough to stop an event, but not to address one.
func inDigits(text string) string {
	if sheet.IsRounded(text) {
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return strconv.FormatFloat(number, 'f', -1, 64)
		}
	}
	return whole(text)
}
