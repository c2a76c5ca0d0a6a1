package demo

import (
	"context"
	"encoding/json"
	"fmt"

	"crowdpick/internal/model"
)

const messagesFormat = `
# Only while the demo runs. Each mail becomes a file in the folder ` + mailboxFolder + `.
[channels.mailbox]
kind = "smtp"
addr = %q
tls = "none"
from = "Shop <notices@example.com>"
subject = "New for you, {{.name}}"
body = "{{.sender}} has written to you. New {{.message_type}} messages: {{.message_count}}."

[messages]
source = "user_info"
fields = ["name"]
data_fields = ["sender"]
channel = "mailbox"
policy = "` + noticePolicy + `"
types.ugc = { add_up = true }
logins = { source = "user_info", ts = "last_login" }
`

const (
	noticePolicy = "notices"
	notified     = 120
)

// showMessages gives some people messages of two types, and runs them into the mailbox without waiting for the hour.
func (d *Demo) showMessages(ctx context.Context) error {
	if state, err := d.api.Hourly(ctx); err != nil || state.Open != nil || state.Paused {
		return err
	}
	var messages []json.RawMessage
	add := func(user int, kind model.MessageType) {
		messages = append(messages, fmt.Appendf(nil, `{"userId": %d, "type": %q, "data": {"sender": "member%d"}}`, user, kind, user+notified))
	}
	for user := 1; user <= notified; user++ {
		for range 1 + user%3 {
			add(user, "ugc")
		}
		if user%4 == 0 {
			add(user, "chat")
		}
	}
	add(-1, "chat")
	if _, err := d.api.AddMessages(ctx, messages...); err != nil {
		return err
	}
	_, err := d.api.RunNow(ctx)
	return err
}

// addNoticePolicy leaves the policy that an earlier run has.
func (d *Demo) addNoticePolicy(ctx context.Context) error {
	_, err := d.api.Policy(ctx, noticePolicy)
	if model.CodeOf(err) == model.CodeNotFound {
		_, err = d.api.SavePolicy(ctx, model.Policy{PolicySpec: model.PolicySpec{
			Name: noticePolicy, Identity: "user_id", Remark: "For the hourly run",
			Types: map[model.MessageType]model.TypeRules{"chat": {Rank: new(0)}, "ugc": {Rank: new(1), MinAway: "7d"}},
			Caps:  []model.Cap{{Max: 2, Per: "7d"}},
		}})
	}
	return err
}
