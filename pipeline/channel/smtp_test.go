package channel_test

import (
	"bytes"
	"context"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/mail"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
	"crowdpick/pipeline/channel"
)

const letter = "from = 'Shop <news@example.com>'\nsubject = 'Hello {{.name}}'\nbody = 'Dear {{.name}}'\n"

func mailer(t *testing.T, keys string, script func(testenv.SMTPStep, string) error) (channel.Sender, *testenv.SMTPServer) {
	t.Helper()
	server := testenv.SMTP(t, config.TLSNone, script)
	return open(t, "%s", server.Keys()+letter+keys), server
}

func to(addresses ...string) channel.Batch {
	var people [][]string
	for _, address := range addresses {
		people = append(people, []string{"1", address, "x"})
	}
	return batchOf(people...)
}

func recipients(server *testenv.SMTPServer) (all []string) {
	for _, taken := range server.Mails() {
		all = append(all, taken.To...)
	}
	return slices.Sorted(slices.Values(all))
}

func TestSMTPMailsEachOnceOverKeptConnections(t *testing.T) {
	for _, mode := range []config.TLSMode{config.TLSNone, config.TLSExplicit, config.TLSImplicit} {
		server := testenv.SMTP(t, mode, nil)
		sender := open(t, "%s", server.Keys()+letter+"connections = 2")
		same(t, send(t, sender, unreadable(crowd(5))), "untaken channel.read")
		same(t, send(t, sender, crowd(20)), "taken")
		same(t, send(t, sender, to("late@example.com")), "taken")
		same(t, len(server.Mails()), 21)
		same(t, len(slices.Compact(recipients(server))), 21)
		if server.Logins() > 2 {
			t.Errorf("%s: %d connections", mode, server.Logins())
		}
		must(t, sender.Ping(t.Context()))
	}
}

func TestSMTPKeepsAPersonsDataText(t *testing.T) {
	sender, server := mailer(t, "html_body = '<p>{{.name}}</p>'", nil)
	name := "张\r\nBcc: b@example.com\r\n.\r\n<b>{{.id}}</b> =?utf-8?q?=0A?="
	same(t, send(t, sender, batchOf([]string{"1", " a@example.com ", name})), "taken")
	taken := server.Mails()[0]
	same(t, taken.From+" "+strings.Join(taken.To, " "), "news@example.com a@example.com")
	message, err := mail.ReadMessage(bytes.NewReader(taken.Text))
	must(t, err)
	same(t, strings.Join(slices.Sorted(maps.Keys(message.Header)), " "), "Content-Type Date From Message-Id Mime-Version Subject To")
	same(t, message.Header.Get("Message-Id"), "<d0@example.com>")
	subject, err := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	must(t, err)
	same(t, subject, "Hello 张 Bcc: b@example.com . <b>{{.id}}</b> = ?utf-8?q?=0A?=")
	_, params, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	must(t, err)
	parts := multipart.NewReader(message.Body, params["boundary"])
	for _, want := range []string{"Dear " + name, "<p>" + strings.NewReplacer("<", "&lt;", ">", "&gt;").Replace(name) + "</p>"} {
		part, err := parts.NextPart()
		must(t, err)
		got, err := io.ReadAll(part)
		must(t, err)
		same(t, string(got), want)
	}
}

func TestSMTPRejectsWhatIsNotOneAddress(t *testing.T) {
	sender, server := mailer(t, "", nil)
	for _, bad := range []string{
		"", "nobody", "a@example.com,b@example.com", "A<a@example.com>", "a@example.com\r\nRCPT TO:<b@example.com>",
		"a@example.com>", `"a>b"@example.com`, "g:a@example.com;", "张@example.com", strings.Repeat("a", 300) + "@example.com",
	} {
		if got := send(t, sender, to(bad)); got != "taken 0:rejected" {
			t.Errorf("%q: %s", bad, got)
		}
	}
	same(t, len(server.Mails()), 0)
}

