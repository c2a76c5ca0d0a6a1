package server

import (
	"bytes"
	"database/sql"
	"io"
	"mime/quotedprintable"
	"net/http"
	"net/mail"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

func (c caller) unsubscribe(value string, kind model.MessageType) {
	c.t.Helper()
	must(c.Unsubscribe(c.ctx, model.UnsubscribeRequest{Value: value, Type: kind}))(c.t)
}

func (c caller) pushTyped(code model.PackageCode, channel model.ChannelName, kind model.MessageType) model.Push {
	c.t.Helper()
	request := model.SetCrowd{PackageCode: code, Channel: channel, Again: true, Messaging: model.Messaging{Type: kind}}
	return c.ended(must(c.SetCrowd(c.ctx, request))(c.t).PushID)
}

func (c caller) unsubscribedFrom(value string) (scopes []string) {
	c.t.Helper()
	for _, entry := range must(c.LookUpUnsubscribes(c.ctx, value))(c.t).Unsubscribes {
		scopes = append(scopes, entry.Scope())
	}
	return scopes
}

func TestAnyKeyPhoneOrEmailOfARowUnsubscribesItFromAPushWithoutAPolicy(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(3)+"\nfields = { user_id = 'user_id' }")
	code := r.savedAtOnce("packageName", "all", "file", `user_id,mobile,email
1,13000000001,a@example.com
2,13000000002,b@example.com
3,13000000003,C@Example.com
4,+86 130-0000-0004,d@example.com
5,13000000005,e@example.com
6,13000000006,f@example.com
7,13000000007,g@example.com
`).PackageCode
	r.unsubscribe("１", "")
	r.unsubscribe("+86 (130) 0000 0002", "")
	r.unsubscribe(" c@EXAMPLE.com ", "Ｐromo")
	r.unsubscribe("f@example.com", "chat")
	r.unsubscribe("1300000000", "")
	must(r.UploadUnsubscribes(r.ctx, model.UnsubscribeUpload{Name: "left"}, strings.NewReader("13000000004\n")))(t)
	check(t, r.server.Close())
	r.serve(t)

	push := r.pushTyped(code, "sms", "promo")
	equal(t, "reached", g.contacts(), "5 6 7")
	equal(t, "stopped by the stage", push.Funnel.Stopped(model.StageUnsubscribed), 4)

	must(r.Resubscribe(r.ctx, model.UnsubscribeRequest{Value: "13000000002"}))(t)
	must(r.DeleteUnsubscribeList(r.ctx, "left"))(t)
	equal(t, "skipped later", r.having(r.pushTyped(code, "sms", "chat").PushID, model.OutcomeSkipped), "1 6")

	audit, listed := r.get(model.RoleAdmin, "/api/audit/list"), r.get(model.RoleViewer, "/api/policy/unsubscribes")
	equal(t, "audited undoings", strings.Count(audit, `"unsubscribe.deleted"`), 2)
	if all := audit + listed; strings.Contains(all, "0000 0002") || strings.Contains(all, "f@example") {
		t.Errorf("a value is not masked in %s", all)
	}
	person := must(r.Explain(r.ctx, model.ExplainRequest{Value: "f@example.com"}))(t)
	equal(t, "the person's unsubscribes", len(person.Unsubscribes), 1)
}

func TestAnUnsubscribeBetweenTwoBatchesStopsTheSecond(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(2))
	g.reacts(func(posted) reaction {
		if _, err := r.Unsubscribe(r.ctx, model.UnsubscribeRequest{Value: "13000000003"}); err != nil {
			t.Error(err)
		}
		return reaction{}
	})
	r.pushTyped(r.numbered("all", 1, 5), "sms", "")
	equal(t, "reached", g.contacts(), "1 2 4 5")
}

