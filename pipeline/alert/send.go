package alert

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
)

const (
	// maxWeComBytes is the most that WeCom takes as a text.
	maxWeComBytes    = 2048
	maxQuotedLetters = 200
)

// object is a JSON body.
type object = map[string]any

// senderError is the failure of a send, in the words of a sender and not a channel.
type senderError struct{ error }

func (e senderError) Error() string {
	return strings.NewReplacer("the channel's", "the sender's", "the channel ", "the sender ", "headers and batch", "headers").Replace(e.error.Error())
}

func (e senderError) Unwrap() error { return e.error }

// send makes one attempt, by the config that is in force.
func (a *Alerts) send(ctx context.Context, alert model.Alert, recipient model.Recipient) error {
	cfg := a.config.Get()
	if _, err := cleanRecipient(cfg, recipient); err != nil {
		return err
	}
	if err := deliver(ctx, cfg.Senders[recipient.Sender], recipient, alert, a.store.Now()); err != nil {
		return senderError{err}
	}
	return nil
}

func deliver(ctx context.Context, sender config.Sender, recipient model.Recipient, alert model.Alert, now time.Time) error {
	// It is the same at each attempt, so that a receiver can tell a repeat.
	id := fmt.Sprintf("alert-%x", sha256.Sum256(fmt.Append(nil, alert.AlertID, alert.At.UnixMilli(), alert.Group, recipient)))[:38]
	way, subject, text := sender.Channel(), "[crowdpick] "+alert.Title, alert.Text
	if alert.Suppressed > 0 {
		text = fmt.Sprintf("%d more like this were suppressed since the last alert.\n%s", alert.Suppressed, text)
	}
	if sender.Kind == model.SenderSMTP {
		return channel.Mail(ctx, way, id, map[string]string{"to": recipient.To, "subject": subject, "text": text})
	}
	var body object
	switch text = subject + "\n" + text; sender.Kind {
	case model.SenderSMS:
		body = object{"to": recipient.To, "text": text}
	case model.SenderDingTalk:
		body = object{"msgtype": "text", "text": object{"content": text}}
		way.URL, way.Secret = signDingTalk(sender, now), ""
	case model.SenderWeCom:
		text = withoutTags(text)
		body = object{"msgtype": "text", "text": object{"content": strings.ToValidUTF8(text[:min(len(text), maxWeComBytes)], "")}}
	case model.SenderFeishu:
		body = object{"msg_type": "text", "content": object{"text": withoutTags(text)}}
		if stamp := strconv.FormatInt(now.Unix(), 10); sender.Secret != "" {
			body["timestamp"], body["sign"], way.Secret = stamp, signature(stamp+"\n"+string(sender.Secret), ""), ""
		}
	case model.SenderSlack:
		body = object{"text": strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text), "mrkdwn": false}
	default:
		body = object{
			"alertId": alert.AlertID, "at": alert.At, "line": alert.Line, "kind": alert.Kind, "group": alert.Group,
			"title": alert.Title, "text": alert.Text, "suppressed": alert.Suppressed,
		}
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	answer, err := channel.Post(ctx, way, id, encoded)
	return judge(sender, answer, err)
}

// withoutTags keeps a reason from mentioning anybody, as <at user_id="all"> or <@name> would.
func withoutTags(text string) string {
	return strings.NewReplacer(model.Varying, model.Varying, "<", "‹").Replace(text)
}

func signature(key, text string) string {
	signer := hmac.New(sha256.New, []byte(key))
	signer.Write([]byte(text))
	return base64.StdEncoding.EncodeToString(signer.Sum(nil))
}

func signDingTalk(sender config.Sender, now time.Time) config.Secret {
	address, err := url.Parse(string(sender.URL))
	if err != nil || sender.Secret == "" {
		return sender.URL
	}
	query, stamp := address.Query(), strconv.FormatInt(now.UnixMilli(), 10)
	query.Set("timestamp", stamp)
	query.Set("sign", signature(string(sender.Secret), stamp+"\n"+string(sender.Secret)))
	address.RawQuery = query.Encode()
	return config.Secret(address.String())
}

// judge reads an answer. DingTalk, WeCom and Feishu refuse with status 200 and a code other than 0.
func judge(sender config.Sender, answer []byte, refusal error) error {
	var read struct {
		ErrCode *int64 `json:"errcode"`
		ErrMsg  string `json:"errmsg"`
		Code    *int64 `json:"code"`
		Msg     string `json:"msg"`
		// StatusCode is in Feishu's older answers.
		StatusCode *int64 `json:"StatusCode"`
	}
	unreadable := json.Unmarshal(answer, &read) != nil
	code, words := cmp.Or(read.ErrCode, read.Code, read.StatusCode), cmp.Or(read.ErrMsg, read.Msg)
	switch sender.Kind {
	case model.SenderSMS, model.SenderWebhook:
		return refusal
	case model.SenderSlack:
		if words = strings.TrimSpace(string(answer)); refusal == nil && words == "ok" {
			return nil
		} else if words != "" && strings.Trim(words, "abcdefghijklmnopqrstuvwxyz_") == "" {
			return fmt.Errorf("slack.refused: %s; check the sender's url", quotable(sender, words))
		}
	default:
		if code != nil && *code != 0 {
			return fmt.Errorf("%s.refused: %d %s; check the sender's url and secret, and the robot's security settings", sender.Kind, *code, quotable(sender, words))
		} else if code != nil && !unreadable {
			return refusal
		}
	}
	return cmp.Or(refusal, fmt.Errorf("%s.answer: the answer is not one of that service; check the sender's url and kind", sender.Kind))
}

// quotable makes a service's words fit to show: they may repeat the token in its URL.
func quotable(sender config.Sender, words string) string {
	const shortestToken = 8
	for _, part := range append(strings.FieldsFunc(string(sender.URL), func(letter rune) bool { return strings.ContainsRune("/?&=:@", letter) }), string(sender.Secret)) {
		if len(part) >= shortestToken {
			words = strings.ReplaceAll(words, part, sender.Secret.String())
		}
	}
	return model.Shorten(model.MaskText(words), maxQuotedLetters)
}
