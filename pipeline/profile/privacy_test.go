package profile

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

func (r *rig) feed(reveal bool) string {
	r.t.Helper()
	var entries []string
	for _, change := range must(r.Changes(0, 100, reveal))(r.t) {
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
	equal(t, "at once", r.feed(true), want)
	r.restart()
	equal(t, "after a replay", r.feed(true), want)
	check(t, r.snapshot(context.Background()))
	r.restart()
	equal(t, "after a snapshot", r.feed(true), want)
}
