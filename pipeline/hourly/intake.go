package hourly

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/strictjson"
	"crowdpick/pipeline/dedup"
)

const (
	// maxAhead allows for a sender's clock. A time further on is in the wrong zone or unit.
	maxAhead = time.Hour
	// leastSeconds, in 1973, keeps a year or a date in digits from being read as Unix time. As milliseconds it is the most seconds.
	leastSeconds    = 1e8
	maxShownLetters = 4096
)

var timeLayouts = []string{time.RFC3339, "2006-01-02 15:04:05Z07:00", time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", time.DateOnly}

// parseTime reads RFC 3339, a time in a zone, or Unix seconds or milliseconds.
func parseTime(text string, zone *time.Location) (time.Time, error) {
	text = strings.TrimSpace(text)
	if number, err := strconv.ParseFloat(text, 64); err == nil && number >= leastSeconds && number < leastSeconds*1e6 {
		if number < leastSeconds*1e3 {
			number *= 1e3
		}
		return time.UnixMilli(int64(math.Round(number))).In(zone), nil
	}
	for _, layout := range timeLayouts {
		if at, err := time.ParseInLocation(layout, text, zone); err == nil && at.Unix() > 0 {
			return at.Truncate(time.Millisecond), nil
		}
	}
	return time.Time{}, model.Invalid("ts", "%s is not a time; write it like 2026-12-31T18:00:00+08:00, or as Unix seconds", model.Quote(text))
}

// checker holds messages to one config at one moment.
type checker struct {
	cfg *config.Config
	now time.Time
}

func checkName(field, name string) error {
	switch {
	case name == "":
		return model.Invalid(field, "is missing; give one")
	case len(name) > model.MaxMessageName:
		return model.Invalid(field, "is over the limit of %d bytes; shorten it", model.MaxMessageName)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return model.Invalid(field, "holds a control character, or is not UTF-8; send plain text")
	}
	return nil
}

// keyKind is not plain if an id is itself a way to reach the person.
func (c checker) keyKind() model.FieldKind {
	source := c.cfg.Sources[c.cfg.Messages.Source]
	return source.Fields[source.Key].Kind
}

// user spells an id as the source's key is compared.
func (c checker) user(id string) string {
	return dedup.Normalizer{PhonePrefix: c.cfg.Pick.PhonePrefix}.Text(c.keyKind(), strings.TrimSpace(id))
}

// login settles who and when, which is all that a login has.
func (c checker) login(message *model.Message) error {
	if message.UserID, message.TS = c.user(message.UserID), cmp.Or(message.TS, c.now); message.TS.Sub(c.now) > maxAhead {
		return model.Invalid("ts", "%s is in the future; check its zone and unit", message.TS.Format(time.RFC3339))
	}
	return checkName("userId", message.UserID)
}

func (c checker) message(message *model.Message) error {
	// Folding would mend bytes that are not UTF-8.
	written := strings.TrimSpace(string(message.Type))
	message.Type = message.Type.Folded()
	if err := cmp.Or(c.login(message), checkName("type", written), checkName("id", cmp.Or(message.ID, "none"))); err != nil {
		return err
	}
	if data := bytes.TrimSpace(message.Data); len(data) == 0 || string(data) == "null" {
		message.Data = nil
		return nil
	} else if len(data) > model.MaxMessageData {
		return model.Invalid("data", "is over the limit of %d KiB; send a link to what is large", model.MaxMessageData>>10)
	}
	var fields map[string]json.RawMessage
	if !utf8.Valid(message.Data) || json.Unmarshal(message.Data, &fields) != nil {
		return model.Invalid("data", `must be a JSON object in UTF-8, like {"from": "Ann"}`)
	}
	for _, name := range c.cfg.Messages.TypeOf(message.Type).Sum {
		if value, given := fields[name]; given && summand(value) == nil {
			return model.Invalid("data."+name, "is added up, and so must be a number in digits")
		}
	}
	return nil
}

// scalar gives JSON text without its quotes, null as nothing, and any other value as it is written.
func scalar(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// parse reads a message in which an id may be a number, and a time be written in any way that parseTime takes.
func (c checker) parse(text json.RawMessage) (message model.Message, err error) {
	var written struct {
		ID     json.RawMessage   `json:"id"`
		UserID json.RawMessage   `json:"userId"`
		Type   model.MessageType `json:"type"`
		TS     json.RawMessage   `json:"ts"`
		Data   json.RawMessage   `json:"data"`
	}
	if err := strictjson.Decode("", text, &written); err != nil {
		return message, err
	}
	if bytes.IndexAny(written.UserID, "{[tf") == 0 {
		return message, model.Invalid("userId", "must be text or a number")
	}
	message = model.Message{ID: scalar(written.ID), UserID: scalar(written.UserID), Type: written.Type, Data: written.Data}
	if ts := scalar(written.TS); ts != "" {
		message.TS, err = parseTime(ts, c.now.Location())
	}
	return message, err
}

// Parse reads and checks one message, and keeps nothing.
func (r *Runs) Parse(text json.RawMessage) (model.Message, error) {
	c := checker{r.Config.Get(), r.Store.Now()}
	if c.cfg.Messages == nil {
		return model.Message{}, errOff
	}
	message, err := c.parse(text)
	if err == nil {
		err = c.message(&message)
	}
	return message, err
}

func shown(text string) string {
	return strings.ToValidUTF8(model.Shorten(text, maxShownLetters), "\uFFFD")
}

// Add keeps messages for the next run, and sets aside those that are malformed. They are on disk when it returns.
func (r *Runs) Add(messages []model.Message) (model.MessagesAdded, error) {
	return r.add(len(messages), func(_ checker, i int) (model.Message, error) { return messages[i], nil }, func(i int) string {
		one := messages[i]
		return fmt.Sprintf("userId=%s type=%s ts=%s data=%s", one.UserID, one.Type, one.TS.Format(time.RFC3339), one.Data)
	})
}

func (r *Runs) add(count int, read func(checker, int) (model.Message, error), body func(int) string) (added model.MessagesAdded, _ error) {
	c := checker{r.Config.Get(), r.Store.Now()}
	if c.cfg.Messages == nil {
		return added, errOff
	} else if count > model.MaxMessagesAtOnce {
		return added, model.Errorf(model.CodeTooLarge, "%d messages are over the limit of %d; send fewer at once", count, model.MaxMessagesAtOnce)
	}
	var good []model.Message
	var bad []model.SetAside
	for i := range count {
		message, err := read(c, i)
		if err == nil {
			err = c.message(&message)
		}
		if err == nil {
			good = append(good, message)
			continue
		}
		problem := model.MaskText(err.Error())
		added.Problems = append(added.Problems, model.MessageProblem{Index: i, Problem: problem})
		bad = append(bad, model.SetAside{Problem: "a pending message: " + problem, Body: shown(body(i))})
	}
	// These go first, so that a caller who gets an error and repeats the request adds nothing twice.
	if err := r.Store.SetAsideAll(bad); err != nil {
		return added, err
	}
	added.Read, added.SetAside = int64(len(bad)), int64(len(bad))
	kept, err := r.Store.AddMessages(c.cfg.Messages, good)
	added.Add(kept)
	return added, err
}

// Take is Add for a request: a list, a model.MessageBatch, or one message, which is refused if it is malformed.
func (r *Runs) Take(_ context.Context, _ model.Caller, body json.RawMessage) (model.MessagesAdded, error) {
	var batch model.MessageBatch
	alone := json.Unmarshal(body, &batch.Messages) != nil && (json.Unmarshal(body, &batch) != nil || batch.Messages == nil)
	if alone {
		batch.Messages = []json.RawMessage{body}
	}
	added, err := r.add(len(batch.Messages), func(c checker, i int) (model.Message, error) { return c.parse(batch.Messages[i]) },
		func(i int) string { return string(batch.Messages[i]) })
	if err == nil && alone && added.SetAside > 0 {
		err = model.Errorf(model.CodeInvalid, "%s", added.Problems[0].Problem)
	}
	return added, err
}
