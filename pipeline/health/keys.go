package health

import (
	"context"
	"fmt"
	"slices"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/sheet"
)

// keyProbes warns where the names of keys may tie different people together.
func keyProbes(cfg *config.Config) (probes []probe) {
	warn := func(name, format string, args ...any) {
		probes = append(probes, probe{name, func(context.Context) (string, error) { return "", warning(fmt.Sprintf(format, args...)) }})
	}
	names := cfg.SourceNames()
	for i, name := range names {
		key := cfg.Sources[name].Key
		if at := slices.IndexFunc(names[:i], func(other model.QuotaCode) bool { return cfg.Sources[other].Key == key }); at >= 0 && sheet.NamesAnyID(key) {
			warn("key of "+string(name), `it is %s, as in %s, so both count as the same people; say whose it is, as in key = "customer_id" with key_column = %[1]q`, key, names[at])
		}
	}
	for _, name := range cfg.ExcludeNames() {
		list := cfg.Excludes[name]
		source := cfg.Sources[list.Source]
		if !list.Always || list.Field != source.Key || source.Fields[source.Key].Kind != model.KindPlain {
			continue
		}
		if at := slices.IndexFunc(names, func(other model.QuotaCode) bool { return cfg.Sources[other].Key != source.Key }); at >= 0 {
			warn("keys of exclusion "+string(name), "its %s is also matched against the %s of %s; give both keys one name if they are the same people's, and else name the list in rules in place of always",
				source.Key, cfg.Sources[names[at]].Key, names[at])
		}
	}
	return probes
}
