package server

import (
	"fmt"
	"strings"
	"testing"

	"crowdpick/internal/model"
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
