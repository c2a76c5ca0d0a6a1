package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

// Exclude is an [excludes.NAME] section: a standing list of people who are not to be picked.
type Exclude struct {
	Source model.QuotaCode `toml:"source"`
	// File is a path on this machine or, after "ftp:", on the FTP server.
	File   string `toml:"file"`
	Field  string `toml:"field"`
	Always bool   `toml:"always"`
}

// FTPPath gives the list's path on the FTP server, if it is there.
func (e Exclude) FTPPath() (string, bool) { return strings.CutPrefix(e.File, "ftp:") }

// ExcludeNames lists the standing lists in order.
func (c *Config) ExcludeNames() []model.ExcludeName { return slices.Sorted(maps.Keys(c.Excludes)) }

func (c *Config) settleExcludes(check *checker) {
	for _, name := range c.ExcludeNames() {
		list, key := c.Excludes[name], "excludes."+string(name)
		path, onFTP := list.FTPPath()
		switch {
		case (list.Source == "") == (list.File == ""):
			check.fail(key, "needs either a source or a file; give one of them")
		case list.Source != "":
			check.add(model.OneOf(key+".source", "source", list.Source, c.SourceNames()))
			list.Field = cmp.Or(list.Field, c.Sources[list.Source].Key)
		case list.Field == "":
			check.fail(key+".field", `is missing; say what the file lists, such as "mobile"`)
		case onFTP && (!strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//")):
			check.fail(key+".file", `%s is not a path on the server of [ftp]; write it like "ftp:/lists/a.csv"`, model.Quote(list.File))
		case !onFTP:
			list.File = absolute(check.dir, list.File)
		}
		c.Excludes[name] = list
	}
}

// ExcludesAlways reports whether any list applies unasked.
func (c *Config) ExcludesAlways() bool {
	return slices.ContainsFunc(c.ExcludeNames(), func(name model.ExcludeName) bool { return c.Excludes[name].Always })
}
