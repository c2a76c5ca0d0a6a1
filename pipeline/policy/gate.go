package policy

import (
	"context"
	"slices"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/unsubscribe"
)

// maxPolicies is a channel's and one more.
const maxPolicies = 2

// Request describes a sender's rows, which need not be in any file.
type Request struct {
	// Policies has the channel's first. Without any, only unsubscribes apply.
	Policies []model.PolicyName
	model.Messaging
	Columns  []model.Column
	KeyField string
	// Mails is true if the rows are certainly sent as email.
	Mails bool
	// Patient is true if a row that only a batch under way stops is to wait for its answer. See Turn.Awaits.
	Patient bool
	// Book is needed to send, and not to check or survey.
	Book *Book
}

// Names gives the policies of a message to a channel. The channel's is never replaced.
func Names(channels, own model.PolicyName) []model.PolicyName {
	return slices.DeleteFunc(slices.Compact([]model.PolicyName{channels, own}), func(name model.PolicyName) bool { return name == "" })
}

// Gate stands before one sender, with its policies as they were when it was opened. It is not safe for concurrent use.
type Gate struct {
	// Notes says which rules cannot apply to these rows and, once any have been judged, which unsubscribes are unclear.
	Notes []string

	policies   *Policies
	request    Request
	generation uint64
	typing     typing
	judges     []*judge
	// Of two policies that rank, or choose contents or senders, the first does. Each may be nil.
	ranking, writing, signing *judge
	// screen is nil while nobody can be unsubscribed.
	screen *unsubscribe.Screen
	// views reads the rows for each history, and has nil for one that does not know them.
	views map[*history]*view
	// underWay is nil, or its own part of the Book's.
	underWay *Set
}

// Open refuses rows that the policies cannot judge. It reads nothing yet.
func (p *Policies) Open(request Request) (*Gate, error) { return p.open(request, nil) }

// open puts a draft, if there is one, in the place of the request's own policy.
func (p *Policies) open(request Request, draft *rules) (*Gate, error) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	all, err := p.resolve(request, draft)
	if err != nil {
		return nil, err
	}
	g := &Gate{policies: p, request: request, generation: p.generation.Load(), typing: typingOf(request), views: map[*history]*view{}}
	if request.TypeColumn != "" && g.typing.typeAt == absent {
		return nil, model.Invalid("typeColumn", "there is no column %s; name the one that has each row's type", model.Quote(request.TypeColumn))
	}
	for _, r := range all {
		j, notes, err := p.bind(r, request)
		if err != nil {
			return nil, err
		}
		if j.history = p.histories[r.key()]; !r.counts() {
			j.history = nil
		}
		g.judges, g.Notes = append(g.judges, j), append(g.Notes, notes...)
	}
	g.ranking = g.first(func(j *judge) bool { return j.ranked })
	g.writing = g.first(func(j *judge) bool { return len(j.Contents) > 0 })
	g.signing = g.first(func(j *judge) bool { return len(j.Senders) > 0 })
	return g, nil
}

func (g *Gate) first(wanted func(*judge) bool) *judge {
	if at := slices.IndexFunc(g.judges, wanted); at >= 0 {
		return g.judges[at]
	}
	return nil
}

// Check refuses what Open would whatever the columns are.
func (p *Policies) Check(request Request) error {
	p.mu.RLock()
	defer p.mu.RUnlock()
	_, err := p.resolve(request, nil)
	return err
}

func (p *Policies) resolve(request Request, draft *rules) (all []*rules, _ error) {
	typed := strings.TrimSpace(string(request.Type)) != ""
	if typed && request.TypeColumn != "" {
		return nil, model.Invalid("typeColumn", "is given beside type; give one type for all, or the column that has each row's")
	} else if typed {
		if _, err := model.CleanName("type", string(request.Type)); err != nil {
			return nil, err
		}
	}
	for _, name := range request.Policies {
		r := p.saved[name]
		if draft != nil && name == request.Policy {
			r = draft
		}
		switch {
		case r == nil && name != request.Policy:
			return nil, model.Invalid("channel", "it names an %s; save that policy, or change the config", model.Unknown("policy", name, p.names()))
		case r == nil:
			return nil, model.Invalid("policy", "%s", model.Unknown("policy", name, p.names()))
		case r.perType && !typed && request.TypeColumn == "":
			return nil, model.Invalid("type", "is missing, and policy %s has rules per type; give the message's type, or a typeColumn", name)
		}
		all = append(all, r)
	}
	return all, nil
}

