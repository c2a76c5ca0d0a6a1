package route

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"crowdpick/internal/model"
)

const (
	ellipsis         = "…"
	maxReasonLetters = 400
)

// usualKinds knows personal fields by their names, where nobody has declared them.
var usualKinds = []struct {
	kind model.FieldKind
	name *regexp.Regexp
}{
	{model.KindSecret, model.SecretName},
	{model.KindPhone, regexp.MustCompile(`(?i)phone|mobile|msisdn|^tel$|手机|电话`)},
	{model.KindEmail, regexp.MustCompile(`(?i)mail|邮箱`)},
}

// quotedName finds the names of fields in text that is no JSON.
var quotedName = regexp.MustCompile(`([\pL\d_]+)\\?["']?\s*[:=]`)

func discreet(reason string) string {
	return model.Shorten(model.MaskText(model.CutReason(reason)), maxReasonLetters)
}

// revealing refuses a caller who may not see personal data, and audits one who does.
func (r *Routes) revealing(caller model.Caller, reveal bool, target, what string) error {
	if err := caller.MayReveal(reveal); err != nil || !reveal {
		return err
	}
	return r.Store.Audit(caller.Name, model.AuditEntry{Action: model.AuditEventsRevealed, Target: target, Remark: what})
}

// masker gives the kinds of fields by their last name, in lower case. A nil one reveals.
type masker map[string]model.FieldKind

// masker knows the personal fields of the sources and of all routes, and those of an event that a route maps to one.
func (r *Routes) masker(reveal bool, drafts ...*version) masker {
	if reveal {
		return nil
	}
	m := masker{}
	learn := func(name string, kind model.FieldKind) {
		name = strings.ToLower(name[strings.LastIndexByte(name, '.')+1:])
		m[name] = max(m[name], kind) // A secret outranks the others.
	}
	for _, source := range r.Config.Get().Sources {
		for name, field := range source.Fields {
			learn(name, field.Kind)
		}
	}
	versions := slices.Concat(drafts, r.table.Load().routes)
	for _, v := range versions {
		for name, kind := range v.Kinds {
			learn(name, kind)
		}
	}
	for _, v := range versions {
		for _, field := range v.mapping {
			for _, path := range field.value.Paths() {
				read := path[len(path)-1]
				learn(read, v.Kinds[field.name])
				learn(field.name, m.kindOf(read))
			}
		}
	}
	return m
}

func (m masker) kindOf(name string) model.FieldKind {
	if kind := m[strings.ToLower(name)]; kind != model.KindPlain {
		return kind
	}
	for _, usual := range usualKinds {
		if usual.name.MatchString(name) {
			return usual.kind
		}
	}
	return model.KindPlain
}

func (m masker) reason(text string) string {
	if m == nil {
		return text
	}
	return discreet(text)
}

// event masks JSON, which may be broken or cut short: personal fields with all within them, and whatever else looks personal.
func (m masker) event(text string) string {
	if m == nil {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	var out strings.Builder
	tokens := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true))
	// within has the kind of each open object or list, and next is that of the value to come.
	within, next := []model.FieldKind{model.KindPlain}, model.KindPlain
	for done := 0; ; done = int(tokens.InputOffset()) {
		token, err := tokens.ReadToken()
		if err != nil {
			return out.String() + m.rest(text[done:], next)
		}
		piece := text[done:tokens.InputOffset()]
		container, length := tokens.StackIndex(tokens.StackDepth())
		switch kind := token.Kind(); kind {
		case '{', '[':
			within = append(within, next)
		case '}', ']':
			within = within[:len(within)-1]
			next = within[len(within)-1]
		case '"', '0':
			value, isName := token.String(), container == '{' && length%2 == 1
			masked := next.Mask(value)
			if isName || next == model.KindPlain {
				masked = m.loose(value)
			}
			if next = within[len(within)-1]; isName {
				next = max(next, m.kindOf(value))
			}
			if masked != value {
				quoted, _ := jsontext.AppendQuote(nil, masked)
				piece = piece[:len(piece)-len(strings.TrimLeft(piece, ",: \t\r\n"))] + string(quoted)
			}
		default:
			next = within[len(within)-1]
		}
		out.WriteString(piece)
	}
}

// rest masks what follows the part that could be read.
func (m masker) rest(text string, next model.FieldKind) string {
	if next != model.KindPlain && text != "" {
		return ellipsis
	}
	return m.loose(strings.ToValidUTF8(text, "\uFFFD"))
}

// loose masks text whose structure is not known. It ends where a personal field seems to begin.
func (m masker) loose(text string) string {
	for _, at := range quotedName.FindAllStringSubmatchIndex(text, -1) {
		if m.kindOf(text[at[2]:at[3]]) != model.KindPlain {
			return model.MaskText(text[:at[1]]) + ellipsis
		}
	}
	return model.MaskText(text)
}
