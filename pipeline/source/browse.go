package source

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
)

const (
	sampledRows    = 10_000
	commonValues   = 30
	maxCommonBytes = 200
	browseTimeout  = 20 * time.Second
)

// Sources describes every source. One that cannot be described now says why.
func (c *Catalog) Sources(ctx context.Context) model.List[model.Source] {
	ctx, cancel := context.WithTimeout(ctx, browseTimeout)
	defer cancel()
	session := c.NewSession()
	defer session.Close()
	list := model.List[model.Source]{Items: []model.Source{}}
	for _, name := range c.names() {
		described, _, err := session.browse(ctx, name)
		if err != nil {
			described.Error = err.Error()
		}
		list.Items = append(list.Items, described)
	}
	return list
}

func (s *Session) browse(ctx context.Context, name model.QuotaCode) (model.Source, *query.Table, error) {
	configured, _ := s.catalog.config.SourceOf(name)
	described := model.Source{QuotaCode: name, Database: string(configured.Database), Flow: configured.Flow, Table: configured.Table, Key: configured.Key, Columns: []model.SourceColumn{}}
	table, err := s.Table(ctx, "quotaCode", name)
	if err != nil {
		return described, nil, err
	}
	described.EstimatedRows = table.EstimatedRows
	for _, column := range table.Columns {
		described.Columns = append(described.Columns, model.SourceColumn{
			Name: column.Name, Type: column.Type, Declared: column.Declared, Kind: column.Kind,
			Nullable: column.Nullable, Indexed: column.Indexed, Encrypted: column.Cipher != nil,
		})
	}
	return described, table, nil
}

// Source describes one source, with the common values of its first rows.
func (c *Catalog) Source(ctx context.Context, name model.QuotaCode) (model.Source, error) {
	if _, known := c.config.SourceOf(name); !known && name != "" {
		return model.Source{}, model.Errorf(model.CodeNotFound, "%s", model.Unknown("source", name, c.names()))
	}
	session := c.NewSession()
	defer session.Close()
	described, table, err := session.browse(ctx, name)
	if err != nil {
		return described, err
	}
	scan := query.Scan{Table: table, Where: query.Const(true)}
	scan.Fields = slices.DeleteFunc(slices.Clone(table.Columns), func(column *query.Column) bool {
		return column == table.Key || column.Kind != model.KindPlain || table.Direct && column.Name == model.ProfileDevice
	})
	if len(scan.Fields) == 0 || table.Cluster {
		return described, nil
	}
	statement, tallies := scan.Compile(), make([]map[string]int64, len(scan.Fields))
	for i := range tallies {
		tallies[i] = map[string]int64{}
	}
	err = session.Stream(ctx, table, statement.First(sampledRows), func(row rows.Row) error {
		described.Sampled++
		for i, at := range statement.FieldAt {
			if row[at] != nil && len(row[at]) <= maxCommonBytes && utf8.Valid(row[at]) {
				tallies[i][string(row[at])]++
			}
		}
		return nil
	})
	for i, column := range scan.Fields {
		described.Columns[slices.Index(table.Columns, column)].CommonValues = mostCommon(tallies[i])
	}
	return described, err
}

func mostCommon(tally map[string]int64) (common []model.CommonValue) {
	values := slices.SortedFunc(maps.Keys(tally), func(a, b string) int { return cmp.Or(cmp.Compare(tally[b], tally[a]), cmp.Compare(a, b)) })
	for _, value := range values[:min(len(values), commonValues)] {
		common = append(common, model.CommonValue{Value: value, Count: tally[value]})
	}
	return common
}
