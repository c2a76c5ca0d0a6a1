package server

import (
	"strings"
	"sync"
	"testing"

	"crowdpick/internal/model"
)

func TestACapOfTheTypeAllCountsEveryMessage(t *testing.T) {
	t.Parallel()
	r, _ := guarded(t, 10)
	r.savePolicy(`"caps": [{"max": 1, "per": "30d", "type": "All"}]`)
	r.pushTyped(r.numbered("a", 1, 1), "sms", "promo")
	equal(t, "the second", r.stages(r.pushTyped(r.numbered("b", 1, 2), "sms", "").PushID), "cap delivered")
	for rules, field := range map[string]string{`"types": {"all": {"minAway": "1d"}}`: "types.all", `"caps": [{"max": 1, "per": "1d", "type": "a,b"}]`: "caps[0].type"} {
		_, err := r.SavePolicy(r.ctx, parse[model.Policy](t, `{"name": "x", "identity": "user_id", `+rules+`}`))
		refusedWith(t, err, model.CodeInvalid, field, "its own")
	}
}

func TestOnlyAMessageThatCanGoOutranksAnother(t *testing.T) {
	t.Parallel()
	r, _ := guarded(t, 10)
	r.savePolicy(`"types": {"chat": {"rank": 0}, "ugc": {"rank": 1}}, "templates": {"a": {}}, "contents": [{"type": "ugc", "template": "a"}, {"type": "news", "template": "a"}]`)
	id := r.pushAs(r.table("user_id,kind", "1,chat", "1,news", "1,ugc"), model.Messaging{TypeColumn: "kind"})
	equal(t, "stages", r.stages(r.ended(id).PushID), "template rank delivered")
}

func TestAKeyIsOnePersonWithOrWithoutLeadingZeros(t *testing.T) {
	t.Parallel()
	r, _ := guarded(t, 10)
	r.savePolicy(`"quietPeriod": "1d"`)
	r.pushTyped(r.table("user_id,name", "980,a", "007,b", "a1,c"), "sms", "")
	equal(t, "stages", r.stages(r.pushTyped(r.table("user_id,name", "0980,a", "7,b", "0a1,c", "9800,d"), "sms", "").PushID), "quietPeriod quietPeriod delivered delivered")
}

func TestAPushWaitsForTheAnswerThatDecidesItsPlaces(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		rows   []string
		stages string
	}{
		"one message each": {[]string{"1,chat", "2,chat", "3,chat"}, "delivered cap delivered"},
		"several, by rank": {[]string{"1,chat", "1,ugc", "2,chat", "2,ugc"}, "delivered rank cap delivered"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, g := guarded(t, 10)
			r.savePolicy(`"types": {"chat": {"rank": 0}, "ugc": {"rank": 1}}, "caps": [{"max": 1, "per": "7d", "type": "chat"}]`)
			arrived, answer := make(chan struct{}), make(chan struct{})
			release := sync.OnceFunc(func() { close(answer) })
			defer release()
			g.reacts(func(batch posted) reaction {
				if batch.PushID != 1 {
					return reaction{}
				}
				close(arrived)
				<-answer
				return reaction{failed: map[string]bool{"1": true}}
			})
			r.pushAs(r.numbered("first", 1, 2), model.Messaging{Type: "chat"})
			<-arrived
			id := r.pushAs(r.table(append([]string{"user_id,kind"}, c.rows...)...), model.Messaging{TypeColumn: "kind", NoWait: true})
			r.poll("the second push waits", func() bool {
				push := must(r.Push(r.ctx, id))(t)
				return push.Over() || push.Progress != nil && strings.Contains(push.Progress.Waiting, "under way")
			})
			release()
			equal(t, "stages", r.stages(r.ended(id).PushID), c.stages)
		})
	}
}

func TestHistoryCarriesOverWhenAKeyIsRenamed(t *testing.T) {
	t.Parallel()
	r := start(t, "[databases.crm]\ndriver = 'sqlite'\ndsn = 'crm.db'\n[sources.members]\ndatabase = 'crm'\nkey = 'member_id'\nkey_column = 'user_id'",
		newGateway(t).channel(10)+"\npolicy = 'care'")
	must(r.SavePolicy(r.ctx, parse[model.Policy](t, `{"name": "care", "identity": "member_id", "quietPeriod": "1d"}`)))(t)
	r.pushTyped(r.table("user_id,name", "1,a", "2,b"), "sms", "")
	r.restart(t)
	equal(t, "stages", r.stages(r.pushTyped(r.table("member_id,name", "2,b", "3,c"), "sms", "").PushID), "quietPeriod delivered")
}
