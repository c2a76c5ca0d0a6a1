package query

import (
	"fmt"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

// rowNumberColumn keeps the order of an sql rule's query through the joins that follow it.
const rowNumberColumn = "crowdpick_row"

func (c *compiler) cluster() ClusterDialect { return c.dialect.(ClusterDialect) }

// identity is a column as sets compare it.
func (c *compiler) identity(column *Column, kind model.FieldKind) string {
	normal := c.dialect.normal(column, kind, c.table.Normalizer)
	if column.Type == model.TypeText && column.Declared == "string" {
		return normal
	}
	return c.cluster().asText(normal)
}

// view gives the name under which the cluster reads a set of this machine's.
func (c *compiler) view(set *Set) string {
	at := slices.IndexFunc(*c.shipped, func(other *Set) bool {
		return other == set || other.Table == set.Table && set.Table.List != nil && other.Kind == set.Kind
	})
	if at < 0 {
		at, *c.shipped = len(*c.shipped), append(*c.shipped, set)
	}
	return ListView(at)
}

// clusterMember joins on any column, since a cluster hashes what it joins.
func (c *compiler) clusterMember(node Member) SQL {
	set, own := node.Set, c.identity(node.Column, node.Set.Kind)
	if !set.Table.Cluster {
		return raw(own + " IN (SELECT `value` FROM " + c.view(set) + ")")
	}
	inner := c.on(set.Table)
	return concat(raw("NULLIF("+own+", '') IN (SELECT "+inner.identity(set.Column, set.Kind)), inner.from(set.Where), raw(")"))
}

// selectList is the named expressions of a SELECT.
type selectList []SQL

func (l *selectList) add(prefix string, expression SQL) (name string) {
	name = fmt.Sprint(prefix, len(*l)+1)
	*l = append(*l, concat(expression, raw(" AS "+name)))
	return name
}

// write composes the statements. Both read the same judged rows: one keeps, and one tells whom that drops.
func (j *jobPlanner) write() *Job {
	job := &Job{Code: j.code, Distinct: []string{}}
	var chosen selectList
	var fields []string
	for i, column := range j.returned {
		job.Fields = append(job.Fields, column.Name)
		fields = append(fields, chosen.add("field", j.sources[i])+" AS "+quote(column.Name))
	}
	order := j.order(&chosen)
	person := chosen.add("person", raw(j.cluster().asText(j.dialect.key(j.own.Key))))
	var kept, groups, drops []string
	if len(j.bars) > 0 {
		reason, matched := j.reasons(job, &chosen)
		kept, groups = append(kept, reason+" IS NULL"), append(groups, reason+" IS NULL")
		drops = append(drops, fmt.Sprintf("SELECT DISTINCT %s, %s, %s FROM chosen WHERE %[2]s IS NOT NULL", person, reason, matched))
	}
	from, ranked := "chosen", ""
	if !j.unfinished {
		var blanks, values []string
		for _, column := range j.plan.Distinct {
			same := chosen.add("same", raw("COALESCE("+j.identity(column, column.Kind)+", '')"))
			job.Distinct, groups = append(job.Distinct, column.Name), append(groups, same)
			blanks, values = append(blanks, same+" = ''"), append(values, unlessSecret(column, same))
		}
		window := fmt.Sprintf("OVER (PARTITION BY %s ORDER BY %s)", strings.Join(groups, ", "), order)
		from, ranked = "ranked", fmt.Sprintf(",\nranked AS (SELECT *, ROW_NUMBER() %s AS place, FIRST_VALUE(%s) %[1]s AS holder FROM chosen)", window, person)
		first := "(place = 1 OR " + strings.Join(blanks, " AND ") + ")"
		// A person's own further rows are no news, and could be billions.
		duplicate := append(slices.Clone(kept), "NOT "+first, "("+person+" = holder) IS NOT TRUE")
		drops = append(drops, fmt.Sprintf("SELECT %s, '%s', %s FROM ranked%s", person, model.DropDuplicate, strings.Join(values, " || '|' || "), whereAll(duplicate)))
		kept = append(kept, first)
	}
	judged := concat(raw("WITH chosen AS (SELECT "), joinSQL(chosen, ", "), j.from(j.relax(j.plan.Where, true)), raw(")"+ranked+"\n"))
	keep := concat(judged, raw(fmt.Sprintf("SELECT %s FROM %s%s ORDER BY %s", strings.Join(fields, ", "), from, whereAll(kept), order)))
	if j.plan.Limit > 0 && !j.unfinished {
		keep = keep.First(int(min(j.plan.Limit, 1<<31-1)))
	}
	job.SQL, job.Shown = inline(j.cluster(), keep), keep.Shown
	if parts := j.dropParts(drops); len(parts) > 0 {
		job.Drops = inline(j.cluster(), concat(judged, joinSQL(parts, "\nUNION ALL ")))
	}
	job.Shipped = *j.shipped
	return job
}

func whereAll(conditions []string) string {
	if len(conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}

// unlessSecret is an expression for the side file, where no secret is kept.
func unlessSecret(column *Column, expression string) string {
	if column.Kind == model.KindSecret || column.isEncrypted() {
		return "'" + model.KindSecret.Mask("a secret") + "'"
	}
	return expression
}

// order adds what the rows are ordered by, and gives the terms.
func (j *jobPlanner) order(chosen *selectList) string {
	if len(j.plan.Order) == 0 {
		return chosen.add("sort", raw(rowNumberColumn))
	}
	var terms []string
	for _, sort := range j.plan.Order {
		direction := map[bool]string{false: " NULLS LAST", true: " DESC NULLS LAST"}[sort.Descending]
		terms = append(terms, chosen.add("sort", raw(j.dialect.sortable(sort.Column)))+direction)
	}
	return strings.Join(terms, ", ")
}

// reasons adds why a row is excluded, or NULL, and the value that matched.
func (j *jobPlanner) reasons(job *Job, chosen *selectList) (reason, matched string) {
	reasons, values := []SQL{raw("CASE")}, []SQL{raw("CASE")}
	for _, bar := range j.bars {
		when := concat(raw(" WHEN "), j.condition(bar.Node), raw(" THEN "))
		for len(job.exclusions) < len(*j.shipped) {
			job.exclusions = append(job.exclusions, bar.exclusion)
		}
		value := unlessSecret(bar.Column, "COALESCE("+j.identity(bar.Column, bar.Column.Kind)+", '')")
		reasons = append(reasons, when, raw("'"+string(bar.reason)+"'"))
		values = append(values, when, bind(&Column{}, bar.exclusion+"|"), raw(" || "+value))
	}
	end := raw(" END")
	return chosen.add("reason", concat(append(reasons, end)...)), chosen.add("matched", concat(append(values, end)...))
}

// dropParts adds the selected people who have no row.
func (j *jobPlanner) dropParts(drops []string) (parts []SQL) {
	for _, drop := range drops {
		parts = append(parts, raw(drop))
	}
	var rowless []SQL
	for _, scan := range j.plan.Rowless {
		if c := j.on(scan.Table); !c.local(scan.Where) {
			rowless = append(rowless, concat(raw("SELECT "+c.identity(scan.Keys[0], j.plan.KeyKind)+" AS person"), c.from(scan.Where)))
		}
	}
	if len(rowless) == 0 {
		return parts
	}
	head := fmt.Sprintf("SELECT DISTINCT person, '%s', '' FROM (", model.DropNoRow)
	return append(parts, concat(raw(head), joinSQL(rowless, " UNION ALL "), raw(") AS rowless WHERE person <> ''")))
}
