package channel

import (
	"cmp"
	"context"
	"html"
	"slices"
	"strings"

	gomail "github.com/wneessen/go-mail"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
)

// linking is a Sender whose people each get their unsubscribe link, as a last field.
type linking struct {
	Sender
	// to names the field that is mailed to, if the channel says.
	to string
}

func withLinks(sender Sender, settings config.Channel) Sender {
	if !settings.Links() {
		return sender
	}
	return linking{sender, settings.To}
}

func linked(fields []model.Column) []model.Column {
	return append(slices.Clip(fields), model.Column{Name: model.UnsubscribeURLField})
}

// TemplateFields gives what a channel's templates see of some fields.
func TemplateFields(settings config.Channel, fields []model.Column) []model.Column {
	if settings.Links() {
		return linked(fields)
	}
	return fields
}

// personAt lists the fields by which a link may name its person, the best first.
func (l linking) personAt(fields []model.Column, keyAt int) (places []int) {
	for _, fits := range []func(model.Column) bool{
		func(field model.Column) bool { return field.Name == l.to },
		func(field model.Column) bool { return field.Kind == model.KindEmail && field.Hash == "" },
		func(field model.Column) bool { return field.Kind == model.KindPhone && field.Hash == "" },
	} {
		if at := slices.IndexFunc(fields, fits); at >= 0 {
			places = append(places, at)
		}
	}
	if keyAt >= 0 {
		places = append(places, keyAt)
	}
	for at, field := range fields {
		if field.Hash != "" {
			places = append(places, at)
		}
	}
	return places
}

func (l linking) Accepts(fields []model.Column) error {
	return cmp.Or(refuseNames(fields, model.UnsubscribeURLField), l.Sender.Accepts(linked(fields)))
}

func (l linking) Send(ctx context.Context, batch Batch) (Receipt, error) {
	people, places := batch.People, l.personAt(batch.Fields, batch.KeyAt)
	typeAt := slices.Index(namesOf(batch.Fields), model.TypeField)
	linkOf := func(row rows.Row) string {
		at := slices.IndexFunc(places, func(at int) bool { return strings.TrimSpace(string(row[at])) != "" })
		if at < 0 || batch.Link == nil {
			return ""
		} else if typeAt < 0 {
			return batch.Link(string(row[places[at]]), "")
		}
		return batch.Link(string(row[places[at]]), model.MessageType(row[typeAt]))
	}
	batch.Fields = linked(batch.Fields)
	batch.People = func(use func([]byte, rows.Row) error) error {
		var longer rows.Row
		return people(func(deliveryID []byte, row rows.Row) error {
			longer = append(append(longer[:0], row...), []byte(linkOf(row)))
			return use(deliveryID, longer)
		})
	}
	return l.Sender.Send(ctx, batch)
}

// offerLink gives a mail the headers of RFC 8058, and its bodies the link unless their templates have placed it.
func offerLink(message *gomail.Msg, link, text, markup string) (string, string) {
	// Folded or encoded, it would be no URL to a mail program.
	message.SetGenHeaderPreformatted(gomail.HeaderListUnsubscribe, "<"+link+">")
	message.SetGenHeaderPreformatted(gomail.HeaderListUnsubscribePost, "List-Unsubscribe=One-Click")
	if !strings.Contains(text, link) {
		text = strings.TrimRight(text, "\r\n") + "\n\nUnsubscribe: " + link + "\n"
	}
	if escaped := html.EscapeString(link); !strings.Contains(markup, escaped) {
		end := max(strings.LastIndex(markup, "</body>"), strings.LastIndex(markup, "</BODY>"))
		if end < 0 {
			end = len(markup)
		}
		markup = markup[:end] + `<p><a href="` + escaped + `">Unsubscribe</a></p>` + markup[end:]
	}
	return text, markup
}
