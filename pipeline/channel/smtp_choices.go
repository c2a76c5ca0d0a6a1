package channel

import (
	"cmp"
	"errors"
	"net/mail"

	"crowdpick/internal/model"
)

// Texts is a policy's templates.
type Texts struct {
	named map[model.TemplateName]mailText
}

// mailText takes the place of a channel's subject, and of both its bodies. Either may be nil.
type mailText struct{ subject, body *mailTemplate }

// NewTexts makes a Texts without any.
func NewTexts() *Texts { return &Texts{map[model.TemplateName]mailText{}} }

// Add reads a template.
func (t *Texts) Add(name model.TemplateName, source model.MailTemplate) error {
	subject, badSubject := parseText("subject", source.Subject)
	body, badBody := parseText("body", source.Body)
	t.named[name] = mailText{subject, body}
	return errors.Join(badSubject, badBody)
}

// Accepts refuses fields that lack what one of some templates uses.
func (t *Texts) Accepts(fields []model.Column, templates []model.TemplateName) error {
	for _, name := range templates {
		text := t.named[name]
		if refusal, ok := errors.AsType[*model.Error]((&composer{subject: text.subject, text: text.body}).accepts(fields)); ok {
			return model.Invalid("policy", "the template %s does not fit the %s", name, refusal.Message)
		}
	}
	return nil
}

// CheckSender refuses what cannot be a mail's From.
func CheckSender(from string) error {
	_, err := mail.ParseAddress(from)
	return err
}

// Choices says which of a batch's fields a policy has filled in. A column that only has such a name chooses nothing.
type Choices struct {
	// Texts is set if model.TemplateField names one of them.
	Texts *Texts
	// Senders is true if model.SenderField has the From, or is empty for the channel's.
	Senders bool
}

// chosen gives the composer of one person's mail.
func (c *composer) chosen(choices Choices, values map[string]string) (_ *composer, err error) {
	own := *c
	if choices.Texts != nil {
		text := choices.Texts.named[model.TemplateName(values[model.TemplateField])]
		if own.subject = cmp.Or(text.subject, c.subject); text.body != nil {
			own.text, own.html = text.body, nil
		}
	}
	if from := values[model.SenderField]; choices.Senders && from != "" {
		own.from, err = mail.ParseAddress(from)
	}
	return &own, err
}
