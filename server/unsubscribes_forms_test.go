package server

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

func TestAnUnsubscribeTakesEffectHoweverItIsWrittenAndArrives(t *testing.T) {
	t.Parallel()
	written := [][2]string{
		{"Bob <u1@ex.com>", ""}, {"mailto:u2@ex.com", ""}, {"13800000003.0", ""}, {"138.0000.0004", ""}, {"u5@ex.com.", ""}, {`"u6@ex.com"`, ""},
		{"u7@ex.com", "NULL"}, {"u8@ex.com", "N/A"}, {"u9@ex.com", "news, Promo"}, {"10.0", ""}, {"u11@ex.com", "news,chat"},
	}
	people := []string{"user_id,mobile,email"}
	for id := 1; id <= 12; id++ {
		people = append(people, fmt.Sprintf("%d,138%08[1]d,u%[1]d@ex.com", id))
	}
	for _, way := range []model.UnsubscribeOrigin{model.ViaRequest, model.ViaList, model.ViaTable} {
		t.Run(string(way), func(t *testing.T) {
			t.Parallel()
			g, list := newGateway(t), "value,type\n"
			table := []string{`CREATE TABLE gone (who TEXT, kind TEXT)`, `INSERT INTO gone VALUES ('ann@ex.com; bob@ex.com', NULL), (NULL, NULL)`}
			for i := 0; i < len(written) && way == model.ViaTable; i++ {
				table = append(table, fmt.Sprintf(`INSERT INTO gone VALUES ('%s', '%s')`, written[i][0], written[i][1]))
			}
			r := start(t, onSQLite(t, append(table, madeUpPeople...)), "[sources.gone]\ndatabase = 'crm'\nkey = 'who'\n[unsubscribes.crm]\nsource = 'gone'\ntype = 'kind'", g.channel(20))
			for _, one := range written {
				if way == model.ViaRequest {
					r.unsubscribe(one[0], model.MessageType(one[1]))
				}
				// A list refuses decimals and stray quotes by their line.
				list += fmt.Sprintf("%s,%q\n", strings.TrimSuffix(strings.Trim(one[0], `"`), ".0"), one[1])
			}
			if way == model.ViaList {
				must(r.UploadUnsubscribes(r.ctx, model.UnsubscribeUpload{Name: "left", HasHead: new(true)}, strings.NewReader(list)))(t)
			}
			push := r.pushTyped(r.table(people...), "sms", "promo")
			equal(t, "reached", g.contacts(), "11 12")
			contains(t, fmt.Sprint(push.History), "the table crm may stop nobody")
			contains(t, r.get(model.RoleViewer, "/api/policy/sources"), `"unclear":1`, "a****@ex.com", "is not one address")
			if way == model.ViaRequest {
				must(r.Resubscribe(r.ctx, model.UnsubscribeRequest{Value: "u1@ex.com"}))(t)
				must(r.Resubscribe(r.ctx, model.UnsubscribeRequest{Value: "u9@ex.com", Type: "promo,news"}))(t)
				equal(t, "taken back", append(r.unsubscribedFrom("u1@ex.com"), r.unsubscribedFrom("u9@ex.com")...), nil)
			}
		})
	}
}

func TestAnUnsubscribeWithinABatchStopsItsLaterMails(t *testing.T) {
	t.Parallel()
	var running atomic.Pointer[rig]
	box := testenv.SMTP(t, config.TLSNone, func(step testenv.SMTPStep, address string) (err error) {
		if value := map[string]string{"a@ex.com": "13000000002", "c@ex.com": "d@ex.com"}[address]; step == testenv.StepData && value != "" {
			_, err = running.Load().Unsubscribe(t.Context(), model.UnsubscribeRequest{Value: value, Type: "promo"})
		}
		return err
	})
	r := start(t, "[channels.sms]\n"+box.Keys()+"from = 'shop@example.com'\nsubject = 'Hello'\nbody = 'Hello'\nconnections = 1\nbatch = 10\nfields = { email = 'email' }")
	running.Store(r)
	push := r.pushTyped(r.table("mobile,email", "13000000001,a@ex.com", "13000000002,b@ex.com", "13000000003,c@ex.com", "13000000004,d@ex.com"), "sms", "promo")
	r.restart(t)
	equal(t, "stages", r.stages(push.PushID), "delivered unsubscribed delivered unsubscribed")
	equal(t, "mails", len(box.Mails()), 2)
}

func TestUnsubscribesAreMaskedHoweverTheyAreWritten(t *testing.T) {
	t.Parallel()
	r := start(t)
	var shown []string
	for _, value := range []string{"１３８０００００１０９", "ｕ110＠ex.com", "138.0000.0112", "13800000113.0"} {
		r.unsubscribe(value, "")
	}
	for _, entry := range must(r.Unsubscribes(r.ctx, model.UnsubscribeFilter{}))(t).Items {
		shown = append(shown, entry.Value)
	}
	equal(t, "listed", slices.Sorted(slices.Values(shown)), []string{"138****0109", "138****0112", "138****0113", "u****@ex.com"})
}
