// Package person answers "where is this person, and why not there?" from the package files, the
// side files, the pushes' ledgers and, for a condition, today's data.
package person

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/internal/turns"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/output"
	"crowdpick/pipeline/pick"
	"crowdpick/pipeline/push"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/selection"
	"crowdpick/store"
)

// maxSearches bounds the load on the databases and the FTP server.
const maxSearches = 4

// People explains persons. It is safe for concurrent use.
type People struct {
	*pick.Picker
	pushes   *push.Pushes
	outputs  *output.Outputs
	searches turns.Limit
	open     openSearches
}

// New makes a People.
func New(picker *pick.Picker, pushes *push.Pushes, outputs *output.Outputs) *People {
	return &People{Picker: picker, pushes: pushes, outputs: outputs, searches: make(turns.Limit, maxSearches)}
}

// search is one request.
type search struct {
	*People
	ctx        context.Context
	workDir    string
	normalizer dedup.Normalizer
	who        identity
	answer     model.Explanation
	// asked holds the packages whose absences have been told.
	asked map[model.PackageCode]bool
}

// Explain lists the packages that hold a person or, given one, says what became of them there.
func (p *People) Explain(ctx context.Context, caller model.Caller, request model.ExplainRequest) (model.Explanation, error) {
	s := &search{
		People: p, ctx: ctx, normalizer: dedup.Normalizer{PhonePrefix: p.Config.Get().Pick.PhonePrefix}, asked: map[model.PackageCode]bool{},
		answer: model.Explanation{Accounts: []model.Account{}, Packages: []model.Holding{}, Absences: []model.Absence{}, Notes: []string{}, Revealed: request.Reveal},
	}
	value, trails, err := p.admit(caller, request)
	if err != nil {
		return s.answer, err
	}
	if err := p.searches.Take(ctx); err != nil {
		return s.answer, err
	}
	defer p.searches.Release()
	if s.workDir, err = os.MkdirTemp(p.Config.Get().Server.WorkDir(), "person-*"); err != nil {
		return s.answer, files.LocalFailure("spool", err)
	}
	defer os.RemoveAll(s.workDir)
	s.who, s.answer.Next = s.identify(value), trails.Next
	for _, account := range s.who.accounts {
		s.answer.Accounts = append(s.answer.Accounts, model.Account{Source: account.Source, Key: s.shown(account.Key)[0], Contacts: s.shown(account.Contacts...)})
	}
	s.findUnsubscribes()
	if request.PackageCode == "" && request.Cursor == "" {
		s.findDeliveries()
	}
	removed := 0
	for _, trail := range trails.Items {
		held, err := s.look(trail)
		if err == nil && request.PackageCode != "" {
			err = s.explain(trail, held)
		}
		switch {
		case err != nil && (request.PackageCode != "" || ctx.Err() != nil):
			return s.answer, err
		case model.CodeOf(err) == model.CodeRemoved:
			removed++
		case err != nil:
			s.note("package %s could not be searched: %v", model.Quote(describe(trail).PackageName), err)
		}
	}
	if removed > 0 {
		s.note("packages that were not searched, as retention has removed their people: %d", removed)
	}
	if days := p.Config.Get().Retention.Packages.Days(); days > 0 && request.PackageCode == "" && trails.Next == "" {
		s.note("retention removes packages %d days after their last use, so the person may have been in earlier ones", days)
	}
	if trails.Next != "" {
		p.open.expect(nextPage{caller.Name, value, trails.Next, request.Reveal})
	}
	return s.answer, nil
}

// admit checks and audits a request, and gives its value and what is to be searched.
func (p *People) admit(caller model.Caller, request model.ExplainRequest) (value string, trails model.List[store.Trail], err error) {
	switch value = strings.TrimSpace(request.Value); {
	case value == "":
		return value, trails, model.Invalid("value", "is missing; give the person's key, phone or email")
	case model.IsMasked(value):
		return value, trails, model.Invalid("value", "is masked, and so matches nobody; give the whole value, or the person's key")
	}
	if _, err := model.CleanName("value", value); err != nil {
		return value, trails, err
	} else if err := caller.MayReveal(request.Reveal); err != nil {
		return value, trails, err
	}
	if request.PackageCode == "" {
		trails, err = p.Store.Trails(request.Page)
	} else {
		trails.Items = make([]store.Trail, 1)
		trails.Items[0], err = p.Store.Trail(request.PackageCode)
	}
	if err != nil {
		return value, trails, err
	} else if request.PackageCode != "" && !describe(trails.Items[0]).PullStatus.Ready() {
		return value, trails, files.NotReady(*trails.Items[0].Package)
	}
	entry := model.AuditEntry{Action: model.AuditPersonExplained, Target: model.MaskPerson(value), PackageCode: request.PackageCode}
	switch {
	case request.PackageCode != "":
		entry.Name = describe(trails.Items[0]).PackageName
	case p.open.take(nextPage{caller.Name, value, request.Cursor, request.Reveal}):
		return value, trails, nil
	case request.Cursor != "":
		entry.Remark = "goes on with older packages"
	}
	if request.Reveal {
		entry.Action = model.AuditPersonRevealed
	}
	return value, trails, p.Store.Audit(caller.Name, entry)
}

