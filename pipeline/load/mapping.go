package load

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

// The fields that tell the person, and the one that holds an update's tags.
const (
	userField   = "userId"
	deviceField = "did"
	tagsField   = "tags"
)

// mapping joins a reader to a writer.
type mapping struct {
	written layout
	// from has the place in a read row of each written field.
	from []int
}

func (l layout) names() (names []string) {
	for _, f := range l.fields {
		names = append(names, f.Name)
	}
	return names
}

// at gives the place of the field of exactly this name, or -1.
func (l layout) at(name string) int {
	return slices.IndexFunc(l.fields, func(f field) bool { return f.Name == name })
}

// find is at for a name that people have typed.
func (l layout) find(name string) int {
	if at := l.at(name); at >= 0 {
		return at
	}
	return slices.IndexFunc(l.fields, func(f field) bool { return strings.EqualFold(f.Name, name) })
}

func newMapping(spec config.LoadSpec, read layout) (m mapping, _ error) {
	m.written = layout{isJSON: read.isJSON}
	for _, pair := range pairs(spec, read) {
		at := read.find(pair[1])
		if at < 0 {
			return m, fmt.Errorf("%s; mend the load's fields", model.MaskText(model.Unknown("column", pair[1], read.names())))
		}
		written := read.fields[at]
		if written.Name = pair[0]; written.Name == userField || m.written.key == "" && read.fields[at].Name == read.key {
			m.written.key = written.Name
		}
		m.written.fields, m.from = append(m.written.fields, written), append(m.from, at)
	}
	if spec.To.Profiles() && m.written.at(userField) < 0 && m.written.at(deviceField) < 0 {
		return m, fmt.Errorf(`no column is known to tell the person; write fields.%s = "COLUMN", with one of %s`, userField, model.MaskText(strings.Join(read.names(), ", ")))
	}
	return m, nil
}

// pairs lists the written and the read name of each field. Profiles get the ids unasked, and nobody gets a secret or a withheld contact unasked.
func pairs(spec config.LoadSpec, read layout) (all [][2]string) {
	ids := spec.To.Profiles() && spec.Fields[userField]+spec.Fields[deviceField] == ""
	for _, f := range read.fields {
		switch {
		case ids && f.Name == read.key && f.Name != deviceField:
			all = append(all, [2]string{userField, f.Name})
		case ids && f.Name == deviceField, len(spec.Fields) == 0 && f.Kind != model.KindSecret && !f.Withheld:
			all = append(all, [2]string{f.Name, f.Name})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Fields)) {
		all = append(all, [2]string{name, spec.Fields[name]})
	}
	return all
}
