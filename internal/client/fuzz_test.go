package client

import (
	"bufio"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/model"
)

// A change arrives as it was sent, whatever its text, and a feed that is cut anywhere invents none.
func FuzzFeed(f *testing.F) {
	f.Add("march", uint16(1000))
	f.Add("a\n\ndata: {}\r\n", uint16(40))
	f.Fuzz(func(t *testing.T, name string, length uint16) {
		sent := model.Change{Name: strings.ToValidUTF8(name, "?")}
		data, err := json.Marshal(sent)
		if err != nil {
			t.Fatal(err)
		}
		stream := ": hello\n\nid: 1\ndata: " + string(data) + "\n\n"
		cut := stream[:min(int(length), len(stream))]
		feed := &Feed{body: io.NopCloser(nil), lines: bufio.NewScanner(strings.NewReader(cut)), silence: time.NewTimer(time.Hour)}
		defer feed.Close()
		if got, err := feed.Next(); err == nil && got.Name != sent.Name || err != nil && cut == stream {
			t.Fatalf("%q gave %+v, %v", cut, got, err)
		}
		if got, err := feed.Next(); err == nil {
			t.Fatalf("%q also gave %+v", cut, got)
		}
	})
}
