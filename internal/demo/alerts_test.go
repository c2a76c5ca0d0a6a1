package demo

import (
	"os"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

func TestTheDemosPagerGetsAnUnknownReason(t *testing.T) {
	d := start(t, Options{Headless: true})
	feed := must(d.api.Changes(t.Context(), 0))(t)
	defer feed.Close()
	if err := d.showAlerts(t.Context()); err != nil {
		t.Fatal(err)
	}
	for sent := false; !sent; {
		sent = must(feed.Next())(t).Event == model.EventSent
	}
	if groups := must(d.api.UnknownReasons(t.Context(), model.UnknownFilter{}))(t).Items; len(groups) != 2 || groups[1].Count != 3 {
		t.Errorf("got %+v", groups)
	}
	if log := string(must(os.ReadFile(d.folder.path(logFile)))(t)); !strings.Contains(log, "订单<*>出票失败：乘客<*>（<*>）与<*>的行程冲突") {
		t.Errorf("the log has %s", log)
	}
}