func (s *search) findDeliveries() {
	list, err := s.outputs.Of(s.who.values(), s.answer.Revealed)
	if s.answer.Routed = list.Items; err != nil {
		s.note("what routes have sent could not be searched: %v", err)
	} else if list.Next != "" {
		s.note(`only the latest %d events of routes are listed; "crowdpick route deliveries --value" has all`, len(list.Items))
	}
}

func (s *search) findUnsubscribes() {
	var err error
	if s.answer.Unsubscribes, err = s.pushes.Unsubscribes.Of(s.ctx, s.who.values()...); err != nil {
		s.note("%v", err)
	}
}

func (s *search) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(s.answer.Notes, note) {
		s.answer.Notes = append(s.answer.Notes, note)
	}
}

// shown masks values, unless they are to be revealed.
func (s *search) shown(values ...model.FieldValue) []model.FieldValue {
	values = slices.Clone(values)
	for i, value := range values {
		if !s.answer.Revealed {
			values[i].Value = value.Kind.Mask(value.Value)
		}
	}
	return values
}

// describe gives a trail's package, or as much of a deleted one as its pushes know.
func describe(trail store.Trail) model.Package {
	if trail.Package != nil {
		return *trail.Package
	}
	push := trail.Pushes[0]
	return model.Package{
		PackageCode: push.PackageCode, PackageName: push.PackageName, CreatedAt: push.CreatedAt, PullStatus: model.PullSuccess,
		PackageFile: model.PackageFile{Columns: push.Columns, KeyField: push.KeyField},
	}
}

// found is the rows of a package that pass a test, with their places from 0.
type found struct {
	places []uint32
	rows   [][]string
}

// find gives the first selection.MaxPersonRows rows that pass a test.
func (s *search) find(trail store.Trail, test func(rows.Row) bool) (all found, err error) {
	var at uint32
	use := func(row rows.Row) error {
		if at++; len(all.rows) < selection.MaxPersonRows && test(row) {
			all.places, all.rows = append(all.places, at-1), append(all.rows, row.Strings())
		}
		return nil
	}
	var removed error
	if trail.Package != nil {
		if removed = trail.Package.CheckFileKept(); removed == nil {
			err = files.EachPerson(s.ctx, s.Files, *trail.Package, use)
			return all, err
		}
	}
	for _, push := range trail.Pushes {
		if err := s.pushes.EachPerson(s.ctx, push, use); model.CodeOf(err) == model.CodeRemoved {
			removed = cmp.Or(removed, err)
		} else if model.CodeOf(err) != model.CodeNotFound {
			return all, err
		}
	}
	return all, removed
}

// look adds a package to the answer if it holds the person.
func (s *search) look(trail store.Trail) (held bool, _ error) {
	pkg := describe(trail)
	if !pkg.PullStatus.Ready() {
		return false, nil
	}
	theirs, err := s.find(trail, s.who.in(pkg, s.normalizer))
	if err != nil {
		return false, err
	} else if s.answer.Searched++; len(theirs.rows) == 0 {
		return false, nil
	}
	holding := model.Holding{
		PackageCode: pkg.PackageCode, PackageName: pkg.PackageName, CreatedAt: pkg.CreatedAt, Deleted: trail.Package == nil,
		Sample: model.Sample{Columns: pkg.Columns, Revealed: s.answer.Revealed}, Pushes: []model.PersonPush{},
	}
	for _, row := range theirs.rows {
		holding.Sample.Add(row)
	}
	for _, push := range trail.Pushes {
		if push.PushStatus == model.PushNone {
			continue
		}
		deliveries, err := s.pushes.Deliveries(push, theirs.places)
		if model.CodeOf(err) == model.CodeRemoved {
			s.note("%v", err)
		} else if err != nil {
			return false, err
		}
		for i, delivery := range deliveries {
			delivery.Row = holding.Sample.Rows[i]
			holding.Pushes = append(holding.Pushes, model.PersonPush{PushID: push.PushID, Channel: push.Channel, PushStatus: push.PushStatus, Delivery: delivery})
		}
	}
	s.answer.Packages = append(s.answer.Packages, holding)
	return true, nil
}
