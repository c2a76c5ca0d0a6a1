package health

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/sheet"
)

func warningProbe(name, format string, args ...any) probe {
	return probe{name, func(context.Context) (string, error) { return "", warning(fmt.Sprintf(format, args...)) }}
}

// keyProbes warns where the names of keys may mix people up, or keep the same ones apart.
func keyProbes(cfg *config.Config) (probes []probe) {
	names := cfg.SourceNames()
	for i, name := range names {
		key := cfg.Sources[name].Key
		if at := slices.IndexFunc(names[:i], func(other model.QuotaCode) bool { return cfg.Sources[other].Key == key }); at >= 0 && sheet.NamesAnyID(key) {
			probes = append(probes, warningProbe("key of "+string(name),
				"it is %s, as in %s, so both count as the same people; set key to a name that says whose it is, and key_column = %[1]q", key, names[at]))
		}
	}
	for _, name := range cfg.ExcludeNames() {
		probes = append(probes, strangers(cfg, "keys of exclusion "+string(name), cfg.Excludes[name].Source, cfg.Excludes[name].Field)...)
	}
	for _, name := range cfg.UnsubscribeNames() {
		probes = append(probes, strangers(cfg, "keys of unsubscribes "+name, cfg.Unsubscribes[name].Source, cfg.Unsubscribes[name].Value)...)
	}
	key := cfg.PeopleKey(model.ProfileSource)
	if len(cfg.Excludes) > 0 && len(names) > 0 && !slices.ContainsFunc(names, func(name model.QuotaCode) bool { return cfg.Sources[name].Key == key }) {
		probes = append(probes, warningProbe("key of the profiles", "no source has it, so an exclusion cannot follow a person to their profile; set profiles.source_key"))
	}
	return probes
}

// strangers warns of a list of keys, which stops those values in every source, if some sources call their key otherwise.
func strangers(cfg *config.Config, name string, list model.QuotaCode, field string) []probe {
	source := cfg.Sources[list]
	if field != source.Key || source.Fields[field].Kind != model.KindPlain {
		return nil
	}
	var others []string
	for _, code := range cfg.SourceNames() {
		if other := cfg.Sources[code]; other.Key != field && other.Fields[other.Key].Kind == model.KindPlain {
			others = append(others, fmt.Sprintf("%s.%s", code, other.Key))
		}
	}
	if len(others) == 0 {
		return nil
	}
	return []probe{warningProbe(name, "its %s is also matched against %s; give the keys one name if they are the same people's, and else let the list go by phone or email",
		field, strings.Join(others, ", "))}
}
