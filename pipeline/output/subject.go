package output

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/route"
	"crowdpick/pipeline/sheet"
)

// names is what one config knows of fields, by their folded names.
type names struct {
	config *config.Config
	keys   map[string]bool
	kinds  map[string]model.FieldKind
}

func (o *Outputs) currentNames() *names {
	cfg := o.Config.Get()
	if known := o.names.Load(); known != nil && known.config == cfg {
		return known
	}
	n := &names{config: cfg, keys: map[string]bool{"userid": true, "uid": true}, kinds: map[string]model.FieldKind{}}
	for _, source := range cfg.Sources {
		n.keys[sheet.FoldName(source.Key)] = sheet.FoldName(source.Key) != "id" // That may be anything's.
		for name := range source.Fields {
			n.kinds[sheet.FoldName(name)] = cfg.FieldKind(name)
		}
	}
	o.names.Store(n)
	return n
}

// meaning is what a field's name says of it.
type meaning struct {
	folded string
	kind   model.FieldKind
	isKey  bool
}

// plain writes a key or phone that came as a float, like 5.0, as the person's own.
func (m meaning) plain(text string) string {
	if m.isKey || m.kind == model.KindPhone {
		return whole(text)
	}
	return text
}

func whole(text string) string {
	digits, fraction, _ := strings.Cut(text, ".")
	if sheet.IsDigits([]byte(digits)) && strings.Trim(fraction, "0") == "" {
		return digits
	}
	return text
}

func (n *names) meaningOf(name string) meaning {
	m := meaning{folded: sheet.FoldName(name)}
	m.kind, m.isKey = n.kinds[m.folded], n.keys[m.folded]
	ends := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(m.folded, ending) })
	}
	switch {
	case m.kind != model.KindPlain:
	case ends("phone", "mobile", "phoneno", "mobileno", "phonenumber", "mobilenumber", "手机", "手机号", "手机号码", "电话") || m.folded == "tel":
		m.kind = model.KindPhone
	case ends("email", "emailaddress", "邮箱") || m.folded == "mail":
		m.kind = model.KindEmail
	}
	return m
}

// reader finds the people in one route's events. It is not safe for concurrent use.
type reader struct {
	*names
	key string
	// declared has the kinds that the route or its channel gives to fields, whose sorted paths are in paths.
	declared map[string]model.FieldKind
	paths    []string
	meanings map[string]meaning
}

func (o *Outputs) readerOf(spec model.RouteSpec) *reader {
	r := &reader{names: o.currentNames(), key: spec.Key, declared: map[string]model.FieldKind{}, meanings: map[string]meaning{}}
	settings := r.config.Channels[model.ChannelName(spec.Output)]
	for name, column := range settings.Fields {
		if kind := r.meaningOf(column).kind; kind != model.KindPlain {
			r.declared[name] = kind
		}
	}
	if settings.To != "" {
		r.declared[settings.To] = model.KindEmail
	}
	maps.Copy(r.declared, spec.Kinds)
	r.paths = slices.Sorted(maps.Keys(r.declared))
	return r
}

func (r *reader) meaning(name string) meaning {
	m, known := r.meanings[name]
	if !known {
		m = r.meaningOf(name)
		r.meanings[name] = m
	}
	return m
}

// leaf is a text, number or null at any depth of an event.
type leaf struct {
	meaning
	name, text string
	depth      int
}

// subject is an event as its outputs read it.
type subject struct {
	model.Addressee
	fields map[string]any
	// leaves has the declared fields first, and then the shallowest.
	leaves []leaf
}

func (r *reader) gather(leaves []leaf, name string, value any, depth int) []leaf {
	switch value := value.(type) {
	case map[string]any:
		for name, inner := range value {
			leaves = r.gather(leaves, name, inner, depth+1)
		}
	case []any:
		for _, inner := range value {
			leaves = r.gather(leaves, name, inner, depth)
		}
	case bool:
	default:
		leaves = append(leaves, leaf{r.meaning(name), name, r.meaning(name).plain(strings.TrimSpace(route.TextOf(value))), depth})
	}
	return leaves
}

