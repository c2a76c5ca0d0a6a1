// Package alert keeps the lines' alert settings in order, and sends what the store has put in the outbox.
package alert

import (
	"context"
	"crypto/rand"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/metrics"
	"crowdpick/internal/model"
	"crowdpick/store"
)

const maxAddressBytes = 254

var phonePattern = regexp.MustCompile(`^\+?\d{5,15}$`)

// Alerts is the alerts of one server. It is safe for concurrent use.
type Alerts struct {
	config   *config.Live
	store    *store.Store
	attempts metrics.Counter
}

// New makes an Alerts.
func New(cfg *config.Live, records *store.Store, registry *metrics.Registry) *Alerts {
	return &Alerts{cfg, records, registry.Counter("alert_attempts_total", "Attempts to send an alert, by the state that they left it in.", "sender", "state")}
}

// Senders lists the senders of the config, without their secrets.
func (a *Alerts) Senders(context.Context, model.Caller, struct{}) (model.List[model.Sender], error) {
	cfg, list := a.config.Get(), model.List[model.Sender]{Items: []model.Sender{}}
	for _, name := range cfg.SenderNames() {
		list.Items = append(list.Items, model.Sender{Sender: name, Kind: cfg.Senders[name].Kind})
	}
	return list, nil
}

// Lines lists the lines with their settings. Only those who may change the recipients see their addresses.
func (a *Alerts) Lines(_ context.Context, caller model.Caller, _ struct{}) (model.List[model.AlertLine], error) {
	lines, err := a.store.AlertLines()
	for _, line := range lines {
		if line.Settings != nil && !caller.Role.Covers(model.RoleOperator) {
			for i, recipient := range line.Settings.Recipients {
				line.Settings.Recipients[i] = recipient.Masked()
			}
		}
	}
	return model.List[model.AlertLine]{Items: lines}, err
}

// List lists alerts, newest first.
func (a *Alerts) List(_ context.Context, _ model.Caller, filter model.AlertFilter) (model.List[model.Alert], error) {
	list, err := a.store.Alerts(filter)
	for _, alert := range list.Items {
		maskSends(alert.Sends)
	}
	return list, err
}

func maskSends(sends []model.AlertSend) {
	for i := range sends {
		sends[i].Recipient = sends[i].Masked()
	}
}

// Set changes a line's settings.
func (a *Alerts) Set(_ context.Context, caller model.Caller, request model.SetAlerts) (none model.AlertLine, _ error) {
	line, err := model.CleanName("line", string(request.Line))
	if err != nil {
		return none, err
	}
	request.Line = model.Line(line)
	if interval, err := time.ParseDuration(request.MinInterval); request.MinInterval != "" && (err != nil || interval < 0 || interval > model.MaxAlertInterval) {
		return none, model.Invalid("minInterval", `%s is not a length of time of up to a week; write it like "10m", "2h" or "0s"`, model.Quote(request.MinInterval))
	}
	if limit := request.DailyLimit; limit != nil && (*limit < 1 || *limit > model.MaxDailyAlerts) {
		return none, model.Invalid("dailyLimit", "%d is out of range; use 1 to %d, or turn the line's alerts off", *limit, model.MaxDailyAlerts)
	}
	if len(request.Recipients) > model.MaxRecipients {
		return none, model.Invalid("recipients", "has over %d, which is the limit; give fewer, or a mailing list", model.MaxRecipients)
	}
	distinct := request.Recipients[:0]
	for _, recipient := range request.Recipients {
		if recipient, err = cleanRecipient(a.config.Get(), recipient); err != nil {
			return none, err
		} else if !slices.Contains(distinct, recipient) {
			distinct = append(distinct, recipient)
		}
	}
	request.Recipients = distinct
	return a.store.SetAlerts(caller.Name, request)
}

func cleanRecipient(cfg *config.Config, recipient model.Recipient) (model.Recipient, error) {
	if len(cfg.Senders) == 0 {
		return recipient, model.Invalid("recipients", "the config has no sender; add a [senders.NAME] section and reload")
	} else if err := model.OneOf("recipients", "sender", recipient.Sender, cfg.SenderNames()); err != nil {
		return recipient, err
	}
	recipient.To = strings.TrimSpace(recipient.To)
	switch kind := cfg.Senders[recipient.Sender].Kind; kind {
	case model.SenderSMTP:
		parsed, err := mail.ParseAddress(recipient.To)
		if err != nil || parsed.Address != recipient.To || len(recipient.To) > maxAddressBytes || model.IsMasked(recipient.To) {
			return recipient, model.Invalid("recipients", "%s needs one whole email address, like %[1]s:ops@example.com", recipient.Sender)
		}
	case model.SenderSMS:
		recipient.To = strings.NewReplacer(" ", "", "-", "", "(", "", ")", "").Replace(recipient.To)
		if !phonePattern.MatchString(recipient.To) {
			return recipient, model.Invalid("recipients", "%s needs one whole phone number, like %[1]s:+8613800000000", recipient.Sender)
		}
	default:
		if recipient.To != "" {
			return recipient, model.Invalid("recipients", "%s is a %s sender, which posts to its own url; give it no address", recipient.Sender, kind)
		}
	}
	return recipient, nil
}

// Test tries each recipient of a line once, now, also if its alerts are off. It counts towards no limit.
func (a *Alerts) Test(ctx context.Context, caller model.Caller, ref model.LineRef) (none model.Alert, _ error) {
	if _, err := model.CleanName("line", string(ref.Line)); err != nil {
		return none, err
	}
	line, err := a.store.AlertLine(ref.Line)
	if err != nil {
		return none, err
	} else if line.Settings == nil || len(line.Settings.Recipients) == 0 {
		return none, model.Errorf(model.CodeConflict, `the line %s has no recipients; give it some with "crowdpick alert set"`, model.Quote(ref.Line))
	}
	alert := model.Alert{At: a.store.Now(), Notice: model.Notice{
		Line: ref.Line, Kind: model.AlertTest, Group: rand.Text(), Title: "A test of the alerts of " + string(ref.Line), Text: "Nothing is wrong. Alerts will arrive like this one.",
	}}
	sends := make([]model.AlertSend, len(line.Settings.Recipients))
	var tries sync.WaitGroup
	for i, recipient := range line.Settings.Recipients {
		tries.Go(func() {
			sends[i] = model.AlertSend{Recipient: recipient, State: model.SendDone, Attempts: 1}
			if err := a.send(ctx, alert, recipient); err != nil {
				sends[i].State, sends[i].Error = model.SendFailed, err.Error()
			}
		})
	}
	tries.Wait()
	alert.Sends = sends
	alert, err = a.store.RecordTestAlert(caller.Name, alert)
	maskSends(alert.Sends)
	return alert, err
}