func TestATableOfUnsubscribesThatCannotBeReadLetsNothingGo(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	database := onSQLite(t, append([]string{`CREATE TABLE gone (who TEXT, kind TEXT)`, `INSERT INTO gone VALUES ('130 0000 0001', NULL), ('2', 'PROMO'), ('3', 'chat')`}, madeUpPeople...))
	r := start(t, database, "[sources.gone]\ndatabase = 'crm'\nkey = 'who'\n[unsubscribes.crm]\nsource = 'gone'\ntype = 'kind'", g.channel(10))
	db := must(sql.Open("sqlite", string(r.config.Databases["crm"].DSN)))(t)
	defer db.Close()
	r.pushTyped(r.numbered("first", 1, 4), "sms", "promo")
	equal(t, "reached", g.contacts(), "3 4")

	must(db.Exec(`ALTER TABLE gone RENAME TO away`))(t)
	r.clock.Advance(r.config.Push.RecheckEvery.Duration + time.Second)
	failed := r.pushAt(r.push(r.numbered("second", 5, 6), ""), model.PushFailed, 1)
	contains(t, failed.Remark, "the table crm cannot be read")
	equal(t, "reached while it is away", g.contacts(), "3 4")
	contains(t, must(r.UnsubscribeSources(r.ctx))(t).Items[0].Problem, "cannot be read")

	must(db.Exec(`ALTER TABLE away RENAME TO gone; INSERT INTO gone VALUES ('5', '')`))(t)
	r.act("retry", failed.PushID)
	r.ended(failed.PushID)
	equal(t, "reached once it is back", g.contacts(), "3 4 6")
}

func TestAListIsTakenAsPeopleSaveItOrRefusedWhole(t *testing.T) {
	t.Parallel()
	r := start(t)
	for name, file := range map[string]string{
		"bare":   "ann@example.com\r\n\r\n13800000001\r\n77\r\n",
		"sheet":  "\ufeff姓名;手机号;邮箱\n张三;138 0000 0001;\n安;;ANN@example.com\n",
		"titled": "Complaints of May\n\nvalue\ttype\n13800000001\t\nann@example.com\tall\n",
	} {
		must(r.UploadUnsubscribes(r.ctx, model.UnsubscribeUpload{Name: name}, strings.NewReader(file)))(t)
		for _, value := range []string{"+8613800000001", "ann@example.com"} {
			equal(t, name+" "+value, r.unsubscribedFrom(value), []string{"all messages"})
		}
		must(r.DeleteUnsubscribeList(r.ctx, name))(t)
	}
	for file, cause := range map[string]string{
		"": "lists nobody", "mobile\n13800000001\n138****0002\n": "line 3", "no,user\n1,77\n2,78\n": "name the one that holds keys",
		"mobile\n13800000001\n1.38E+10\n": "line 3", "user_id,email\n700,a@example.com\n701,\n": "line 3",
	} {
		if _, err := r.UploadUnsubscribes(r.ctx, model.UnsubscribeUpload{Name: "bad"}, strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gives %v, which lacks %q", file, err, cause)
		}
	}
	equal(t, "after the refusals", r.unsubscribedFrom("13800000001"), nil)
	for _, value := range []string{"", "138****0002", "a@example.com, b@example.com", "Ann <a@example.com>, Bo <b@example.com>", "ann@", "1.38E+10", "701,702", strings.Repeat("1", 400)} {
		if _, err := r.Unsubscribe(r.ctx, model.UnsubscribeRequest{Value: value}); model.CodeOf(err) != model.CodeInvalid {
			t.Errorf("%q gives %v", value, err)
		}
	}
}

// linksIn gives the path of each mail's one-click link by its recipient, and holds that its text has the link once.
func linksIn(t *testing.T, mails []testenv.Mail, server string) map[string]string {
	links := map[string]string{}
	for _, got := range mails {
		message := must(mail.ReadMessage(bytes.NewReader(got.Text)))(t)
		link := strings.Trim(message.Header.Get("List-Unsubscribe"), "<>")
		equal(t, "the one-click header", message.Header.Get("List-Unsubscribe-Post"), "List-Unsubscribe=One-Click")
		equal(t, "links in the text", strings.Count(string(must(io.ReadAll(quotedprintable.NewReader(message.Body)))(t)), link), 1)
		links[got.To[0]] = strings.TrimPrefix(link, server)
	}
	return links
}

