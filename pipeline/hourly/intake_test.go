package hourly

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/store"
)

func TestEverySpellingOfATimeIsTheSameInstant(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"2030-03-01T08:00:00Z", "2030-03-01 16:00:00", " 2030-03-01 16:00", "2030-03-01 09:00:00+01:00", "1898582400", "1898582400.000", "1898582400000"} {
		if at, err := parseTime(text, time.FixedZone("", 8*3600)); err != nil || !at.Equal(time.Date(2030, 3, 1, 8, 0, 0, 0, time.UTC)) {
			t.Errorf("%q is %v: %v", text, at, err)
		}
	}
	for _, text := range []string{"", "20300301", "NaN", "-1", "0000-00-00 00:00:00", "1898582400000000"} {
		if at, err := parseTime(text, time.UTC); err == nil {
			t.Errorf("%q is taken for %v", text, at)
		}
	}
}

func FuzzMessage(f *testing.F) {
	f.Add(`{"id": 1, "userId": "7", "type": "ugc", "ts": 1898582400, "data": {"likes": 1.5, "from": "<b>"}}`)
	f.Add(`{"userId": 7, "type": "ugc", "data": null}`)
	ugc := config.TypeSettings{AddUp: true, Sum: []string{"likes"}}
	c := checker{&config.Config{Messages: &config.Messages{Types: map[model.MessageType]config.TypeSettings{"ugc": ugc}}}, time.Unix(1898582400, 0)}
	f.Fuzz(func(t *testing.T, text string) {
		message, err := c.parse(json.RawMessage(text))
		if err != nil || c.message(&message) != nil {
			return
		}
		part := store.Part{Data: message.Data}
		if message.UserID == "" || strings.ContainsRune(message.UserID+string(message.Type), 0) || !json.Valid([]byte(addUp(part.Data, []store.Part{part, part}, ugc.Sum))) {
			t.Fatalf("%+v was taken", message)
		}
	})
}
