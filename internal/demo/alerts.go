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

// strangeReasons are what other systems ask about: three that make one group, and one on a line that nobody watches.
var strangeReasons = []struct {
	line   model.Line
	reason string
}{
	{"trains", "订单E20481出票失败：乘客张三（13800000001）与G1234的行程冲突"},
	{"trains", "订单E20517出票失败：乘客李晓明（13800000002）与D301的行程冲突"},
	{"trains", "订单E20533出票失败：乘客王芳（13800000003）与K9的行程冲突"},
	{"hotels", "booking 7731 for Mary Jones was refused with error 4090"},
}

func (d *Demo) receiveAlert(w http.ResponseWriter, r *http.Request) {
	var alert model.Alert
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBatchBytes)).Decode(&alert); err != nil {
		http.Error(w, "send an alert as JSON", http.StatusBadRequest)
		return
	}
	d.log.Info("the demo's pager got an alert", "title", alert.Title, "text", alert.Text)
}

// showAlerts leaves the settings that an earlier run has.
func (d *Demo) showAlerts(ctx context.Context) error {
	lines, err := d.api.AlertLines(ctx)
	if err != nil {
		return err
	}
	for _, line := range []model.Line{model.OwnLine, "trains"} {
		if slices.ContainsFunc(lines.Items, func(known model.AlertLine) bool { return known.Line == line && known.Settings != nil }) {
			continue
		}
		if _, err := d.api.SetAlerts(ctx, model.SetAlerts{Line: line, Recipients: []model.Recipient{{Sender: "pager"}}}); err != nil {
			return err
		}
	}
	for i, strange := range strangeReasons {
		request := model.DecideRequest{Scope: model.Scope{Line: strange.line, BizType: "booking"}, Reason: strange.reason, Key: model.CallerKey(fmt.Sprint("order-", i+1))}
		if _, err := d.api.Decide(ctx, request); err != nil {
			return err
		}
	}
	return nil
}
