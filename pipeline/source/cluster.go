package source

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
)

var sparkTypes = map[string]model.ColumnType{
	"string": model.TypeText, "varchar": model.TypeText, "char": model.TypeText, "array": model.TypeText,
	"boolean": model.TypeInteger, "tinyint": model.TypeInteger, "smallint": model.TypeInteger, "int": model.TypeInteger,
	"integer": model.TypeInteger, "bigint": model.TypeInteger, "long": model.TypeInteger,
	"decimal": model.TypeDecimal, "float": model.TypeFloat, "double": model.TypeDouble,
	// The executor's session is in the table's zone.
	"date": model.TypeDate, "timestamp": model.TypeDateTime, "timestamp_ntz": model.TypeDateTime,
}

// declared describes a table on the cluster by what the config says of it.
func (s *Session) declared(_ context.Context, table *query.Table, source config.Source) (unique []*query.Column, err error) {
	cluster := s.catalog.config.Azkaban
	table.Cluster, table.Dialect, table.Zone = true, query.Spark{}, cluster.Timezone.Location
	if cluster.Flows[source.Flow].Engine == model.EngineSQLite {
		table.Dialect = query.SQLite{}
	}
	for _, name := range slices.Sorted(maps.Keys(source.Columns)) {
		declared := strings.ToLower(strings.TrimSpace(source.Columns[name]))
		word := declared[:strings.IndexAny(declared+"(", "(<")]
		if err := model.OneOf(fmt.Sprintf("sources.%s.columns.%s", table.Source, name), "type", word, slices.Sorted(maps.Keys(sparkTypes))); err != nil {
			return nil, model.Lasting("source.config", fmt.Errorf("%w (mend the config)", err))
		}
		table.Columns = append(table.Columns, &query.Column{Name: name, Type: sparkTypes[word], Declared: declared, Nullable: true})
	}
	return nil, nil
}
