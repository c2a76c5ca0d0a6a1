package config

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/model"
)

// LoadSpec is a [loads.NAME] section.
type LoadSpec struct {
	Mode model.LoadMode `toml:"mode"`
	From LoadFrom       `toml:"from"`
	To   LoadTo         `toml:"to"`
	// Fields maps the names that are written to those that are read. Without it, all keep their names.
	Fields map[string]string `toml:"fields"`
	// Types declares profile tags, for the media that have no types.
	Types map[string]model.TagType `toml:"types"`
	// Where is a user_domain tree in JSON.
	Where     string `toml:"where"`
	UpdatedAt string `toml:"updated_at"`
	// Overlap is how long before the watermark a run begins, for transactions that committed late.
	Overlap Duration `toml:"overlap"`
	Missing Missing  `toml:"missing"`
	// MaxMissing is the percentage of its people that a full load may clear unasked.
	MaxMissing int `toml:"max_missing"`
	// Time is a time of day. Cron stands in for it.
	Time string `toml:"time"`
	Cron string `toml:"cron"`
}

// LoadFrom names a load's reader, by one of Source, File, Package, Topic and Feed.
type LoadFrom struct {
	Source model.QuotaCode `toml:"source"`
	File   LoadFile        `toml:"file"`
	Format LoadFormat      `toml:"format"`
	// Encoding and Sheet are for a CSV file or a workbook.
	Encoding string            `toml:"encoding"`
	Sheet    string            `toml:"sheet"`
	Package  model.PackageCode `toml:"package"`
	Topic    string            `toml:"topic"`
	Broker   BrokerName        `toml:"broker"`
	Group    string            `toml:"group"`
	Feed     bool              `toml:"feed"`
}

// LoadTo names a load's writer. With neither, it is the profiles.
type LoadTo struct {
	File    LoadFile          `toml:"file"`
	Channel model.ChannelName `toml:"channel"`
}

// Profiles reports whether the load writes profiles.
func (t LoadTo) Profiles() bool { return t == LoadTo{} }

// LoadFile is a path on this machine or, after "ftp:", on the FTP server.
type LoadFile string

// FTPPath gives the path on the FTP server, if the file is there.
func (f LoadFile) FTPPath() (string, bool) { return strings.CutPrefix(string(f), "ftp:") }

// RunPlaceholder stands for the run's number in the name of a file that is written.
const RunPlaceholder = "{run}"

// LoadFormat is the kind of a file that a load reads.
type LoadFormat string

// The formats. A workbook counts as CSV.
const (
	FormatCSV       LoadFormat = "csv"
	FormatJSONLines LoadFormat = "jsonl"
)

// Missing says what a full load does to the people whom it no longer finds.
type Missing string

// The choices for them.
const (
	MissingClear Missing = "clear"
	MissingKeep  Missing = "keep"
)