// Current is false once any policy has changed. Then the gate admits nobody, and another must be opened.
func (g *Gate) Current() bool { return g.generation == g.policies.generation.Load() }

// IgnoresUnsubscribes is true if it has policies, and all of them do.
func (g *Gate) IgnoresUnsubscribes() bool {
	return len(g.judges) > 0 && g.first(func(j *judge) bool { return !j.IgnoreUnsubscribes }) == nil
}

// prepare reads all that judging needs. If it fails, nothing may be sent.
func (g *Gate) prepare(ctx context.Context) (err error) {
	for _, j := range g.judges {
		if j.history != nil {
			err = g.policies.loadHistory(ctx, j.history)
		}
		if err == nil && g.request.Book != nil {
			err = g.policies.loadMeters(ctx, j.rules)
		}
		if err != nil {
			return unreadable(ctx, j.Name, err)
		}
	}
	if g.IgnoresUnsubscribes() {
		return nil
	}
	if g.screen, err = g.policies.Unsubscribes.Screen(ctx, g.request.Columns, g.request.KeyField); err != nil {
		return err
	}
	for _, warning := range g.screen.Warnings() {
		if !slices.Contains(g.Notes, warning) {
			g.Notes = append(g.Notes, warning)
		}
	}
	return nil
}

// Fields lists what a channel gets beside a row's own fields.
func (g *Gate) Fields() (fields []model.Column) {
	if g.typed() {
		fields = append(fields, model.Column{Name: model.TypeField})
	}
	if g.writing != nil {
		fields = append(fields, model.Column{Name: model.TemplateField}, model.Column{Name: model.TaskField})
	}
	if g.signing != nil {
		fields = append(fields, model.Column{Name: model.SenderField})
	}
	return fields
}

func (g *Gate) typed() bool { return g.typing.kind != "" || g.typing.typeAt != absent }

// AppendFields appends the values of Fields for a row that has been admitted.
func (g *Gate) AppendFields(dst, row rows.Row) rows.Row {
	kind := g.typing.kindOf(row)
	if g.typed() {
		dst = append(dst, []byte(kind))
	}
	if j := g.writing; j != nil {
		content, _ := j.cohortOf(j.view.domain(row)).content(kind)
		dst = append(dst, []byte(content.Template), []byte(content.Task))
	}
	if j := g.signing; j != nil {
		dst = append(dst, []byte(j.cohortOf(j.view.domain(row)).sender))
	}
	return dst
}

// Choices tells a mail channel which of Fields to follow.
func (g *Gate) Choices() channel.Choices {
	choices := channel.Choices{Senders: g.signing != nil}
	if g.writing != nil {
		choices.Texts = g.writing.texts
	}
	return choices
}

// Templates lists those that the rows may get.
func (g *Gate) Templates() (names []model.TemplateName) {
	if g.writing == nil {
		return nil
	}
	for _, content := range g.writing.Contents {
		if g.typing.typeAt != absent || meansAll(content.Type) || folded(content.Type) == g.typing.kind {
			names = append(names, content.Template)
		}
	}
	return names
}

// Ranks reports whether its rows are sent in the order of their types.
func (g *Gate) Ranks() bool { return g.ranking != nil }

// RankOf gives the best rank that another sender's rows can have, and false if it does not rank by the same policy.
func (g *Gate) RankOf(other Request) (_ int, rivals bool) {
	g.policies.mu.RLock()
	defer g.policies.mu.RUnlock()
	for _, name := range other.Policies {
		if r := g.policies.saved[name]; r != nil && r.ranked {
			if rivals = g.ranking != nil && name == g.ranking.Name; other.TypeColumn != "" {
				return 0, rivals
			}
			return r.rankOf(folded(other.Type)), rivals
		}
	}
	return 0, false
}
