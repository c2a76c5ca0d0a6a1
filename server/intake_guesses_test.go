package server

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// linesOf gives a header and 300 rows, which is more than a file is first judged by.
func linesOf(header string, row func(n int) string) string {
	lines := []string{header}
	for n := range 300 {
		lines = append(lines, row(n))
	}
	return strings.Join(lines, "\n") + "\n"
}

func TestGuessedKeyDropsNobody(t *testing.T) {
	t.Parallel()
	r := start(t)
	late := func(n int) int { return 1000 + n%250*7 }
	for _, c := range []struct {
		content, key string
		duplicates   int64
	}{
		{linesOf("store_id,name", func(n int) string { return fmt.Sprint(late(n), ",p", n) }), "", 0},
		{linesOf("amount,name", func(n int) string { return fmt.Sprint(late(n), ",p", n) }), "", 0},
		{linesOf("store_id,card_id", func(n int) string { return fmt.Sprint(late(n), ",c", n) }), "card_id", 0},
		{linesOf("id,phone", func(n int) string { return fmt.Sprint(late(n), ",", 13800000000+n) }), "phone", 0},
		{linesOf("id,name", func(n int) string { return fmt.Sprint(late(n), ",p", late(n)) }), "id", 50},
		{linesOf("user_id,name", func(n int) string { return fmt.Sprint(late(n), ",p", n) }), "user_id", 50},
		{"no,name,phone\n1,Ann,13800000001\n2,Bo,\n3,Ann,8613800000001\n4,Cy,\n5,Di,13800000002\n", "phone", 1},
		{"id,phone\n1,13800000001\n2,13800000001\n", "phone", 1},
		{"no,name\n1,Ann\n2,Bo\n", "", 0},
		{"store_phone,name\n13800000001,Ann\n13800000001,Bo\n", "", 0},
	} {
		name, records := checksum(c.content), int64(strings.Count(c.content, "\n")-1)
		upload, pkg := r.waitingUpload(c.content), r.savedAtOnce("file", c.content, "packageName", name)
		what := fmt.Sprintf("%.25q", c.content)
		equal(t, what+": keys", []string{upload.KeyField, pkg.KeyField}, []string{c.key, c.key})
		equal(t, what+": dropped", []int64{upload.Duplicates, records - pkg.PeopleNumber}, []int64{c.duplicates, c.duplicates})
	}
}

func TestUploadAsksWhetherItsFirstLineIsAPerson(t *testing.T) {
	t.Parallel()
	r := start(t)
	const content = "Ann,,Oslo\nBo,13800000001,Rome\nCy,13800000002,Bern\n"
	status, reply := r.sendForm("file", content, "packageName", "x")
	equal(t, "status", status, http.StatusBadRequest)
	contains(t, reply, "line 1", "hasHead")
	equal(t, "people", r.savedAtOnce("file", content, "packageName", "x", "hasHead", "false").PeopleNumber, 3)
}
