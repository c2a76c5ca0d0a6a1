package query

import (
	"encoding/json"
	"slices"
	"strings"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

const maxQueryBytes = 1 << 20

// Query is the SELECT of an sql rule. It only ever runs in brackets, as a table to read from, where
// no engine takes anything but a query. So the guard is that it cannot get out of them.
type Query struct {
	// Source is the rule's own, on whose database it runs.
	Source *Table
	Text   string
	// Ordered is true if the rows are wanted in the query's own order.
	Ordered bool
	shown   string
	// renamed gives, in capitals, the name that each alias replaces.
	renamed map[string]string
	// ending follows Text within the brackets.
	ending string
}

// SQL is the query as a table in a FROM clause.
func (q *Query) SQL() SQL {
	// The line end closes a last comment.
	return concat(raw("("), SQL{Text: q.Text, Shown: q.shown}, raw("\n"+q.ending+") AS picked"))
}

// Table gives the query's result, whose columns are personal or the key by their names.
func (q *Query) Table(columns []*Column, cfg *config.Config) *Table {
	source := q.Source
	table := &Table{
		Source: source.Source, Database: source.Database, Dialect: source.Dialect, Cluster: source.Cluster, Zone: source.Zone,
		Normalizer: source.Normalizer, Query: q, Columns: columns, Key: columns[0], Keyless: true,
	}
	named := func(name string) int {
		return slices.IndexFunc(columns, func(column *Column) bool { return strings.EqualFold(column.Name, name) })
	}
	if at := named(source.Key.Stored); at >= 0 && source.Key.Stored != "" && named(source.Key.Name) < 0 {
		columns[at].Stored, columns[at].Name = columns[at].Name, source.Key.Name
	}
	for _, column := range columns {
		name := column.Name
		field := personalField(cfg, source, name)
		for hops := len(q.renamed); field.Kind == model.KindPlain && name != "" && hops > 0; hops-- {
			name = q.renamed[strings.ToUpper(name)]
			field = personalField(cfg, source, name)
		}
		if column.Nullable, column.Kind = true, field.Kind; field.AESKey != "" {
			column.Cipher = &field
		}
		if strings.EqualFold(column.Name, source.Key.Name) {
			table.Key, table.Keyless = column, false
		}
	}
	return table
}

// personalField finds a field by its name in any case, as SQL does: in the given source, or else
// the kind that another gives it.
func personalField(cfg *config.Config, own *Table, name string) (found config.Field) {
	for _, column := range own.Columns {
		if own.Direct && column.Kind != model.KindPlain && strings.EqualFold(column.Name, name) {
			return config.Field{Kind: column.Kind}
		}
	}
	for code, source := range cfg.Sources {
		for known, field := range source.Fields {
			if strings.EqualFold(known, name) && code == own.Source {
				return field
			} else if strings.EqualFold(known, name) {
				found.Kind = max(found.Kind, field.Kind)
			}
		}
	}
	return found
}

// renamings finds each "name AS alias" and "name alias" that ends an item of a select list.
func renamings(tokens []string) map[string]string {
	const quotes = "`\"'[]"
	renamed := map[string]string{}
	for i := 2; i+1 < len(tokens); i++ {
		name := tokens[i-1]
		if name == "AS" {
			name = tokens[i-2]
		}
		if end := tokens[i+1]; (end == "," || end == "FROM") && !slices.Contains([]string{",", ".", "SELECT", "DISTINCT"}, name) {
			renamed[strings.Trim(tokens[i], quotes)] = strings.Trim(name, quotes)
		}
	}
	return renamed
}

func (p *planner) fieldKind(name string) model.FieldKind {
	if column := p.own.find(name); column != nil && column.Kind != model.KindPlain {
		return column.Kind
	}
	return p.Config.FieldKind(name)
}

// planQuery puts the result of an sql rule's query in the place of the rule's own table.
func (p *planner) planQuery(plan *Plan, rule model.RuleSpec) error {
	var text string
	if json.Unmarshal(rule.RuleCondition, &text) != nil {
		return refuseQuery(`must be one SELECT as text in quotes, like "SELECT user_id FROM user_info"`)
	} else if len(text) > maxQueryBytes {
		return refuseQuery("is over the limit of %d MiB for a query; put long lists in a file, and use fileurl in the preCondition", maxQueryBytes>>20)
	}
	tokens, statement, err := words(p.own.Dialect, text)
	if err != nil {
		return err
	}
	outer, err := checkSelect(tokens)
	if err != nil {
		return err
	}
	query := &Query{Source: p.own, Text: statement, Ordered: slices.Contains(outer, "ORDER") && len(rule.SortFields) == 0}
	query.shown, query.renamed = model.MaskCode(statement, p.fieldKind), renamings(tokens)
	// Without a limit, a database drops the order of a table in brackets.
	if query.Ordered && p.own.Dialect != (Spark{}) && !slices.Contains(outer, "LIMIT") && !slices.Contains(outer, "FETCH") {
		query.ending = "LIMIT 9223372036854775807"
	}
	plan.fromCode("the query", query.shown)
	if p.own.Cluster {
		p.own = p.assume(query, rule, plainlySelected(p.own, outer))
		return nil
	}
	p.own, err = p.Describe(query)
	return err
}