// subject reads an item's event, once.
func (r *reader) subject(it *item) *subject {
	if it.read == nil {
		it.read = r.read(it.Fields)
	}
	return it.read
}

func (r *reader) read(fields map[string]any) *subject {
	s := &subject{fields: fields}
	if r.key != "" {
		last := r.meaning(r.key[strings.LastIndexByte(r.key, '.')+1:])
		s.Key = whole(s.text(r.key))
		s.leaves = append(s.leaves, leaf{meaning{kind: cmp.Or(r.declared[r.key], last.kind), isKey: true}, r.key, s.Key, 0})
	}
	for _, path := range r.paths {
		if text := s.text(path); text != "" {
			s.leaves = append(s.leaves, leaf{meaning{kind: r.declared[path]}, path, whole(text), 0})
		}
	}
	declared := len(s.leaves)
	s.leaves = r.gather(s.leaves, "", fields, 0)
	slices.SortStableFunc(s.leaves[declared:], func(a, b leaf) int { return cmp.Or(a.depth-b.depth, strings.Compare(a.name, b.name)) })
	if r.key == "" {
		s.Key, _ = s.sole(func(l *leaf) bool { return l.isKey && l.text != "" })
	}
	s.Phone, _ = s.sole(func(l *leaf) bool { return l.kind == model.KindPhone && l.text != "" })
	s.Email, _ = s.sole(func(l *leaf) bool { return l.kind == model.KindEmail && l.text != "" })
	return s
}

func (s *subject) text(path string) string {
	return strings.TrimSpace(route.Event{Fields: s.fields}.Text(path))
}

// sole gives the value of the shallowest leaves that fit. If they differ, as a buyer's and a seller's would, it gives none.
func (s *subject) sole(fits func(*leaf) bool) (text string, found bool) {
	depth := 0
	for i := range s.leaves {
		switch l := &s.leaves[i]; {
		case !fits(l):
		case !found:
			text, depth, found = l.text, l.depth, true
		case l.depth == depth && l.text != text && depth > 0:
			return "", false
		}
	}
	return text, found
}

// column gives what a policy or a channel knows by a column's name: the field of that name or else, for a key,
// phone or email, the person's.
func (r *reader) column(s *subject, name string) (_ string, found bool) {
	m := r.meaning(name)
	if text := s.text(name); text != "" {
		return m.plain(text), true
	}
	own := ""
	switch {
	case m.kind == model.KindPhone:
		own = s.Phone
	case m.kind == model.KindEmail:
		own = s.Email
	case m.isKey && s.Key != s.Phone && s.Key != s.Email:
		own = s.Key
	}
	text, found := s.sole(func(l *leaf) bool { return l.folded == m.folded })
	if own != "" && (text == "" || s.leaves[0].depth == 0 && slices.ContainsFunc(s.leaves, func(l leaf) bool { return l.depth == 0 && l.text == own })) {
		return own, true
	}
	return text, found
}

// spell writes a key, phone or email as it is compared.
func (o *Outputs) spell(value string, isPhone bool) string {
	kind := model.KindPlain
	switch {
	case strings.Contains(value, "@"):
		kind = model.KindEmail
	case isPhone || looksLikePhone(value):
		kind = model.KindPhone
	case sheet.IsDigits([]byte(value)):
		return string(dedup.WholeNumber([]byte(value)))
	}
	return o.normalizer.Text(kind, strings.TrimSpace(value))
}

func looksLikePhone(text string) bool {
	const leastDigits, mostDigits = 10, 17
	digits := 0
	for _, letter := range text {
		if '0' <= letter && letter <= '9' {
			digits++
		} else if !strings.ContainsRune("+ -()", letter) {
			return false
		}
	}
	return leastDigits <= digits && digits <= mostDigits
}
