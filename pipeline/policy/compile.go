package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
)

const (
	maxRules   = 1000
	maxDomains = 10_000
	maxRemark  = 2000
)

// compiler reads a policy, and keeps its first fault.
type compiler struct {
	*rules
	windows  []window
	contents []model.ContentRule
	senders  []model.SenderRule
	fault    error
}

func (c *compiler) keep(err error) { c.fault = cmp.Or(c.fault, err) }

func (c *compiler) fail(field, format string, args ...any) {
	c.keep(model.Invalid(field, format, args...))
}

// compile refuses a policy that cannot be followed. zone is the server's.
func compile(policy model.Policy, zone *time.Location) (*rules, error) {
	c := &compiler{rules: &rules{
		Policy: policy, types: map[model.MessageType]typeRules{}, metered: newLoading(),
		providers: map[model.Provider]*cohort{}, domains: map[string]*cohort{}, others: &cohort{},
	}}
	if c.readHead(zone); c.fault != nil {
		return nil, c.fault
	}
	for _, read := range []func(){c.readProviders, c.readTypes, c.readCaps, c.readContents, c.readWindows, c.readSenders, c.readSpeeds} {
		read()
	}
	if c.fault != nil {
		return nil, c.fault
	}
	c.perProvider = len(c.providers) > 0
	for _, cohort := range c.providers {
		cohort.furnish(c)
	}
	c.others.furnish(c)
	return c.rules, nil
}

func (c *compiler) readHead(zone *time.Location) {
	c.Name = model.PolicyName(c.name("name", string(c.Name)))
	if strings.TrimSpace(c.Identity) == "" {
		c.fail("identity", `is missing; name the column by which a person is the same in every push, such as "user_id"`)
	}
	c.Identity, c.zone = c.name("identity", c.Identity), c.location("timezone", c.Timezone, zone)
	if len(c.Remark) > maxRemark {
		c.fail("remark", "is over the limit of %d bytes; shorten it", maxRemark)
	}
	sizes := map[string]int{
		"providers": len(c.Providers), "types": len(c.Types), "caps": len(c.Caps), "templates": len(c.Templates),
		"contents": len(c.Contents), "windows": len(c.Windows), "speeds": len(c.Speeds), "senders": len(c.Senders),
	}
	for field, size := range sizes {
		if size > maxRules {
			c.fail(field, "has over %d entries, which is the limit; give fewer", maxRules)
		}
	}
}

func (c *compiler) name(field, text string) string {
	clean, err := model.CleanName(field, text)
	if c.keep(err); clean == "" {
		c.fail(field, "is missing; give a name")
	}
	return clean
}

func (c *compiler) location(field, name string, otherwise *time.Location) *time.Location {
	if name == "" {
		return otherwise
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		c.fail(field, `%s is not a time zone; write it like "Asia/Shanghai" or "UTC"`, model.Quote(name))
	}
	return zone
}

func (c *compiler) length(field string, period model.Period) time.Duration {
	length, err := period.Length(field)
	c.keep(err)
	return length
}

// quota reads the max and per of a cap or speed.
func (c *compiler) quota(entry string, most int, per model.Period) time.Duration {
	if most < 1 {
		c.fail(entry+".max", "must be at least 1")
	}
	length := c.length(entry+".per", per)
	if length == 0 {
		c.fail(entry+".per", `is missing; give a period, such as "7d" or "1m"`)
	}
	return length
}

// reason words why a stage of this policy stops somebody.
func (r *rules) reason(stage model.PolicyStage, format string, args ...any) string {
	return stage.Reason(fmt.Sprintf(format, args...) + " (policy " + string(r.Name) + ")")
}

