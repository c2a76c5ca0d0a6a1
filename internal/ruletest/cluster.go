package ruletest

import (
	"fmt"
	"reflect"
	"strings"

	"crowdpick/internal/model"
)

// formEncryptedContact is an exclusion by a phone or email that is stored encrypted, which a cluster cannot see.
const formEncryptedContact Form = "encrypted contact"

func (w *World) isSeen(c column) bool { return c.cipher == "" || w.without != formEncryptedContact }

// NewClusterCase makes the next rule whose answer a cluster can know. As crowdpick cannot look into
// the cluster, the rule spells out its whole order, and an sql rule its columns.
func (w *World) NewClusterCase() Case {
	w.cluster = true
	defer func() { w.cluster = false }()
	for {
		made, solve := w.newCase()
		w.without = formEncryptedContact
		blind := solve()
		w.without = ""
		if reflect.DeepEqual(blind.Rows, made.Rows) {
			return made
		}
	}
}

// SparkType is the type that a column of a Table has on the cluster.
func SparkType(column model.SourceColumn) string {
	switch column.Type {
	case model.TypeText:
		return "string"
	case model.TypeDateTime:
		return "timestamp"
	}
	return strings.ToLower(column.Declared)
}

// ClusterSources is the config's sections that declare every table as a source of a flow, and the standing lists.
// The server's zone is to be Asia/Shanghai, and the cluster's UTC.
func (w *World) ClusterSources(flow model.FlowName) string {
	config := &strings.Builder{}
	for _, t := range w.Tables() {
		fmt.Fprintf(config, "[sources.%s]\nflow = %q\nkey = %q\n%s", t.Name, flow, t.Key, t.Fields)
		for _, column := range t.Columns {
			fmt.Fprintf(config, "columns.%q = %q\n", column.Name, SparkType(column))
		}
	}
	return config.String() + w.Excludes()
}

// PackageRules gives a rule that picks each of the earlier packages, for a server that must make them itself.
func (w *World) PackageRules() map[model.PackageCode]model.RuleSpec {
	rules := map[model.PackageCode]model.RuleSpec{}
	for _, p := range w.packages {
		rules[p.code] = model.RuleSpec{
			QuotaCode: "orders", ConditionType: model.ConditionSQL, HasHead: &p.hasHead,
			RuleCondition: encode("SELECT * FROM orders WHERE id IN (" + strings.Join(valuesOf(p.rows, "id"), ", ") + ")"),
			SelectFields:  []string{"mobile", "person", "email"}, DistinctFields: []string{"id"},
		}
	}
	return rules
}