// A load's name goes into file names, batch ids and group names.
var loadName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,49}$`)

// LoadNames lists the loads in order.
func (c *Config) LoadNames() []model.LoadName { return slices.Sorted(maps.Keys(c.Loads)) }

func (c *Config) settleLoads(check *checker) {
	for _, name := range c.LoadNames() {
		load, key := c.Loads[name], "loads."+string(name)
		if !loadName.MatchString(string(name)) {
			check.fail("loads", "%s is not a load's name; use up to 50 ASCII letters, digits, _ and -", model.Quote(name))
			continue
		}
		c.settleLoadFrom(check, key+".from", name, &load.From)
		load.settleMode(check, key)
		load.settleMissing(check, key)
		c.settleLoadTo(check, key+".to", &load)
		load.checkFields(check, key)
		c.Loads[name] = load
	}
}

func (l *LoadSpec) checkFields(check *checker, key string) {
	for written, read := range l.Fields {
		if written == "" || read == "" {
			check.fail(key+".fields", `%s = %s cannot be mapped; write NAME = "COLUMN"`, model.Quote(written), model.Quote(read))
		}
	}
	for _, tag := range slices.Sorted(maps.Keys(l.Types)) {
		check.add(model.OneOf(key+".types."+tag, "type", l.Types[tag], model.TagTypes))
	}
	if len(l.Types) > 0 && !l.To.Profiles() {
		check.fail(key+".types", "is for profile tags, and the load writes none; remove it")
	}
}

func (c *Config) settleLoadFrom(check *checker, key string, name model.LoadName, from *LoadFrom) {
	given := slices.DeleteFunc([]bool{from.Source != "", from.File != "", from.Package != "", from.Topic != "", from.Feed}, func(is bool) bool { return !is })
	switch {
	case len(given) != 1:
		check.fail(key, `needs one of source, file, package, topic and feed; write it like { source = "user_info" }`)
	case from.File == "" && string(from.Format)+from.Encoding+from.Sheet != "":
		check.fail(key, "has format, encoding or sheet, which are for a file; remove them")
	case from.Topic == "" && string(from.Broker)+from.Group != "":
		check.fail(key, "has broker or group, which are for a topic; remove them")
	case from.Source != "":
		check.add(model.OneOf(key+".source", "source", from.Source, c.SourceNames()))
		if c.Sources[from.Source].Flow != "" {
			check.fail(key+".source", "%s is on the cluster; pick a package from it, and load that", from.Source)
		}
	case from.File != "":
		from.File.settle(check, key+".file")
		if ext := strings.ToLower(path.Ext(string(from.File))); ext == ".jsonl" || ext == ".ndjson" || ext == ".json" {
			from.Format = cmp.Or(from.Format, FormatJSONLines)
		}
		from.Format = cmp.Or(from.Format, FormatCSV)
		check.add(model.OneOf(key+".format", "format", from.Format, []LoadFormat{FormatCSV, FormatJSONLines}))
	case from.Topic != "":
		from.Broker, from.Group = c.broker(check, key+".broker", from.Broker, model.ChannelKafka), cmp.Or(from.Group, "crowdpick-"+string(name))
	}
}

func (f *LoadFile) settle(check *checker, key string) {
	if onServer, onFTP := f.FTPPath(); !onFTP {
		*f = LoadFile(absolute(check.dir, string(*f)))
	} else if !strings.HasPrefix(onServer, "/") || strings.HasPrefix(onServer, "//") {
		check.fail(key, `%s is not a path on the server of [ftp]; write it like "ftp:/tags/a.csv"`, model.Quote(*f))
	}
}

// settleMode holds a mode that is given to the one that the other keys call for.
func (l *LoadSpec) settleMode(check *checker, key string) {
	modes, why := []model.LoadMode{model.LoadFull}, "has neither where nor updated_at"
	switch {
	case l.From.Topic != "" || l.From.Feed:
		modes, why = []model.LoadMode{model.LoadLive}, "reads a topic or the feed"
	case l.Where != "" || l.UpdatedAt != "":
		modes, why = []model.LoadMode{model.LoadPartial}, "has where or updated_at"
	case l.From.Source == "":
		modes, why = append(modes, model.LoadPartial), "reads a file or a package"
	}
	if l.Mode = cmp.Or(l.Mode, modes[0]); !slices.Contains(modes, l.Mode) {
		check.fail(key+".mode", "%s does not fit a load that %s; write %q, or change those keys", model.Quote(l.Mode), why, modes[len(modes)-1])
	}
	check.duration(key+".overlap", l.Overlap)
	switch {
	case l.From.Source == "" && l.Where+l.UpdatedAt != "":
		check.fail(key, "has where or updated_at, which are for a source; remove them")
	case l.Where != "" && !json.Valid([]byte(l.Where)):
		check.fail(key+".where", `is not JSON; write it like '{"field":"age","operator":"geq","value":18}'`)
	case l.UpdatedAt == "" && l.Overlap.Duration != 0:
		check.fail(key+".overlap", "is used only with updated_at; add that, or remove it")
	case l.Time != "" && l.Cron != "":
		check.fail(key+".cron", "stands in for time; give one of them")
	case l.Mode == model.LoadLive && l.Time+l.Cron != "":
		check.fail(key, "is live, and so always runs; remove time and cron")
	}
	l.Overlap.Duration = cmp.Or(l.Overlap.Duration, time.Minute)
}

func (l *LoadSpec) settleMissing(check *checker, key string) {
	const defaultMaxMissing = 50
	if l.Mode != model.LoadFull || !l.To.Profiles() {
		if l.Missing != "" || l.MaxMissing != 0 {
			check.fail(key, "has missing or max_missing, which are for a full load of profiles; remove them")
		}
		return
	}
	l.Missing, l.MaxMissing = cmp.Or(l.Missing, MissingClear), cmp.Or(l.MaxMissing, defaultMaxMissing)
	check.add(model.OneOf(key+".missing", "choice", l.Missing, []Missing{MissingClear, MissingKeep}))
	check.within(key+".max_missing", l.MaxMissing, 1, 100)
	if l.Missing == MissingClear && l.From.Format == FormatJSONLines && len(l.Fields) == 0 {
		check.fail(key+".fields", `is missing, so it is not known which tags a full load clears; name them, or write mode = "partial"`)
	}
}

func (c *Config) settleLoadTo(check *checker, key string, load *LoadSpec) {
	switch to := &load.To; {
	case to.File != "" && to.Channel != "":
		check.fail(key, "has both a file and a channel; give one of them, or none for the profiles")
	case to.Profiles() && load.From.Feed:
		check.fail(key, `is missing; say where the feed goes, like { channel = "changes" }`)
	case to.File != "" && load.Mode == model.LoadLive:
		check.fail(key+".file", "would never be finished, as the load is live; name an ftp channel, which gets a file a batch")
	case to.File != "" && load.UpdatedAt != "" && !strings.Contains(string(to.File), RunPlaceholder):
		check.fail(key+".file", "would replace the changes of one run by the next's; put %s in its name", RunPlaceholder)
	case to.File != "":
		if to.File.settle(check, key+".file"); to.File == load.From.File {
			check.fail(key+".file", "is the file that is read; name another")
		}
	case to.Channel != "":
		check.add(model.OneOf(key+".channel", "channel", to.Channel, c.ChannelNames()))
		if c.contactsPeople(to.Channel) {
			check.fail(key+".channel", "%s is set up to contact people, and a load heeds no exclusion, unsubscribe or policy; "+
				"give the load a channel of its own: no smtp, and without policy, fields, unsubscribe_link or late_results", to.Channel)
		}
	}
}

func (c *Config) contactsPeople(name model.ChannelName) bool {
	channel := c.Channels[name]
	return channel.Kind == model.ChannelSMTP || channel.Policy != "" || channel.Links() || channel.LateResults || len(channel.Fields) > 0 ||
		slices.ContainsFunc(c.SourceNames(), func(source model.QuotaCode) bool { return c.Sources[source].Channel == name })
}
