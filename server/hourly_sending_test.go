package server

import (
	"bytes"
	"database/sql"
	"fmt"
	"net/http"
	"net/mail"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

func TestTheHourlyRunScreensContactsThatItDoesNotSend(t *testing.T) {
	t.Parallel()
	p := openPostOffice(t)
	p.unsubscribe("138 0000 1111", "")
	p.addMessages(liked(1, "chat", 1), liked(2, "chat", 1))
	equal(t, "stopped", p.nextHour().Funnel().Stopped(model.StageUnsubscribed), 1)
	equal(t, "mail", p.news(), "bob@example.com chat x1 1")
	equal(t, "the channel has the phone", strings.Contains(fmt.Sprint(p.last()), "13800002222"), false)
}

// openHourly is a server whose hourly run goes to a channel named sms.
func openHourly(t *testing.T, channel string) postOffice {
	t.Helper()
	r := start(t, onSQLite(t, madeUpPeople), channel, "[messages]\nsource = 'people'\nchannel = 'sms'\ndata_fields = ['likes']\nexpire = '20h'\ntypes.Brief.expire = '90m'")
	db := must(sql.Open("sqlite", string(r.config.Databases["crm"].DSN)+"?_pragma=busy_timeout(60000)"))(t)
	t.Cleanup(func() { _ = db.Close() })
	r.hourlyWhen(func(state model.Hourly) bool { return !state.Next.IsZero() })
	return postOffice{rig: r, db: db}
}

func TestAMailThatWasPutOffGoesWithTheNextRunAsItIsThen(t *testing.T) {
	t.Parallel()
	var busy atomic.Bool
	busy.Store(true)
	box := testenv.SMTP(t, config.TLSNone, func(step testenv.SMTPStep, _ string) error {
		if step == testenv.StepRcpt && busy.Load() {
			return testenv.Reply(451, "later")
		}
		return nil
	})
	p := openHourly(t, "[channels.sms]\n"+box.Keys()+"from = 'a@example.com'\nsubject = '{{.message_type}} {{.likes}}'\nbody = 'Hello'")
	p.addMessages(liked(1, "chat", 1), liked(1, "brief", 1), liked(1, "spam", 1), liked(2, "chat", 1))
	first := p.nextHour().PushID
	busy.Store(false)
	equal(t, "a retry is planned", must(p.Push(p.ctx, first))(t).NextRetryAt.IsZero(), true)
	_, reply := p.post("/api/push/retry", fmt.Sprintf(`{"pushId": %d}`, first))
	contains(t, reply, "go with the next run")

	p.addMessages(liked(1, "chat", 2))
	must(p.DiscardMessages(p.ctx, model.DiscardMessages{UserID: "1", Type: "spam"}))(t)
	p.exec(`UPDATE people SET email = 'moved@example.com' WHERE user_id = 2`)
	p.restart(t)
	p.nextHour()
	p.nextHour()
	var got []string
	for _, taken := range box.Mails() {
		got = append(got, taken.To[0]+" "+must(mail.ReadMessage(bytes.NewReader(taken.Text)))(t).Header.Get("Subject"))
	}
	equal(t, "mails", slices.Sorted(slices.Values(got)), []string{"ann@example.com chat 2", "moved@example.com chat 1"})
	equal(t, "pending", p.pending(), "")
}

func TestABatchInDoubtIsRepeatedOnlyWhileItsMessagesAreWanted(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	p := openHourly(t, g.channel(1))
	g.reacts(func(batch posted) reaction {
		if batch.Rows[0]["message_type"] == "refused" {
			return reaction{failed: map[string]bool{"3": true}}
		}
		return reaction{status: http.StatusGatewayTimeout, deaf: true}
	})
	p.exec(`UPDATE people SET email = user_id || '@example.com'`)
	p.addMessages(liked(1, "chat", 1), liked(2, "spam", 1), liked(3, "refused", 1), liked(4, "ugc", 1))
	first := p.nextHour().PushID
	equal(t, "pending", p.pending(), "1 chat x1 unconfirmed; 2 spam x1 unconfirmed; 3 refused x1 waiting; 4 ugc x1 unconfirmed")
	g.always(reaction{})
	must(p.DiscardMessages(p.ctx, model.DiscardMessages{UserID: "2"}))(t)
	p.addMessages(liked(4, "ugc", 2))
	p.act("retry", first)
	p.pushAt(first, model.PushFailed, 2)
	equal(t, "outcomes", p.stages(first), "delivered unknown failed delivered")
	equal(t, "the next run", p.nextHour().Outcomes.Delivered, 2)
	equal(t, "pending", p.pending(), "")

	g.always(reaction{status: http.StatusGatewayTimeout, deaf: true})
	p.addMessages(liked(5, "chat", 1))
	overtaken := must(p.RunNow(p.ctx))(t).RunID
	p.runsDone()
	g.always(reaction{})
	p.addMessages(liked(5, "chat", 2))
	must(p.RunNow(p.ctx))(t)
	equal(t, "the replacement", p.runsDone().Outcomes.Delivered, 1)
	old := must(p.Run(p.ctx, overtaken))(t).PushID
	p.act("retry", old)
	equal(t, "the replaced", p.stages(p.ended(old).PushID), "unknown")
}

func TestAnHourlyRunGoesIntoKafka(t *testing.T) {
	t.Parallel()
	broker := testenv.Kafka(t, "notices")
	p := openHourly(t, broker.TOML("b")+"[channels.sms]\nkind = 'kafka'\nbroker = 'b'\ntopic = 'notices'")
	p.addMessages(liked(1, "chat", 3), liked(2, "ugc", 4), liked(4, "chat", 5))
	equal(t, "delivered", p.nextHour().Outcomes.Delivered, 2)
	var got []string
	for _, record := range broker.Records(t, "notices", 2) {
		row := parse[map[string]any](t, string(record.Value))
		got = append(got, fmt.Sprintf("%s %v %v %v %v", record.Key, row["email"], row["message_type"], row["likes"], row["mobile"]))
	}
	equal(t, "records", slices.Sorted(slices.Values(got)), []string{"1 ann@example.com chat 3 <nil>", "2 bob@example.com ugc 4 <nil>"})
	equal(t, "pending", p.pending(), "4 chat x1 waiting")
}

func TestAMessagesTypeIsTheSameInAnyCase(t *testing.T) {
	t.Parallel()
	p := openPostOffice(t, "types.BRIEF.expire = '30m'")
	p.addMessages(liked(1, "chat", 1), liked(1, "Chat", 2), liked(2, "ugc", 1), liked(2, "UGC", 2), liked(2, "Brief", 1), liked(2, "spam", 1))
	equal(t, "listed", len(must(p.PendingMessages(p.ctx, model.MessageFilter{Type: "CHAT"}))(t).Items), 1)
	must(p.DiscardMessages(p.ctx, model.DiscardMessages{UserID: "2", Type: "Spam"}))(t)
	p.nextHour()
	equal(t, "mail", p.news(), "ann@example.com chat x1 2; bob@example.com ugc x2 3")
}
