package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

// A table shows this much of a column's common values; JSON has them whole.
const (
	shownValues       = 5
	shownValueLetters = 24
)

func sourceCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "source",
		Short:   "Show the tables that rules select from",
		Example: "  crowdpick source list\n  crowdpick source detail user_info",
	}, sourceList(r), sourceDetail(r))
}

func sourceList(r *remote) *cobra.Command {
	return listAllVerb(r, &cobra.Command{
		Use:     "list",
		Short:   "List the sources",
		Long:    "Each has its database or flow, and the reason if it cannot be read.",
		Example: "  crowdpick source list",
		Args:    takes(),
	}, (*client.Client).Sources, []string{"SOURCE", "DATABASE", "TABLE", "KEY", "ROWS", "COLUMNS"}, func(source model.Source) []string {
		columns := fmt.Sprint(len(source.Columns))
		if source.Error != "" {
			columns = "✗ " + source.Error
		}
		if source.Flow != "" {
			source.Database = "cluster, flow " + string(source.Flow)
		}
		return []string{string(source.QuotaCode), source.Database, source.Table, source.Key, estimate(source), columns}
	})
}

func sourceDetail(r *remote) *cobra.Command {
	return r.verb(&cobra.Command{
		Use:     "detail SOURCE",
		Short:   "Show a source's columns, with their types and common values",
		Long:    "The common values are those of its first 10,000 rows. A source on the cluster has none.",
		Example: "  crowdpick source detail user_info",
		Args:    takes("SOURCE"),
	}, func(ctx context.Context, c call) error {
		source, err := c.api.Source(ctx, model.QuotaCode(c.args[0]))
		if err != nil {
			return err
		}
		var facts table
		facts.fact("Source", string(source.QuotaCode))
		facts.fact("Database", source.Database)
		facts.fact("Flow", string(source.Flow))
		facts.fact("Table", source.Table)
		facts.fact("Rows", estimate(source))
		header := []string{"COLUMN", "TYPE", "DECLARED", "NOTES", "COMMON IN " + display.Count(source.Sampled) + " ROWS"}
		if source.Flow != "" {
			header = header[:len(header)-1]
		}
		return c.print(source, facts, tableOf(source.Columns, header, func(column model.SourceColumn) []string {
			return []string{column.Name, string(column.Type), column.Declared, columnNotes(column, source.Key), commonValues(column)}
		}))
	})
}

func estimate(source model.Source) string {
	if source.EstimatedRows == 0 {
		return ""
	}
	return "~" + display.Count(source.EstimatedRows)
}

func columnNotes(column model.SourceColumn, key string) string {
	var notes []string
	add := func(holds bool, note string) {
		if holds {
			notes = append(notes, note)
		}
	}
	add(column.Name == key, "key")
	add(column.Kind != model.KindPlain, string(column.Kind))
	add(column.Encrypted, "encrypted")
	add(column.Indexed, "indexed")
	add(!column.Nullable, "not null")
	return strings.Join(notes, ", ")
}

func commonValues(column model.SourceColumn) string {
	var values []string
	for _, common := range column.CommonValues[:min(len(column.CommonValues), shownValues)] {
		values = append(values, fmt.Sprintf("%s (%s)", cmp.Or(model.Shorten(common.Value, shownValueLetters), `""`), display.Count(common.Count)))
	}
	if len(column.CommonValues) > shownValues {
		values = append(values, "…")
	}
	return strings.Join(values, ", ")
}
