package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"time"

	"crowdpick/internal/model"
)

const (
	defaultPollInterval   = 5 * time.Second
	defaultAzkabanTimeout = 30 * time.Second
	defaultJobCommand     = "crowdpick execute --config /etc/crowdpick/executor.toml"
)

// Azkaban is the [azkaban] section.
type Azkaban struct {
	URL      string                  `toml:"url"`
	User     string                  `toml:"user"`
	Password Secret                  `toml:"password"`
	Flows    map[model.FlowName]Flow `toml:"flows"`
	// Timezone is how the cluster's timestamps are shown and meant.
	Timezone     Zone     `toml:"timezone"`
	PollInterval Duration `toml:"poll_interval"`
	// Timeout is how long one call may take.
	Timeout Duration `toml:"timeout"`
}

// Flow is one entry of azkaban.flows.
type Flow struct {
	// Projects are the flow's slots.
	Projects []string `toml:"projects"`
	// Command is what an installed flow's job runs.
	Command string       `toml:"command"`
	Engine  model.Engine `toml:"engine"`
}

// Executor is the [executor] section, which only "crowdpick execute" reads.
type Executor struct {
	// Token is a secret of the server's with the role executor.
	Token Secret `toml:"token"`
	// CAFile holds PEM certificates to trust in place of the machine's when calling back.
	CAFile string `toml:"ca_file"`
	// Spark is the command line that starts spark-shell.
	Spark []string `toml:"spark"`
	// SQLite is the database file that stands in for Spark in a flow whose engine is sqlite.
	SQLite string `toml:"sqlite"`
	// Patience is how long to keep calling back while the server is away.
	Patience Duration `toml:"patience"`
}

// FlowNames lists the flows in order.
func (c *Config) FlowNames() []model.FlowName {
	if c.Azkaban == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(c.Azkaban.Flows))
}

// FlowOf gives the flow that a queue stands for, if it is a flow's.
func (c *Config) FlowOf(queue model.QueueName) (flow Flow, ok bool) {
	if c.Azkaban != nil {
		flow, ok = c.Azkaban.Flows[model.FlowName(queue)]
	}
	return flow, ok
}

// QueueOf names the queue in which a source's picks wait.
func (c *Config) QueueOf(source model.QuotaCode) model.QueueName {
	return cmp.Or(model.QueueName(c.Sources[source].Flow), model.QueueName(source))
}

// azkabanName is what Azkaban allows of a project's name. A flow's also names a file.
var azkabanName = regexp.MustCompile(`^[A-Za-z][\w-]*$`)

func (c *Config) settleCluster(check *checker) {
	c.Executor.settle(check)
	a := c.Azkaban
	if a == nil {
		return
	}
	check.url("azkaban.url", &a.URL)
	check.required("azkaban.user", a.User, "the name to log in with")
	check.secret("azkaban.password", &a.Password)
	check.duration("azkaban.poll_interval", a.PollInterval)
	check.duration("azkaban.timeout", a.Timeout)
	a.Timezone.Location = cmp.Or(a.Timezone.Location, c.Server.Timezone.Location)
	a.PollInterval.Duration, a.Timeout.Duration = cmp.Or(a.PollInterval.Duration, defaultPollInterval), cmp.Or(a.Timeout.Duration, defaultAzkabanTimeout)
	for _, name := range c.FlowNames() {
		flow, key := a.Flows[name], "azkaban.flows."+string(name)
		flow.Command, flow.Engine = cmp.Or(flow.Command, defaultJobCommand), cmp.Or(flow.Engine, model.EngineSpark)
		check.add(model.OneOf(key+".engine", "engine", flow.Engine, []model.Engine{model.EngineSpark, model.EngineSQLite}))
		check.within(key+".projects", len(flow.Projects), 1, maxSlots)
		for i, named := range append([]string{string(name)}, flow.Projects...) {
			if !azkabanName.MatchString(named) {
				check.fail(key, "%s is not a name that Azkaban takes; begin with a letter, and go on with letters, digits, _ and -", model.Quote(named))
			} else if i > 0 && slices.Contains(flow.Projects[:i-1], named) {
				check.fail(key+".projects", "%s is listed twice; each project is one slot", model.Quote(named))
			}
		}
		a.Flows[name] = flow
	}
}

func (c *Config) settleClusterSource(check *checker, name model.QuotaCode, source Source) {
	key := "sources." + string(name)
	if source.Flow == "" {
		check.fail(key, "is not picked here; add %q to pick.quota_codes, or give it a flow", name)
		return
	}
	check.add(model.OneOf(key+".flow", "flow", source.Flow, c.FlowNames()))
	if len(source.Columns) == 0 {
		check.fail(key+".columns", `is missing, and crowdpick cannot look into the cluster; declare them like { user_id = "bigint", event = "string" }`)
	}
	if source.KeyColumn != "" {
		check.fail(key+".key_column", "does not apply on the cluster; name the column itself as the key, or rename it in a view")
	}
	if c.FTP == nil {
		check.fail(key, "is picked on the cluster, whose files come by FTP; add an [ftp] section")
	}
}

func (e *Executor) settle(check *checker) {
	check.secret("executor.token", &e.Token)
	check.duration("executor.patience", e.Patience)
	e.Patience.Duration, e.SQLite = cmp.Or(e.Patience.Duration, 10*time.Minute), absolute(check.dir, e.SQLite)
	e.CAFile = absolute(check.dir, e.CAFile)
	if len(e.Spark) == 0 {
		e.Spark = []string{"spark-shell"}
	}
}
