package output

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
	"crowdpick/pipeline/profile"
)

// inwardBatch is within what the messages take at once, and what the profiles report faults for.
const inwardBatch = 1000

var errNoUser = errors.New("it names no user, or several; give userId in the mapping, or set the route's key")

// inward is the profiles or the pending messages, which have no pace and contact nobody.
type inward struct {
	*Outputs
	spec   model.RouteSpec
	reader *reader
}

func (*inward) Return()                                          {}
func (*inward) BatchSize() int                                   { return inwardBatch }
func (*inward) Claim(time.Time, int) (time.Time, string)         { return time.Time{}, "" }
func (*inward) GiveBack(int)                                     {}
func (*inward) HoldOff(now time.Time, _ time.Duration) time.Time { return now }
func (*inward) Repeatable() bool                                 { return true }
func (*inward) settings() config.Channel                         { return config.Channel{} }
func (*inward) mails() bool                                      { return false }
func (*inward) isRecorded() bool                                 { return false }
func (*inward) check(*item) error                                { return nil }
func (*inward) accepts(*parcel, []model.TemplateName) error      { return nil }

func (w *inward) send(_ context.Context, p *parcel) (receipt channel.Receipt, err error) {
	reject := func(at int, reason string) {
		receipt.Problems = append(receipt.Problems, channel.Problem{Index: at, Outcome: model.OutcomeRejected, Reason: reason})
	}
	if w.spec.Output == model.OutputProfile {
		err = w.update(p.items, reject)
	} else {
		err = w.add(p.items, reject)
	}
	return receipt, err
}

// members gives an event's user, and its other fields as they are written.
func (w *inward) members(it *item) (user string, members map[string]json.RawMessage) {
	_ = json.Unmarshal(it.Body, &members) // It has been read before.
	if user = whole(it.Text(cmp.Or(w.spec.Key, model.ProfileKey))); user == "" && w.spec.Key == "" {
		user = w.reader.subject(it).Key
	}
	maps.DeleteFunc(members, func(name string, _ json.RawMessage) bool {
		return name == w.spec.Key || name == model.ProfileKey || w.reader.meaning(name).isKey && whole(it.Text(name)) == user
	})
	return user, members
}

// updateOf takes the tags from the field tags or, if there is none, from all fields but the ids.
func (w *inward) updateOf(it *item) (profile.Update, error) {
	user, members := w.members(it)
	update := profile.Update{UserID: []byte(user), DID: []byte(it.Text(model.ProfileDevice))}
	if w.spec.Key == model.ProfileDevice {
		update.UserID = []byte(whole(it.Text(model.ProfileKey)))
	}
	if len(update.UserID)+len(update.DID) == 0 {
		return update, errNoUser
	}
	delete(members, model.ProfileDevice)
	if _, nested := it.Fields["tags"].(map[string]any); nested {
		tags := members["tags"]
		clear(members)
		_ = json.Unmarshal(tags, &members) // It is an object.
	} else if len(w.spec.Mapping) > 0 {
		// A mapping gives null for what the event lacks, which must not remove the tag.
		maps.DeleteFunc(members, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		field, err := profile.JSONField(name, members[name])
		if err != nil {
			return update, err
		}
		update.Tags = append(update.Tags, field)
	}
	return update, nil
}

func (w *inward) update(items []*item, reject func(int, string)) error {
	var updates []profile.Update
	for i, it := range items {
		update, err := w.updateOf(it)
		if update.Line = int64(i); err != nil {
			reject(i, err.Error())
		} else {
			updates = append(updates, update)
		}
	}
	for len(updates) > 0 {
		result, err := w.profiles.Apply("route:"+w.spec.Name, updates)
		if err != nil {
			return err
		}
		for _, fault := range result.Errors {
			reject(int(fault.Line), fault.Message)
		}
		if int(result.Rejected) == len(result.Errors) {
			break
		}
		// Only the first faults are told. Those after them are applied again, which changes nothing.
		told := result.Errors[len(result.Errors)-1].Line
		updates = slices.DeleteFunc(updates, func(update profile.Update) bool { return update.Line <= told })
	}
	return nil
}

// messageOf takes the data from the field data or, if there is none, from all fields that a message does not have.
func (w *inward) messageOf(it *item) (model.Message, error) {
	user, members := w.members(it)
	if user == "" {
		return model.Message{}, errNoUser
	}
	written := map[string]any{"id": it.deliveryID(), "userId": user, "type": cmp.Or(string(w.spec.Type), it.Text("type")), "ts": it.At, "data": members}
	if w.spec.Type == "" {
		delete(members, "type")
	}
	for _, name := range []string{"ts", "data"} {
		if it.Fields[name] != nil {
			written[name] = members[name]
		}
		delete(members, name)
	}
	text, err := json.Marshal(written)
	if err != nil {
		return model.Message{}, err
	}
	return w.messages.Parse(text)
}

func (w *inward) add(items []*item, reject func(int, string)) error {
	var messages []model.Message
	for i, it := range items {
		if message, err := w.messageOf(it); model.CodeOf(err) == model.CodeConflict {
			return &channel.Untaken{Failure: model.Lasting(codeOutput, err)}
		} else if err != nil {
			reject(i, err.Error())
		} else {
			messages = append(messages, message)
		}
	}
	_, err := w.messages.Add(messages)
	return err
}
