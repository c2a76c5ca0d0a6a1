package screen

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// askAlerts edits a line's settings or, given no line, those of one that it asks for.
func (d *desk) askAlerts(line model.AlertLine) tea.Cmd {
	return ui.Ask(d.Env, d.API.Senders, func(senders model.List[model.Sender]) tea.Cmd {
		var names []string
		for _, sender := range senders.Items {
			names = append(names, string(sender.Sender)+" ("+string(sender.Kind)+")")
		}
		d.Show(widget.NewForm(d.Env, widget.FormSpec[model.AlertLine]{
			Title: lang.T("Alert settings"), Fields: alertFields(line),
			About: lang.F("Senders in the config: %s", cmp.Or(strings.Join(names, ", "), "-")),
			Submit: func(values map[string]string) ui.Work[model.AlertLine] {
				request := model.SetAlerts{
					Line: cmp.Or(line.Line, model.Line(values["line"])), Enabled: new(values["enabled"] == lang.T("alerting")),
					Recipients: model.ParseRecipients(values["recipients"]), MinInterval: strings.TrimSpace(values["minInterval"]),
				}
				return ui.Limited(func(ctx context.Context) (model.AlertLine, error) {
					limit, err := strconv.Atoi(strings.TrimSpace(values["dailyLimit"]))
					if err != nil {
						return line, model.Invalid("dailyLimit", "%s", lang.T("give a number of alerts"))
					}
					request.DailyLimit = &limit
					return d.API.SetAlerts(ctx, request)
				})
			},
			Done: func(saved model.AlertLine, _ bool) tea.Cmd {
				return d.Done(lang.F("Saved the alert settings of %s.", saved.Line))
			},
		}))
		return nil
	})
}

func alertFields(line model.AlertLine) (fields []widget.Field) {
	settings := cmp.Or(line.Settings, &model.AlertSettings{Enabled: true, MinInterval: model.DefaultAlertInterval, DailyLimit: model.DefaultDailyAlerts})
	var recipients []string
	for _, recipient := range settings.Recipients {
		recipients = append(recipients, recipient.String())
	}
	if line.Line == "" {
		fields = append(fields, widget.Field{Name: "line", Label: lang.T("Product line")})
	}
	return append(fields,
		widget.Field{Name: "recipients", Label: lang.T("Recipients"), Proposed: strings.Join(recipients, ", "), Hint: lang.T("SENDER or SENDER:ADDRESS, with commas between")},
		widget.Field{Name: "minInterval", Label: lang.T("Least interval"), Proposed: settings.MinInterval, Hint: lang.T("between two alerts of a group, such as 10m")},
		widget.Field{Name: "dailyLimit", Label: lang.T("Daily limit"), Proposed: strconv.Itoa(settings.DailyLimit), Hint: lang.T("for each group")},
		widget.Field{Name: "enabled", Label: lang.T("Alerts"), Proposed: unless(settings.Enabled, lang.T("silenced")), Choices: []string{lang.T("alerting"), lang.T("silenced")}},
	)
}

func (d *desk) testAlerts(line model.Line) tea.Cmd {
	// No time limit: each sender has its own.
	return ui.Call(d.Env, func(ctx context.Context) (string, error) {
		alert, err := d.API.TestAlerts(ctx, line)
		for _, send := range alert.Sends {
			if send.Error != "" {
				return "", errors.New(send.String() + ": " + send.Error)
			}
		}
		return lang.F("The test has reached every recipient of %s.", line), err
	}, d.Report)
}