func (c *compiler) readProviders() {
	for _, written := range slices.Sorted(maps.Keys(c.Providers)) {
		field := "providers." + model.Shorten(string(written), 40)
		group := &cohort{group: folded(model.Provider(c.name(field, string(written))))}
		if c.providers[group.group] != nil {
			c.fail(field, "is there twice, in two spellings; keep one")
		} else if len(c.Providers[written]) == 0 {
			c.fail(field, `has no domain; list them, like ["163.com", "126.com"]`)
		}
		c.providers[group.group] = group
		for _, domain := range c.Providers[written] {
			if domain = folded(domain); !isDomain(domain) {
				c.fail(field, `%s is not a domain; write it like "163.com", without an @`, model.Quote(model.MaskText(domain)))
			} else if other := c.domains[domain]; other != nil && other != group {
				c.fail(field, "%s is in %s too; put it in one group", domain, other.group)
			} else if c.domains[domain] = group; len(c.domains) > maxDomains {
				c.fail("providers", "has over %d domains, which is the limit; give fewer", maxDomains)
			}
			if c.fault != nil {
				return
			}
		}
	}
}

// provider reads a rule's provider, and gives a single domain a cohort of its own.
func (c *compiler) provider(field string, written model.Provider) model.Provider {
	provider := folded(written)
	switch {
	case provider == "" || c.providers[provider] != nil:
	case !isDomain(string(provider)):
		c.fail(field, `%s; a single domain is written like "qq.com"`, model.Unknown("group", model.Provider(model.MaskText(string(written))), slices.Sorted(maps.Keys(c.Providers))))
	default:
		own := &cohort{domain: provider, group: c.cohortOf(string(provider)).group}
		c.providers[provider], c.domains[string(provider)] = own, own
	}
	return provider
}

func (c *compiler) kind(field string, written model.MessageType) model.MessageType {
	if folded(written) == "" {
		return ""
	}
	c.perType = true
	return folded(model.MessageType(c.name(field, string(written))))
}

// covered reads the type of a cap or content, which is empty for all of them.
func (c *compiler) covered(field string, written model.MessageType) model.MessageType {
	if meansAll(written) {
		return ""
	}
	return c.kind(field, written)
}

// meansAll reports whether a rule's type is a way of saying every type, as in an unsubscribe.
func meansAll(written model.MessageType) bool { return model.UnsubscribedFrom(written) == "" }

// checkTypes refuses types that no message would have. It is no part of compile, so that a saved policy always loads.
func checkTypes(policy model.Policy) error {
	for kind := range policy.Types {
		if meansAll(kind) || len(kind.Listed()) > 1 {
			return model.Invalid("types."+model.Shorten(string(kind), 40), "is not one type; give each type its own entry")
		}
	}
	for i, limit := range policy.Caps {
		if len(limit.Type.Listed()) > 1 {
			return model.Invalid(fmt.Sprintf("caps[%d].type", i), "names several types; give each its own cap, or leave the type out to count all")
		}
	}
	return nil
}

func (c *compiler) readTypes() {
	for _, written := range slices.Sorted(maps.Keys(c.Types)) {
		field, given := "types."+model.Shorten(string(written), 40), c.Types[written]
		kind, own := c.kind(field, written), typeRules{rank: lastRank, away: c.length(field+".minAway", given.MinAway)}
		if _, twice := c.types[kind]; twice || kind == "" {
			c.fail(field, "is empty or there twice; give each type one name")
		}
		if given.Rank != nil {
			if c.ranked, own.rank = true, *given.Rank; own.rank < 0 || own.rank >= lastRank {
				c.fail(field+".rank", "%d is out of range; count from 0, which goes first", own.rank)
			}
		}
		own.tooSoon = c.reason(model.StageAway, "%s needs %s since the last login", kind, given.MinAway)
		c.types[kind] = own
	}
}

func (c *compiler) readCaps() {
	c.quiet = limit{max: 1, per: c.length("quietPeriod", c.QuietPeriod), reason: c.reason(model.StageQuiet, "contacted within %s", c.QuietPeriod)}
	c.lookBack = c.quiet.per
	for i, given := range c.Caps {
		entry := fmt.Sprintf("caps[%d]", i)
		own := limit{max: given.Max, per: c.quota(entry, given.Max, given.Per), kind: c.covered(entry+".type", given.Type), provider: c.provider(entry+".domain", given.Domain)}
		words := strings.TrimSpace(fmt.Sprintf("at most %d %s", own.max, own.kind)) + " in " + string(given.Per)
		if own.provider != "" {
			words += " at " + string(own.provider)
		}
		own.reason = c.reason(model.StageCap, "%s", words)
		c.caps, c.lookBack = append(c.caps, own), max(c.lookBack, own.per)
	}
}

