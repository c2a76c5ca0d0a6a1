package profile

import (
	"bytes"
	"encoding/json"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/sheet"
)

// likelyKind guards a new text tag that nobody declared, if its name says that it is personal.
func likelyKind(name string) model.FieldKind {
	switch strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(name)) {
	case "mobile", "phone", "phonenumber", "mobilephone", "tel", "telephone", "手机", "手机号", "手机号码", "电话":
		return model.KindPhone
	case "email", "mail", "emailaddress", "邮箱":
		return model.KindEmail
	case "idcard", "password", "身份证", "身份证号":
		return model.KindSecret
	}
	return model.KindPlain
}

// evidentKind judges a new tag whose name only hints at a phone or email. Its first value must agree, so
// that phone_brand and email_count stay plain. A list cannot be compared as either, and is only masked.
func evidentKind(name string, first Value) model.FieldKind {
	var values []string
	first.EachTerm(func(term []byte) { values = append(values, string(term)) })
	if first.Type == model.TagNumber {
		values = []string{first.String()}
	}
	switch hinted := sheet.ProposeKind(name, nil); {
	case hinted == model.KindPlain || strings.TrimSpace(strings.Join(values, "")) == "" || sheet.ProposeKind(name, values) != hinted:
		return model.KindPlain
	case first.Type == model.TagList:
		return model.KindSecret
	default:
		return hinted
	}
}

// show spells a value for a reader. Unless reveal, it is masked by its tag's kind or, in other text, by its look.
func (s *spec) show(value Value, reveal bool) json.RawMessage {
	if reveal {
		return value.JSON(model.KindPlain)
	} else if s.Kind == model.KindPlain {
		value.text = value.maskedText()
	}
	return value.JSON(s.Kind)
}

// maskedText gives a text or list as it is stored, with what looks like a phone or email masked.
func (v Value) maskedText() []byte {
	if v.Type != model.TagList {
		return []byte(model.MaskText(string(v.text)))
	}
	var items [][]byte
	for _, item := range v.Items() {
		items = append(items, appendQuoted(nil, model.MaskText(item)))
	}
	return append(append([]byte{'['}, bytes.Join(items, []byte{','})...), ']')
}

// sendsMaskBack reports whether a value was copied from where it was masked. Plain text may have stars of its own.
func (w *writer) sendsMaskBack(update *Update, read *fieldValue) bool {
	if read.tag == nil || bytes.IndexByte(read.value.text, '*') < 0 || !model.IsMasked(string(read.value.text)) {
		return false
	} else if read.tag.Kind != model.KindPlain {
		return true
	}
	v := w.view()
	who, known := v.Find(string(update.UserID), string(update.DID))
	old, has := v.Value(read.Name, who)
	return known && has && !old.equal(read.value) && bytes.Equal(old.maskedText(), read.value.text)
}