func TestEveryMailHasALinkWhichGETConfirmsAndPOSTFollows(t *testing.T) {
	t.Parallel()
	box := testenv.SMTP(t, config.TLSNone, nil)
	keys := box.Keys() + "from = 'news@example.com'\nsubject = 'News'\nto = 'contact'\n"
	r := start(t, "[channels.plain]\n"+keys+"body = 'Hello'", "[channels.placed]\n"+keys+`html_body = '<a href="{{.unsubscribeUrl}}">Leave</a>'`)
	code := r.savedAtOnce("packageName", "all", "file", "user_id,contact\n1,ann@example.com\n2,bob@example.com\n3,cy@example.com\n").PackageCode
	r.pushTyped(code, "plain", "promo")
	links := linksIn(t, box.Mails(), r.Server())
	check(t, r.server.Close())
	r.serve(t)
	visit := func(method, link, form string) (int, string) {
		request := must(http.NewRequestWithContext(r.ctx, method, r.Server()+link, strings.NewReader(form)))(t)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		defer response.Body.Close()
		return response.StatusCode, string(must(io.ReadAll(response.Body))(t))
	}

	_, page := visit(http.MethodGet, links["cy@example.com"], "")
	contains(t, page, `<form method="post">`, "promo")
	status, _ := visit(http.MethodPost, links["cy@example.com"][:len(links["cy@example.com"])-4], "")
	equal(t, "a link that was cut off", status, http.StatusNotFound)
	status, _ = visit(http.MethodPost, links["ann@example.com"], "List-Unsubscribe=One-Click")
	equal(t, "one click", status, http.StatusOK)
	visit(http.MethodPost, links["bob@example.com"], "scope=all")
	equal(t, "ann", r.unsubscribedFrom("ann@example.com"), []string{"promo"})
	equal(t, "bob", r.unsubscribedFrom("bob@example.com"), []string{"all messages"})

	equal(t, "skipped", r.having(r.pushTyped(code, "placed", "promo").PushID, model.OutcomeSkipped), "1 2")
	equal(t, "mails with the link in its place", len(linksIn(t, box.Mails()[3:], r.Server())), 1)

	must(r.TestPush(r.ctx, model.PushTest{PackageCode: code, Channel: "plain", To: "me@example.com", Rows: 1}))(t)
	_, page = visit(http.MethodPost, linksIn(t, box.Mails()[4:], r.Server())["me@example.com"], "")
	contains(t, page, "unsubscribes nobody")
}

func TestAPolicysTemplateAndAWebhookGetTheLinkOfEachRowsType(t *testing.T) {
	t.Parallel()
	box, g := testenv.SMTP(t, config.TLSNone, nil), newGateway(t)
	r := start(t, "[channels.mail]\n"+box.Keys()+"from = 'news@example.com'\nsubject = 'News'\nbody = 'Hello'", g.channel(10)+"\nunsubscribe_link = true")
	must(r.SavePolicy(r.ctx, model.Policy{PolicySpec: model.PolicySpec{
		Name: "own", Identity: "user_id", Contents: []model.ContentRule{{Template: "news"}},
		Templates: map[model.TemplateName]model.MailTemplate{"news": {Body: "Leave at {{.unsubscribeUrl}}"}},
	}}))(t)
	code := r.savedAtOnce("packageName", "all", "file", "user_id,email,kind\n1,ann@example.com,chat\n").PackageCode
	r.ended(must(r.SetCrowd(r.ctx, model.SetCrowd{PackageCode: code, Channel: "mail", Messaging: model.Messaging{Policy: "own", TypeColumn: "kind"}}))(t).PushID)
	r.send("", http.MethodPost, linksIn(t, box.Mails(), r.Server())["ann@example.com"], nil)
	equal(t, "by the mail", r.unsubscribedFrom("ann@example.com"), []string{"chat"})

	links := make(chan string, 1)
	g.reacts(func(batch posted) reaction { links <- batch.Rows[0][model.UnsubscribeURLField]; return reaction{} })
	r.pushTyped(r.numbered("phones", 9, 9), "sms", "")
	r.send("", http.MethodPost, strings.TrimPrefix(<-links, r.Server()), nil)
	equal(t, "by the webhook", r.unsubscribedFrom("13000000009"), []string{"all messages"})
}

func TestARestoreKeepsThoseWhoUnsubscribedAfterTheBackup(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(10))
	upload := func(name, file string) {
		must(r.UploadUnsubscribes(r.ctx, model.UnsubscribeUpload{Name: name}, strings.NewReader(file)))(t)
	}
	r.unsubscribe("1", "")
	upload("same", "13000000002\n")
	upload("renewed", "13000000003\n")
	archive := r.backup()
	r.clock.Advance(time.Minute)
	r.unsubscribe("4", "")
	must(r.DeleteUnsubscribeList(r.ctx, "renewed"))(t)
	upload("renewed", "13000000005\n")
	upload("later", "13000000006\n")
	// Damage to a file that holds no unsubscribes is a reason to restore, and none to forget them.
	check(t, r.server.Close())
	check(t, os.WriteFile(filepath.Join(r.config.Server.DataDir, "events.db"), []byte("damaged"), 0o600))

	restored := r.restore(archive)
	equal(t, "kept", restored.KeptUnsubscribes, 3)
	equal(t, "lost", restored.UnsubscribesLost, "")
	r.pushTyped(r.numbered("all", 1, 8), "sms", "")
	equal(t, "reached", g.contacts(), "7 8")
}