func (c *compiler) readContents() {
	c.texts = channel.NewTexts()
	names := slices.Sorted(maps.Keys(c.Templates))
	for _, name := range names {
		field := "templates." + model.Shorten(string(name), 40)
		if c.name(field, string(name)); c.fault != nil {
			return
		} else if err := c.texts.Add(name, c.Templates[name]); err != nil {
			c.fail(field, "cannot be read: %v", err)
		}
	}
	for i, content := range c.Contents {
		entry := fmt.Sprintf("contents[%d]", i)
		content.Type, content.Provider = c.covered(entry+".type", content.Type), c.provider(entry+".provider", content.Provider)
		if _, known := c.Templates[content.Template]; !known && c.fault == nil {
			c.fail(entry+".template", "%s; add it to templates, as {} if the receiver has its text", model.Unknown("template", content.Template, names))
		}
		if slices.ContainsFunc(c.contents, func(other model.ContentRule) bool {
			return other.Type == content.Type && other.Provider == content.Provider
		}) {
			c.fail(entry, "has the type and provider of an earlier entry; keep one")
		}
		c.contents = append(c.contents, content)
	}
}

func (c *compiler) readWindows() {
	for i, given := range c.Windows {
		entry := fmt.Sprintf("windows[%d]", i)
		own := window{provider: c.provider(entry+".provider", given.Provider), zone: c.location(entry+".timezone", given.Timezone, c.zone), drop: given.Drop}
		own.from, own.to = c.clock(entry+".from", given.From), c.clock(entry+".to", given.To)
		if own.from == own.to || own.from == minutesADay {
			c.fail(entry, "from %s to %s is never open; for the whole day, write 0:00 to 24:00", given.From, given.To)
		}
		c.windows = append(c.windows, own)
	}
}

// clock gives a time of day in minutes.
func (c *compiler) clock(field, text string) int {
	if text = strings.TrimSpace(text); text == "24:00" {
		return minutesADay
	}
	at, err := time.Parse("15:04", text)
	if err != nil {
		c.fail(field, `%s is not a time of day; write it like "9:00" or "23:30"`, model.Quote(text))
	}
	return at.Hour()*60 + at.Minute()
}

func (c *compiler) readSenders() {
	for i, sender := range c.Senders {
		entry := fmt.Sprintf("senders[%d]", i)
		sender.Provider = c.provider(entry+".provider", sender.Provider)
		if channel.CheckSender(sender.From) != nil {
			c.fail(entry+".from", `is not one address; write it like "News <news@example.com>"`)
		}
		if slices.ContainsFunc(c.senders, func(other model.SenderRule) bool { return other.Provider == sender.Provider }) {
			c.fail(entry, "has the provider of an earlier entry; keep one")
		}
		c.senders = append(c.senders, sender)
	}
}

// readSpeeds comes last, since every provider that is named anywhere gets a meter.
func (c *compiler) readSpeeds() {
	for i, speed := range c.Speeds {
		entry := fmt.Sprintf("speeds[%d]", i)
		c.meters = append(c.meters, &meter{provider: c.provider(entry+".provider", speed.Provider), max: speed.Max, period: speed.Per, per: c.quota(entry, speed.Max, speed.Per)})
	}
	for _, provider := range append(slices.Collect(maps.Keys(c.providers)), "") {
		if !slices.ContainsFunc(c.meters, func(m *meter) bool { return m.provider == provider }) {
			c.meters = append(c.meters, &meter{provider: provider, period: "1m", per: time.Minute})
		}
	}
	slices.SortStableFunc(c.meters, func(a, b *meter) int { return cmp.Compare(a.provider, b.provider) })
}
