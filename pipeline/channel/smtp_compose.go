package channel

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"unicode"

	gomail "github.com/wneessen/go-mail"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

const (
	maxAddressBytes = 254
	// maxSubjectLetters keeps a subject of one word within the 998 bytes of a header's line.
	maxSubjectLetters = 500
)

var (
	errNoAddress  = errors.New("no address")
	errBadAddress = errors.New("malformed address")
)

// composer writes the mails of a channel.
type composer struct {
	from    *mail.Address
	to      string
	subject *mailTemplate
	// Either body may be nil.
	text, html *mailTemplate
	// links is false if a field named model.UnsubscribeURLField is a person's data, which must not become a header.
	links bool
}

func newComposer(settings config.Channel) (*composer, error) {
	from, badFrom := mail.ParseAddress(settings.From)
	subject, badSubject := parseText("subject", settings.Subject)
	text, badText := parseText("body", string(settings.Body))
	html, badHTML := parseHTML("html_body", string(settings.HTMLBody))
	return &composer{from: from, to: settings.To, subject: subject, text: text, html: html, links: settings.Links()}, errors.Join(badFrom, badSubject, badText, badHTML)
}

// addressAt finds the field that is mailed to.
func (c *composer) addressAt(fields []model.Column) (int, error) {
	at := slices.IndexFunc(fields, func(field model.Column) bool {
		return field.Name == c.to || c.to == "" && field.Kind == model.KindEmail && field.Hash == ""
	})
	switch {
	case at < 0 && c.to == "":
		return 0, model.Invalid("channel", "mails to a field of the kind email, and gets none; select one, or name the field in the channel's to")
	case at < 0:
		return 0, model.Invalid("channel", "its to names an %s", model.Unknown("field", c.to, namesOf(fields)))
	case fields[at].Hash != "":
		return 0, model.Invalid("channel", "mails to %s, which is hashed; select it without a hash", model.Quote(c.to))
	}
	return at, nil
}

func (c *composer) accepts(fields []model.Column) error {
	names := append(namesOf(fields), model.DeliveryIDField)
	return cmp.Or(c.subject.accepts(names), c.text.accepts(names), c.html.accepts(names))
}

func (c *composer) compose(person addressee) ([]byte, error) {
	subject, badSubject := c.subject.fill(person.values)
	text, badText := c.text.fill(person.values)
	html, badHTML := c.html.fill(person.values)
	if err := cmp.Or(badSubject, badText, badHTML); err != nil {
		return nil, err
	}
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	if link := person.values[model.UnsubscribeURLField]; c.links && link != "" {
		text, html = offerLink(message, link, text, html)
	}
	message.FromMailAddress(c.from)
	message.ToMailAddress(&mail.Address{Address: person.address})
	// A reader would decode what begins with "=?", line breaks included.
	message.Subject(model.Shorten(strings.ReplaceAll(oneLine(subject), "=?", "= ?"), maxSubjectLetters))
	message.SetMessageIDWithValue(person.values[model.DeliveryIDField] + c.from.Address[strings.LastIndexByte(c.from.Address, '@'):])
	switch {
	case c.text == nil:
		message.SetBodyString(gomail.TypeTextHTML, html)
	case c.html == nil:
		message.SetBodyString(gomail.TypeTextPlain, text)
	default:
		message.SetBodyString(gomail.TypeTextPlain, text)
		message.AddAlternativeString(gomail.TypeTextHTML, html)
	}
	var written bytes.Buffer
	if _, err := message.WriteTo(&written); err != nil {
		return nil, fmt.Errorf("writing the mail: %w", err)
	}
	return written.Bytes(), nil
}

// loneAddress takes one bare address: no name, comment, quoting or second address.
func loneAddress(value string) (string, error) {
	value = strings.TrimSpace(value)
	if value == "" {
		return "", errNoAddress
	}
	if len(value) > maxAddressBytes || strings.ContainsFunc(value, isBlank) {
		return "", errBadAddress
	}
	if parsed, err := mail.ParseAddress(value); err != nil || parsed.Address != value {
		return "", errBadAddress
	}
	return value, nil
}

// pathOf writes an address as MAIL and RCPT take it.
func pathOf(address string) string { return (&mail.Address{Address: address}).String() }

func isBlank(letter rune) bool { return unicode.IsSpace(letter) || unicode.IsControl(letter) }

func oneLine(text string) string { return strings.Join(strings.FieldsFunc(text, isBlank), " ") }

// CanMail reports whether mail can be addressed to a value.
func CanMail(value string) bool {
	_, err := loneAddress(value)
	return err == nil
}
