package intake

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/sheet"
)

// table is an open file, with the columns that its package is to have.
type table struct {
	config  *config.Config
	reader  *sheet.Reader
	columns []model.Column
	key     int
	// keys are the candidates for key, best first.
	keys []sheet.Candidate
	// doubt is set if the file can be read in two ways.
	doubt   *sheet.Problem
	content io.Closer
}

// openTable proposes columns that agree with the config, so that the package can be compared with picked ones.
// It takes over the closing of content.
func openTable(ctx context.Context, cfg *config.Config, content io.ReadCloser, options sheet.Options) (*table, error) {
	reader, err := sheet.Open(ctx, content, options)
	if err != nil {
		content.Close()
		return nil, err
	}
	t := &table{config: cfg, reader: reader, content: content, keys: reader.Keys, doubt: reader.Doubt, columns: slices.Clone(reader.Columns), key: reader.Key}
	if len(t.columns) == 0 {
		t.close()
		return nil, errNobody
	}
	keys, fields := configuredNames(cfg)
	for at := range t.columns {
		column := &t.columns[at]
		column.Name = strings.Join(strings.FieldsFunc(column.Name, func(letter rune) bool { return unicode.IsSpace(letter) || unicode.IsControl(letter) }), " ")
		if reader.HeaderLine == 0 {
			column.Name = t.madeUpName(*column, fields)
		} else if known := find(fields, column.Name); known >= 0 {
			column.Name, column.Kind, t.doubt = fields[known], cfg.FieldKind(fields[known]), nil
		}
	}
	for at, column := range t.columns {
		if slices.Contains(keys, column.Name) && !reader.HasGaps(at) {
			t.key, t.keys = at, []sheet.Candidate{{At: at}}
			break
		}
	}
	return t, nil
}

// close has nothing to report: the next start clears away what is left.
func (t *table) close() { _, _ = t.reader.Close(), t.content.Close() }

// configuredNames gives the keys of all sources, and those together with their fields.
func configuredNames(cfg *config.Config) (keys, fields []string) {
	for _, source := range cfg.Sources {
		keys = append(keys, source.Key)
		fields = slices.AppendSeq(append(fields, source.Key), maps.Keys(source.Fields))
	}
	slices.Sort(fields)
	return keys, slices.Compact(fields)
}

// madeUpName calls a file's only phone or email column what the config calls its only one.
func (t *table) madeUpName(column model.Column, fields []string) string {
	others := slices.DeleteFunc(slices.Clone(t.columns), func(other model.Column) bool { return other.Kind != column.Kind })
	if column.Kind == model.KindPlain || len(others) > 1 {
		return column.Name
	}
	alike := slices.DeleteFunc(slices.Clone(fields), func(field string) bool { return t.config.FieldKind(field) != column.Kind })
	if len(alike) == 1 {
		return alike[0]
	}
	return string(column.Kind)
}

// find gives the place of a name, or else of its first other spelling, or -1.
func find(names []string, name string) int {
	if at := slices.Index(names, name); at >= 0 {
		return at
	}
	return slices.IndexFunc(names, func(other string) bool { return sheet.SameName(other, name) })
}

func (t *table) names() []string { return model.PackageFile{Columns: t.columns}.ColumnNames() }

func (t *table) place(field, name string) (int, error) {
	if at := find(t.names(), name); at >= 0 {
		return at, nil
	}
	return 0, model.Invalid(field, "%s", model.MaskText(model.Unknown("column", name, t.names())))
}

// setColumns takes the caller's columns, if any. One that is named as a personal field is never plain.
func (t *table) setColumns(given []model.Column) (err error) {
	if len(given) == 0 {
		return nil
	}
	if len(given) != len(t.columns) {
		return model.Invalid("columns", "has %d entries, and the file has %d columns; give one for each", len(given), len(t.columns))
	}
	t.columns = nil
	for at, column := range given {
		place := fmt.Sprintf("columns[%d].", at)
		if column.Name, err = model.CleanName(place+"name", column.Name); err != nil {
			return err
		}
		if find(t.names(), column.Name) >= 0 {
			return model.Invalid(place+"name", "%s names an earlier column too; give each its own name", model.Quote(column.Name))
		}
		column.Kind, err = t.kindOf(place+"kind", column)
		if err == nil && column.Hash != "" {
			err = model.OneOf(place+"hash", "function", column.Hash, model.HashNames)
		}
		if err != nil {
			return err
		}
		t.columns = append(t.columns, column)
	}
	return nil
}

// kindOf refuses to make a configured field plain, since it would then be shown unmasked and be compared with nothing.
func (t *table) kindOf(field string, column model.Column) (model.FieldKind, error) {
	configured := t.config.FieldKind(column.Name)
	switch {
	case column.Kind == model.KindPlain:
		return configured, nil
	case column.Kind != model.SaidPlain:
		return column.Kind, model.OneOf(field, "kind", column.Kind, append([]model.FieldKind{model.SaidPlain}, model.PersonalKinds...))
	case configured != model.KindPlain:
		return "", model.Invalid(field, "%s is of kind %s in the config, so it cannot be plain under that name; rename the column too (--rename)", model.Quote(column.Name), configured)
	}
	return model.KindPlain, nil
}

// setKey takes "" for no key.
func (t *table) setKey(name string) (err error) {
	if t.key = sheet.NoKey; name != "" {
		t.key, err = t.place("keyField", name)
	}
	return err
}

func (t *table) keyField() string {
	if t.key == sheet.NoKey {
		return ""
	}
	return t.columns[t.key].Name
}

// each is sheet.Reader.Each, by the columns as they now are. A row of nothing but placeholders such as N/A is an empty one.
func (t *table) each(ctx context.Context, use func(rows.Row) error, skip func(*sheet.Problem) error) error {
	t.reader.Key = t.key
	for at, column := range t.columns {
		if column.Hash != "" {
			column.Kind = model.KindPlain // The digest of a phone is not checked as a phone.
		}
		t.reader.Columns[at] = model.Column{Name: column.Name, Kind: column.Kind}
	}
	return t.reader.Each(ctx, func(_ int, row rows.Row) error {
		if !slices.ContainsFunc(row, func(value []byte) bool { return len(value) > 0 }) {
			return nil
		}
		return use(row)
	}, skip)
}
