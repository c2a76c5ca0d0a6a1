package selection

import (
	"bytes"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/rows"
)

// Naming gives a test of whether a package's row has a value as its key, a phone or an email, hashed
// or not. In a package without a key, any column that is no secret may hold it.
func Naming(columns []model.Column, keyField, value string, normalizer dedup.Normalizer) func(rows.Row) bool {
	type sought struct {
		dedup.Field
		value []byte
	}
	var all []sought
	for at, column := range columns {
		contact := column.Kind == model.KindPhone || column.Kind == model.KindEmail
		if !contact && column.Name != keyField && (keyField != "" || column.Kind == model.KindSecret) {
			continue
		}
		one := sought{dedup.Field{At: at, Kind: column.Kind}, normalizer.Append(nil, column.Kind, []byte(value))}
		if column.Hash != "" {
			one.Kind, one.value = model.KindPlain, AppendDigest(nil, column.Hash, one.value)
		}
		if len(one.value) > 0 {
			all = append(all, one)
		}
	}
	var normal []byte
	return func(row rows.Row) bool {
		for _, one := range all {
			if normal = normalizer.Append(normal[:0], one.Kind, row[one.At]); bytes.Equal(normal, one.value) {
				return true
			}
		}
		return false
	}
}
