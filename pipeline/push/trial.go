package push

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/policy"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/selection"
)

var errEnough = errors.New("the test has its rows")

// Test sends a package's first rows so that only a chosen address is reached, and audits that.
func (p *Pushes) Test(ctx context.Context, caller model.Caller, request model.PushTest) (tested model.PushTested, err error) {
	pkg, draft, err := p.sketch(caller, model.SetCrowd{PackageCode: request.PackageCode, Channel: request.Channel})
	if err == nil { // It reaches none of the package's people, so no policy stands before it.
		err = p.mapBehind(&draft, policy.Request{})
	}
	if err != nil {
		return tested, err
	}
	wanted := cmp.Or(request.Rows, model.DefaultTestRows)
	if wanted < 1 || wanted > model.MaxTestRows {
		return tested, model.Invalid("rows", "%d is out of range; use 1 to %d", wanted, model.MaxTestRows)
	}
	mapping := newMapping(draft)
	address, err := p.newTestAddress(request.To, mapping)
	if err != nil {
		return tested, err
	}
	var people []rows.Row
	err = files.EachPerson(ctx, p.Files, pkg, func(row rows.Row) error {
		if people = append(people, address.put(mapping.apply(row), len(people)+1)); len(people) == wanted {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return tested, err
	} else if len(people) == 0 {
		return tested, model.Invalid("packageCode", "package %s is empty; test with another", model.Quote(pkg.PackageName))
	}
	remark := fmt.Sprintf("rows: %d, by %s to %s", len(people), draft.Channel, address.kind.Mask(address.text))
	if err := p.Store.Audit(caller.Name, model.AuditEntry{Action: model.AuditPushTested, Target: string(pkg.PackageCode), Name: pkg.PackageName, Remark: remark, PackageCode: pkg.PackageCode}); err != nil {
		return tested, err
	}
	ids := ids("test-" + strings.ToLower(rand.Text()[:8]) + "-")
	outlet, err := p.Lend(draft.Channel)
	if err != nil {
		return tested, err
	}
	defer outlet.Return()
	receipt, err := outlet.Send(ctx, channel.Batch{
		ID: ids.batch(1, roaring.New()), Fields: mapping.fields, KeyAt: mapping.keyAt, HasHead: draft.HasHead, Size: len(people), Link: p.Unsubscribes.TestLink,
		People: func(use func([]byte, rows.Row) error) (err error) {
			for i := 0; i < len(people) && err == nil; i++ {
				err = use(ids.appendDelivery(nil, uint32(i)), people[i])
			}
			return err
		},
	})
	tested = model.PushTested{Channel: draft.Channel, Sent: len(people) - len(receipt.Problems), Problems: []string{}}
	for _, problem := range receipt.Problems {
		tested.Problems = append(tested.Problems, CleanReason(problem.Reason))
	}
	return tested, err
}

// testAddress stands in for every way to reach the people of a test.
type testAddress struct {
	*mapping
	text, normal string
	// kind is plain if the address takes the place of the key.
	kind model.FieldKind
}

func (p *Pushes) newTestAddress(to string, mapping *mapping) (address testAddress, err error) {
	if to = strings.TrimSpace(to); to == "" {
		return address, model.Invalid("to", "is missing; give the phone, email or key that is to get the test")
	} else if to, err = model.CleanName("to", to); err != nil {
		return address, err
	}
	has := func(kind model.FieldKind) bool {
		return slices.ContainsFunc(mapping.fields, func(field model.Column) bool { return field.Kind == kind })
	}
	address = testAddress{mapping: mapping, text: to}
	switch phone := p.normalizer.Text(model.KindPhone, to); {
	case strings.Contains(to, "@") && has(model.KindEmail):
		address.kind = model.KindEmail
	case strings.Trim(phone, "+0123456789") == "" && has(model.KindPhone):
		address.kind = model.KindPhone
	case mapping.keyAt < 0 || has(model.KindPhone) || has(model.KindEmail):
		return address, model.Invalid("to", "%s fits no column that this channel gets; give a phone if it gets a phone, an email if an email, and else a key", model.Quote(model.MaskText(to)))
	}
	address.normal = p.normalizer.Text(address.kind, to)
	return address, nil
}

// put gives a copy of the nth row that leads to nobody but the address.
func (a testAddress) put(row rows.Row, n int) rows.Row {
	values := row.Strings()
	for i, field := range a.fields {
		own := field.Kind == a.kind && (a.kind != model.KindPlain || i == a.keyAt)
		switch {
		case own && field.Hash != "":
			values[i] = string(selection.AppendDigest(nil, field.Hash, []byte(a.normal)))
		case own:
			values[i] = a.text
		case field.Kind != model.KindPlain || field.Hash != "":
			values[i] = ""
		case i == a.keyAt:
			values[i] = fmt.Sprint("test-", n)
		default:
			values[i] = model.MaskText(values[i]) // A phone in a column of no kind must not be called either.
		}
	}
	return rows.FromStrings(values)
}