func TestSMTPGivesEachPersonAnOutcome(t *testing.T) {
	answers := map[string]error{
		"RCPT gone": testenv.Reply(550, "5.1.1 <gone@example.com> is unknown"), "RCPT grey": testenv.Reply(451, "later"),
		"DATA spam": testenv.Reply(554, "no"), "DATA full": testenv.Reply(452, "later"), "RCPT far": testenv.Reply(554, "5.7.1 Relay access denied"),
		"RCPT cut": testenv.ErrHangUp, "DATA lost": testenv.ErrHangUp,
	}
	sender, server := mailer(t, "connections = 1", func(step testenv.SMTPStep, address string) error {
		return answers[string(step)+" "+strings.TrimSuffix(address, "@example.com")]
	})
	receipt, err := sender.Send(t.Context(), to(strings.Fields(strings.ReplaceAll("gone@ grey@ spam@ full@ far@ a@ lost@ b@ cut@ c@", "@", "@example.com"))...))
	same(t, summary(receipt, err), "taken 0:rejected 1:failed 2:rejected 3:failed 4:failed 6:unknown 8:failed 9:failed")
	same(t, receipt.Problems[0].Reason, "550 5.1.1 <…> is unknown")
	same(t, strings.Join(recipients(server), " "), "a@example.com b@example.com lost@example.com")
}

func TestSMTPRefusalOfUsRejectsNobody(t *testing.T) {
	for step, reply := range map[testenv.SMTPStep]string{testenv.StepMail: "no", testenv.StepRcpt: "5.7.1 Sender address rejected"} {
		sender, _ := mailer(t, "", func(at testenv.SMTPStep, _ string) error {
			return map[bool]error{true: testenv.Reply(553, reply)}[at == step]
		})
		same(t, send(t, sender, crowd(9)), "untaken smtp.sender")
	}
	server := testenv.SMTP(t, config.TLSNone, nil)
	same(t, send(t, open(t, "%s", strings.Replace(server.Keys(), server.Password, "hunter2", 1)+letter), crowd(9)), "untaken smtp.login")
	same(t, send(t, open(t, "%s", strings.Replace(server.Keys(), `"none"`, `"explicit"`, 1)+letter), crowd(9)), "untaken smtp.tls")
	same(t, server.Logins()+len(server.Mails()), 0)
}

func TestSMTPReplacesAConnectionThatTakesNoMore(t *testing.T) {
	var mails atomic.Int32
	sender, server := mailer(t, "connections = 1", func(step testenv.SMTPStep, _ string) error {
		return map[bool]error{true: testenv.ErrHangUp}[step == testenv.StepMail && mails.Add(1)%3 == 0]
	})
	same(t, send(t, sender, crowd(6)), "taken")
	same(t, len(server.Mails()), 6)
	same(t, server.Logins(), 3)
}

func TestSMTPThatHangsLeavesFewUnknown(t *testing.T) {
	sender, _ := mailer(t, "connections = 1\ntimeout = '500ms'", func(step testenv.SMTPStep, _ string) error {
		if step == testenv.StepData {
			<-t.Context().Done()
		}
		return nil
	})
	same(t, send(t, sender, crowd(4)), "taken 0:unknown 1:unknown 2:failed 3:failed")
}

func TestSMTPStoppedFinishesTheMailUnderWay(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	sender, server := mailer(t, "connections = 1", func(step testenv.SMTPStep, _ string) error {
		if step == testenv.StepData {
			stop()
		}
		return nil
	})
	same(t, summary(sender.Send(ctx, crowd(3))), "taken 1:failed 2:failed")
	same(t, len(server.Mails()), 1)
}

func TestSMTPChecksTemplatesAndFieldsBeforeSending(t *testing.T) {
	const keys = "kind = 'smtp'\naddr = '127.0.0.1:1'\nfrom = 'a@example.com'\nsubject = 's'\n%s"
	for bad, want := range map[string]string{`body = '{{.name'`: "body:1", `html_body = '<a href="{{.name}}'`: "html_body"} {
		_, err := channel.Open(configure(t, keys, bad), "out")
		says(t, err, want)
	}
	for bad, want := range map[string]string{
		`body = '{{.nme}}'`: `channel: its body uses an unknown field "nme"; did you mean "name"?`,
		`html_body = '{{if eq .id "9"}}{{$.city}}{{end}}'`: `its html_body uses an unknown field "city"`,
		`body = '{{index . "last name"}}'`:                 `"last name"`,
		`body = '{{.name.first}}'`:                         "cannot be filled in",
		"body = 'b'\nto = 'mail'":                          `its to names an unknown field "mail"`,
	} {
		says(t, open(t, keys, bad).Accepts(fields), want)
	}
	sender := open(t, keys, `body = '{{with .name}}{{.}}{{else}}friend{{end}} {{slice .id 2}} {{.deliveryId}}'`)
	must(t, sender.Accepts(fields))
	says(t, sender.Accepts([]model.Column{{Name: "email", Kind: model.KindEmail, Hash: model.HashSHA256}}), "gets none")
}
