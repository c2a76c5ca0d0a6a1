package selection

import (
	"slices"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/rows"
)

// Sought is values to be found in a package's rows, as its columns spell or hash them.
type Sought struct {
	columns    []model.Column
	normalizer dedup.Normalizer
	// values has an entry for each column.
	values [][]string
	normal []byte
}

// NewSought makes a Sought that is in no row yet.
func NewSought(columns []model.Column, normalizer dedup.Normalizer) *Sought {
	return &Sought{columns: columns, normalizer: normalizer, values: make([][]string, len(columns))}
}

// Add looks for values in the column at a place.
func (s *Sought) Add(at int, values ...string) {
	for _, value := range values {
		spelt := s.normalizer.Append(nil, s.columns[at].Kind, []byte(value))
		if hash := s.columns[at].Hash; hash != "" {
			spelt = AppendDigest(nil, hash, spelt)
		}
		if len(spelt) > 0 && !slices.Contains(s.values[at], string(spelt)) {
			s.values[at] = append(s.values[at], string(spelt))
		}
	}
}

// AddAnywhere looks for a value as the key, a phone or an email. In a package that has none of these,
// any column that is no secret may hold it.
func (s *Sought) AddAnywhere(keyField, value string) {
	names := func(column model.Column) bool {
		return column.Name == keyField || column.Kind == model.KindPhone || column.Kind == model.KindEmail
	}
	nameless := !slices.ContainsFunc(s.columns, names)
	for at, column := range s.columns {
		if names(column) || nameless && column.Kind != model.KindSecret {
			s.Add(at, value)
		}
	}
}

// In reports whether a row has any of the values.
func (s *Sought) In(row rows.Row) bool {
	for at, values := range s.values {
		if len(values) == 0 {
			continue
		}
		s.normal = s.normalizer.Append(s.normal[:0], dedup.KindOf(s.columns[at]), row[at])
		if slices.Contains(values, string(s.normal)) {
			return true
		}
	}
	return false
}
