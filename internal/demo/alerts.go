package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"crowdpick/internal/model"
)

const senderFormat = `
# Simulated, and only while the demo runs. It writes each alert to the demo's log.
[senders.pager]
kind = "webhook"
url = %q
`

const shippingLine model.Line = "shipping"

// strangeReasons are what the shop's other systems ask about: one on a line that nobody watches, and three that make one group.
var strangeReasons = []struct {
	line   model.Line
	reason string
}{
	{"payments", "订单E20481扣款失败：张三（13800000004）的银行卡已过期"},
	{shippingLine, "parcel 70420481 for 13800000001 was turned away by the depot"},
	{shippingLine, "parcel 70420517 for 13800000002 was turned away by the depot"},
	{shippingLine, "parcel 70420533 for 13800000003 was turned away by the depot"},
}

func (d *Demo) receiveAlert(w http.ResponseWriter, r *http.Request) {
	var alert model.Alert
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBatchBytes)).Decode(&alert); err != nil {
		http.Error(w, "send an alert as JSON", http.StatusBadRequest)
		return
	}
	d.log.Info("the demo's pager got an alert", "title", alert.Title, "text", alert.Text)
}

// addPager leaves the settings that an earlier run has.
func (d *Demo) addPager(ctx context.Context) error {
	lines, err := d.api.AlertLines(ctx)
	if err != nil {
		return err
	}
	for _, line := range []model.Line{model.OwnLine, shippingLine} {
		if slices.ContainsFunc(lines.Items, func(known model.AlertLine) bool { return known.Line == line && known.Settings != nil }) {
			continue
		}
		if _, err := d.api.SetAlerts(ctx, model.SetAlerts{Line: line, Recipients: []model.Recipient{{Sender: "pager"}}}); err != nil {
			return err
		}
	}
	return nil
}

func (d *Demo) reportStrangeReasons(ctx context.Context) error {
	for i, strange := range strangeReasons {
		request := model.DecideRequest{Scope: model.Scope{Line: strange.line, BizType: "order"}, Reason: strange.reason, Key: model.CallerKey(fmt.Sprint("order-", i+1))}
		if _, err := d.api.Decide(ctx, request); err != nil {
			return err
		}
	}
	return nil
}

func (d *Demo) awaitAlert(ctx context.Context) error {
	return until(ctx, func() (bool, error) {
		alerts, err := d.api.Alerts(ctx, model.AlertFilter{Line: shippingLine})
		return len(alerts.Items) > 0 && alerts.Items[0].Sends[0].State == model.SendDone, err
	})
}
