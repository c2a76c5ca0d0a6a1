package profile

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

func (r *rig) revealedFeed() string {
	r.t.Helper()
	var entries []string
	for _, change := range must(r.Changes(0, 100, true))(r.t) {
		entries = append(entries, strings.Join(strings.Fields(fmt.Sprintf("%d %s %s %s %s", change.Seq, change.Cause, change.UserID, change.DID, change.Tags["note"])), " "))
	}
	return strings.Join(entries, ", ")
}

func TestAnErasureVoidsThePersonsEarlierEntries(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.send(`{"did":"d1","tags":{"note":"a"}}`, `{"did":"d2","tags":{"note":"b"}}`, `{"userId":"1","did":"d1","tags":{"new":1}}`, `{"userId":"2","did":"d2"}`)
	check(t, r.snapshot(context.Background()))
	r.restart()
	must(r.Erase("test", model.ProfileRef{DID: "d1"}))(t)
	r.send(`{"userId":"1","tags":{"note":"back"}}`)
	must(r.Drop("test", "new"))(t)
	const want = `1 void, 2 update d2 "b", 3 void, 4 void, 5 merge d2, 6 update 2 d2 "b", 7 erase 1, 8 update 1 "back", 9 drop`
	equal(t, "at once", r.revealedFeed(), want)
	r.restart()
	equal(t, "after a replay", r.revealedFeed(), want)
	check(t, r.snapshot(context.Background()))
	r.restart()
	equal(t, "after a snapshot", r.revealedFeed(), want)
}

func TestUndeclaredPhonesAndEmailsAreMasked(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.send(`{"userId":"1","tags":{"phones":["13800001111"],"emails":["bob@example.com"],"contact_email":"bob@example.com","mobileNumber":13800001111,"Phone2":"13800001111",` +
		`"note":"call 13800001111","seen":["a\nbob@example.com","tea"],"phone_brand":"Apple","mobile_os":"17.2","email_count":3,"phone_verified":true,"cents":13800001111}}`)
	const want = `{"Phone2":"138****1111","cents":13800001111,"contact_email":"b****@example.com","email_count":3,"emails":"****","mobileNumber":"138****1111","mobile_os":"17.2",` +
		`"note":"call 138****1111","phone_brand":"Apple","phone_verified":true,"phones":"****","seen":["a\nb****@example.com","tea"]}`
	equal(t, "detail", encode(must(r.Detail(model.ProfileRef{UserID: "1"}, false))(t).Tags), want)
	equal(t, "the feed", encode(must(r.Changes(0, 1, false))(t)[0].Tags), want)
	equal(t, "the kind", r.Kind("Phone2"), model.KindPhone)
	equal(t, "masks sent back", r.send(`{"userId":"1","tags":{"note":"call 138****1111"}}`, `{"userId":"1","tags":{"seen":["a\nb****@example.com","tea"]}}`).Rejected, 2)
	equal(t, "stars of its own", r.send(`{"userId":"1","tags":{"note":"*****"}}`).Changed, 1)
	equal(t, "revealed", r.revealedFeed(), `1 update 1 "call 13800001111", 2 update 1 "*****"`)
}
