package hourly

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"math/big"
	"regexp"
	"slices"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/store"
)

var plainNumber = regexp.MustCompile(`^-?\d{1,30}(\.\d{1,30})?$`)

// summand gives nil for what is not a number in digits.
func summand(value json.RawMessage) *big.Rat {
	if !plainNumber.Match(value) {
		return nil
	}
	number, _ := new(big.Rat).SetString(string(value))
	return number
}

// addUp gives the latest part's data, with some of its numbers replaced by their sums over all parts.
func addUp(latest json.RawMessage, parts []store.Part, names []string) string {
	if len(parts) == 1 || len(names) == 0 {
		return string(latest)
	}
	sums := map[string]*big.Rat{}
	for _, part := range parts {
		fields := fieldsOf(part.Data)
		for _, name := range names {
			if number := summand(fields[name]); number != nil {
				sums[name] = number.Add(number, cmp.Or(sums[name], new(big.Rat)))
			}
		}
	}
	fields := fieldsOf(latest)
	for name, sum := range sums {
		places, _ := sum.FloatPrec()
		fields[name] = json.RawMessage(sum.FloatString(places))
	}
	return string(model.PlainJSON(fields))
}

func fieldsOf(data []byte) map[string]json.RawMessage {
	fields := map[string]json.RawMessage{}
	_ = json.Unmarshal(data, &fields) // It is an object, or nothing.
	return fields
}

// digest is one person's parts of one type, as a run would send them.
type digest struct {
	model.PendingMessage
	// rejectedAt stands for the address that has refused all of them, or is 0.
	rejectedAt uint64
}

// sumUp describes the parts that could be sent. If there are none, it describes those that are left to a push, or else all.
func sumUp(pending store.Pending, settings config.TypeSettings, now time.Time) digest {
	live := slices.DeleteFunc(slices.Clone(pending.Parts), func(part store.Part) bool { return !part.TS.Add(settings.Expire.Duration).After(now) })
	parts, state := slices.DeleteFunc(slices.Clone(live), func(part store.Part) bool { return part.LeftTo != 0 }), model.MessageWaiting
	if len(live) == 0 {
		parts, state = pending.Parts, model.MessageExpired
	} else if len(parts) == 0 {
		parts, state = live, model.MessageUnconfirmed
	}
	latest, rejectedAt := parts[0], parts[0].RejectedAt
	for _, part := range parts {
		if !part.TS.Before(latest.TS) {
			latest = part
		}
		if part.RejectedAt != rejectedAt {
			rejectedAt = 0
		}
	}
	if state == model.MessageWaiting && rejectedAt != 0 {
		state = model.MessageRejected
	}
	ts := latest.TS.In(now.Location())
	return digest{model.PendingMessage{
		UserID: pending.UserID, Type: pending.Type, State: state, Count: len(parts), TS: ts, ExpiresAt: ts.Add(settings.Expire.Duration),
		Data: addUp(latest.Data, parts, settings.Sum), Version: parts[len(parts)-1].Version, PushID: latest.LeftTo,
		LastLogin: pending.LastLogin.In(now.Location()), BestHour: pending.BestHour(),
	}, rejectedAt}
}

func (r *Runs) auditReveal(caller model.Caller, revealed bool, target string) error {
	if !revealed {
		return nil
	}
	return r.Store.Audit(caller.Name, model.AuditEntry{Action: model.AuditMessagesRevealed, Target: target})
}

// Pending lists the pending messages by person and type, masked unless an operator asks, which is audited.
func (r *Runs) Pending(_ context.Context, caller model.Caller, filter model.MessageFilter) (model.List[model.PendingMessage], error) {
	list, c := model.List[model.PendingMessage]{Items: []model.PendingMessage{}}, checker{r.Config.Get(), r.Store.Now()}
	size, err := filter.Size()
	if err = cmp.Or(err, caller.MayReveal(filter.Reveal)); err != nil || c.cfg.Messages == nil {
		return list, err
	}
	from, err := r.cursors.open(filter.Cursor)
	if err != nil {
		return list, model.Invalid("cursor", "is not a cursor, or is from before a restart; pass the \"next\" of the page before")
	}
	found, err := r.Store.PendingMessages(c.user(filter.UserID), filter.Type.Folded(), from, size+1)
	if err != nil {
		return list, err
	}
	if len(found) > size {
		found, list.Next = found[:size], r.cursors.seal(found[size-1].Cursor())
	}
	for _, pending := range found {
		message := sumUp(pending, c.cfg.Messages.TypeOf(pending.Type), c.now).PendingMessage
		if !filter.Reveal {
			message.UserID, message.Data = model.MaskPerson(c.keyKind().Mask(message.UserID)), model.MaskText(message.Data)
		}
		list.Items = append(list.Items, message)
	}
	return list, r.auditReveal(caller, filter.Reveal, "pending messages")
}

// sealer hides a cursor, which holds a person's id.
type sealer struct{ cipher.AEAD }

func newSealer() sealer {
	// Neither fails with a key of this length.
	block, _ := aes.NewCipher([]byte(rand.Text()[:24]))
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer{aead}
}

func (s sealer) seal(cursor []byte) string {
	return base64.RawURLEncoding.EncodeToString(s.Seal(nil, nil, cursor, nil))
}

func (s sealer) open(text string) ([]byte, error) {
	sealed, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(sealed) == 0 {
		return nil, err
	}
	return s.Open(nil, nil, sealed, nil)
}

// Discard removes pending messages unsent.
func (r *Runs) Discard(_ context.Context, caller model.Caller, request model.DiscardMessages) (gone model.Dismissed, err error) {
	c := checker{r.Config.Get(), r.Store.Now()}
	if c.cfg.Messages == nil {
		return gone, errOff
	}
	switch request.UserID, request.Type = c.user(request.UserID), request.Type.Folded(); {
	case request.UserID == "" && (request.Before.IsZero() || request.Type != ""):
		return gone, model.Invalid("userId", "is missing; name a person, or give only \"before\" for everybody's")
	case request.Before.After(c.now):
		return gone, model.Invalid("before", "is in the future; give a time up to now")
	}
	gone.Messages, err = r.Store.DiscardMessages(caller.Name, request)
	return gone, err
}
