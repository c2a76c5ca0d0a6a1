package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

// Screen is the lists that apply always, as they bear on a finished package.
type Screen struct {
	// Columns stands for the package's, in their order. A hashed one is planned as if it were not.
	Columns    []*Column
	Exclusions []Exclusion
	// Unapplied words each list that cannot be applied.
	Unapplied []string
}

// NewScreen plans a Screen. source is the package's, if it has one.
func NewScreen(file model.PackageFile, source model.QuotaCode, env Env) (*Screen, error) {
	screen := &Screen{}
	for _, column := range file.Columns {
		if column.Hash != "" {
			_, column.Name, _ = SplitCall(column.Name)
		}
		screen.Columns = append(screen.Columns, &Column{Name: column.Name, Type: model.TypeText, Kind: cmp.Or(column.Kind, env.Config.FieldKind(column.Name))})
	}
	for _, name := range env.Config.ExcludeNames() {
		list := env.Config.Excludes[name]
		if !list.Always {
			continue
		}
		if env.Config.Sources[list.Source].Flow != "" {
			screen.Unapplied = append(screen.Unapplied, fmt.Sprintf("the list %s is on the cluster, so it is applied when picking and not when sending", name))
			continue
		}
		before := len(screen.Exclusions)
		if err := screen.add(name, list, file.KeyField, source, env); err != nil {
			return nil, UnreadExclusion(string(name), err)
		}
		if len(screen.Exclusions) == before {
			screen.Unapplied = append(screen.Unapplied, fmt.Sprintf("the list %s goes by %s, which no column of this package leads to, so it stops nobody", name, model.Quote(list.Field)))
		}
	}
	return screen, nil
}

func (s *Screen) named(name string) *Column {
	if at := slices.IndexFunc(s.Columns, func(column *Column) bool { return strings.EqualFold(column.Name, name) }); at >= 0 {
		return s.Columns[at]
	}
	return nil
}

// keyNames gives the keys by which the package's people may be known: that of its source, or else
// those that it has as columns, or else any.
func (s *Screen) keyNames(cfg *config.Config, source model.QuotaCode) []string {
	if _, known := cfg.SourceOf(source); known {
		return []string{cfg.PeopleKey(source)}
	}
	var all []string
	for _, source := range cfg.Sources {
		all = append(all, source.Key)
	}
	slices.Sort(all)
	all = slices.Compact(all)
	if present := slices.DeleteFunc(slices.Clone(all), func(key string) bool { return s.named(key) == nil }); len(present) > 0 {
		return present
	} else if len(all) == 0 {
		return []string{""}
	}
	return all
}

func (s *Screen) add(name model.ExcludeName, list config.Exclude, keyField string, source model.QuotaCode, env Env) error {
	if column := s.named(list.Field); column != nil {
		column.Name = list.Field
	}
	for _, keyName := range s.keyNames(env.Config, source) {
		own := &Table{Normalizer: env.Normalizer, Returned: true, Columns: s.Columns, Key: s.named(keyName)}
		if key := s.named(keyField); own.Key == nil && key != nil && key.Kind == env.Config.FieldKind(keyName) {
			own.Key = key
		} else if own.Key == nil {
			own.Key, own.Keyless = s.Columns[0], true
		}
		if err := takeTypes(own, cmp.Or(source, sourceKeyedBy(env.Config, keyName)), env); err != nil {
			return err
		}
		exclusion, err := (&planner{Env: env, own: own, keyName: keyName}).standing(name, list)
		if err != nil {
			return err
		}
		if len(exclusion.Named)+len(exclusion.Contacts) > 0 {
			s.Exclusions = append(s.Exclusions, exclusion)
		}
	}
	return nil
}

// sourceKeyedBy stands in for the source of a package that has none.
func sourceKeyedBy(cfg *config.Config, key string) model.QuotaCode {
	for _, name := range cfg.SourceNames() {
		if source := cfg.Sources[name]; source.Key == key && source.Flow == "" {
			return name
		}
	}
	return ""
}

// takeTypes learns from the package's source which columns hold integers, in which leading zeros do not count.
func takeTypes(own *Table, source model.QuotaCode, env Env) error {
	if _, known := env.Config.Sources[source]; !known {
		return nil
	}
	table, err := env.Table("quotaCode", source)
	if err != nil {
		return err
	}
	for _, column := range own.Columns {
		if original := table.find(column.Name); original != nil && original.Type == model.TypeInteger && !original.Padded && column.Kind == model.KindPlain {
			column.Type = model.TypeInteger
		}
	}
	return nil
}
