package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
	"crowdpick/internal/strictjson"
)

const conditionExample = `'{"field": "city", "operator": "eq", "value": "Paris"}'`

func audienceCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "audience",
		Short:   "Count and chart profiles, publish audiences, and look people up",
		Example: "  crowdpick audience publish parisians --condition " + conditionExample + "\n  crowdpick audience lookup 1041",
	}, audienceCount(r), audienceBreakdown(r), audiencePublish(r), audienceList(r), audienceShow(r), audienceDelete(r), audienceLookup(r))
}

func listAudiences(ctx context.Context, api *client.Client, typed string) []candidate {
	return candidates(api.Audiences(ctx, model.AudienceFilter{Search: typed}))(func(audience model.Audience) candidate {
		return candidate{string(audience.Kind), []string{string(audience.Name)}}
	})
}

// readCondition takes a tree as it is written, or from a file.
func readCondition(given string) (tree json.RawMessage, err error) {
	text := []byte(given)
	if !strings.HasPrefix(strings.TrimSpace(given), "{") {
		if text, err = readLimited(given, maxRuleFileMiB, "a condition; shorten its lists"); err != nil {
			return nil, err
		}
	}
	err = strictjson.Decode("condition", text, &tree)
	return tree, err
}

// crowdFlags say who is meant.
type crowdFlags struct {
	model.Crowd
	condition, pkg string
}

func (f *crowdFlags) add(flags *pflag.FlagSet) {
	textFlag(flags, &f.condition, "condition", "those who meet the user_domain tree in this `FILE`, or written here as JSON")
	textFlag(flags, &f.pkg, "package", "those whom this `PACKAGE` names")
	textFlag(flags, &f.Field, "field", "the package's `COLUMN` of ids (default: its key)")
	textFlag(flags, &f.Holds, "holds", "the `KIND` of id in that column: userId (default) or did")
}

func (f *crowdFlags) read(ctx context.Context, c call) (crowd model.Crowd, err error) {
	if crowd = f.Crowd; f.condition != "" {
		crowd.Condition, err = readCondition(f.condition)
	} else if f.pkg != "" {
		var pkg model.Package
		pkg, err = c.findPackage(ctx, f.pkg)
		crowd.PackageCode = pkg.PackageCode
	}
	return crowd, err
}

func audienceCount(r *remote) *cobra.Command {
	return r.verb(&cobra.Command{
		Use:     "count FILE|JSON",
		Short:   "Count the profiles that meet a user_domain tree",
		Example: "  crowdpick audience count " + conditionExample + "\n  crowdpick audience count lapsed.json",
		Args:    takes("FILE"),
	}, func(ctx context.Context, c call) error {
		tree, err := readCondition(c.args[0])
		if err != nil {
			return err
		}
		counted, err := c.api.CountAudience(ctx, tree)
		if err != nil {
			return err
		}
		return c.print(counted, line("%s of %s: %s", display.Count(counted.Count), display.Count(counted.People), counted.Words))
	})
}

func audienceBreakdown(r *remote) *cobra.Command {
	var who crowdFlags
	var request model.BreakdownRequest
	cmd := r.verb(&cobra.Command{
		Use:     "breakdown PROFILE_TAG",
		Short:   "Chart a profile tag for a condition, a package or an audience, beside everyone's",
		Example: "  crowdpick audience breakdown age --package \"vip week 12\"\n  crowdpick audience breakdown city --audience lapsed",
		Args:    takes("PROFILE_TAG"),
	}, func(ctx context.Context, c call) (err error) {
		const barWidth = 20
		request.Tag = c.args[0]
		if request.Crowd, err = who.read(ctx, c); err != nil {
			return err
		}
		chart, err := c.api.Breakdown(ctx, request)
		if err != nil {
			return err
		}
		var facts table
		facts.fact("Profiles", display.Count(chart.Count)+" of "+display.Count(chart.Everyone))
		facts.facts("Note", display.BreakdownNotes(chart))
		return c.print(chart, tableOf(display.Bars(chart), []string{"VALUE", "PEOPLE", "SHARE", "", "EVERYONE"}, func(bar model.Bar) []string {
			return []string{bar.Value, display.Count(bar.Count), display.Percent(bar.Count, chart.Count),
				display.Bar(display.Fraction(bar.Count, chart.Count), barWidth), display.Percent(bar.Everyone, chart.Everyone)}
		}), facts)
	})
	who.add(cmd.Flags())
	textFlag(cmd.Flags(), &request.Audience, "audience", "those in this `AUDIENCE`")
	cmd.Flags().IntVar(&request.Limit, "limit", model.DefaultBars, "draw at most `N` bars")
	cmd.MarkFlagsMutuallyExclusive("condition", "package", "audience")
	return cmd
}

func audiencePublish(r *remote) *cobra.Command {
	var who crowdFlags
	var audience model.Audience
	var rule, starts, ends, payload string
	cmd := r.verb(&cobra.Command{
		Use:   "publish AUDIENCE",
		Short: "Add an audience, or replace that of its name",
		Long:  "A condition makes a live one, and a package or a rule a fixed one. Replacing one replaces all its settings.",
		Example: `  crowdpick audience publish vip --package "vip week 12" --follow --priority 8 --payload '{"creative": 7}'
  crowdpick audience publish parisians --condition ` + conditionExample + ` --ends +7d`,
		Args: takes("AUDIENCE"),
	}, func(ctx context.Context, c call) error {
		session, err := c.api.Session(ctx)
		if err != nil {
			return err
		}
		audience.Name = model.AudienceName(c.args[0])
		if err := audience.ReadTyped(starts, ends, payload, session.Now); err != nil {
			return misuse{err}
		}
		if audience.Crowd, err = who.read(ctx, c); err != nil {
			return err
		}
		if audience.RuleID, err = c.ruleIDOr(ctx, rule, 0); err != nil {
			return err
		}
		if audience, err = c.api.Publish(ctx, audience); err != nil {
			return err
		}
		return c.print(audience, audienceText(audience))
	})
	flags := cmd.Flags()
	who.add(flags)
	textFlag(flags, &rule, "rule", "those in the newest package of this `RULE`, which it follows")
	flags.BoolVar(&audience.Follow, "follow", false, "switch to each newer package of the package's rule")
	textFlag(flags, &starts, "starts", "the `TIME` from which it is in force")
	textFlag(flags, &ends, "ends", "the `TIME` at which it ends")
	flags.IntVar(&audience.Priority, "priority", 0, "a whole number `N`; higher comes first in a lookup")
	textFlag(flags, &payload, "payload", "the `JSON` that lookups give with it")
	cmd.MarkFlagsMutuallyExclusive("condition", "package", "rule")
	cmd.MarkFlagsOneRequired("condition", "package", "rule")
	return cmd
}

func audienceText(audience model.Audience) (facts table) {
	facts.fact("Name", string(audience.Name))
	facts.fact("State", display.AudienceState(audience))
	if audience.Fault != nil {
		facts.fact("Problem", audience.Fault.Remark)
	}
	facts.fact("Kind", string(audience.Kind))
	facts.fact("Who", display.AudienceWho(audience))
	facts.fact("People", display.Count(audience.People))
	if audience.Blank > 0 {
		facts.fact("Without an id", display.Count(audience.Blank))
	}
	facts.fact("Switched", whenIfSet(audience.SwitchedAt))
	facts.fact("Dates", display.AudienceDates(audience.AudienceSpec, when))
	facts.fact("Priority", strconv.Itoa(audience.Priority))
	facts.fact("Payload", string(audience.Payload))
	facts.fact("Version", fmt.Sprintf("%d, published %s by %s", audience.Version, when(audience.UpdatedAt), audience.UpdatedBy))
	return facts
}

func audienceList(r *remote) *cobra.Command {
	const mostWords = 60
	var filter model.AudienceFilter
	cmd := listVerb(r, &cobra.Command{
		Use: "list", Short: "List the audiences, the highest priority first", Example: "  crowdpick audience list --faults", Args: takes(),
	}, (*client.Client).Audiences, &filter, []string{"NAME", "KIND", "STATE", "PEOPLE", "PRIORITY", "WHO"}, func(a model.Audience) []string {
		return []string{string(a.Name), display.AudienceKind(a), display.AudienceState(a), display.Count(a.People), strconv.Itoa(a.Priority), model.Shorten(display.AudienceWho(a), mostWords)}
	})
	cmd.Flags().StringVar(&filter.Search, "search", "", "only those with this `TEXT` in their own, their package's or their rule's name")
	cmd.Flags().BoolVar(&filter.Faults, "faults", false, "only those that do not answer as they should")
	pageFlags(cmd.Flags(), &filter.Page)
	return cmd
}

func audienceShow(r *remote) *cobra.Command {
	return nameVerb(r, &cobra.Command{
		Use: "show AUDIENCE", Aliases: []string{"detail"}, Short: "Show an audience", Example: "  crowdpick audience show vip", Args: takes("AUDIENCE"),
	}, (*client.Client).Audience, audienceText)
}

func audienceDelete(r *remote) *cobra.Command {
	return nameVerb(r, &cobra.Command{
		Use: "delete AUDIENCE", Short: "Delete an audience", Example: "  crowdpick audience delete vip", Args: takes("AUDIENCE"),
	}, (*client.Client).DeleteAudience, func(audience model.Audience) table {
		return line("Deleted audience %s", model.Quote(audience.Name))
	})
}

func audienceLookup(r *remote) *cobra.Command {
	var devices bool
	cmd := r.verb(&cobra.Command{
		Use:     "lookup ID...",
		Short:   "List the audiences that people are in",
		Example: "  crowdpick audience lookup 1041 1042\n  crowdpick audience lookup --did 7f3a-11",
		Args:    takesSeveral(1, "ID"),
	}, func(ctx context.Context, c call) error {
		var request model.LookupRequest
		for _, id := range c.args {
			request.UserIDs = append(request.UserIDs, model.PersonID(id))
		}
		if devices {
			request.UserIDs, request.DIDs = nil, request.UserIDs
		}
		list, err := c.api.LookupMany(ctx, request)
		if err != nil {
			return err
		}
		found := table{{"ID", "AUDIENCE", "KIND", "PRIORITY", "PAYLOAD"}}
		for _, person := range list.Items {
			id := model.MaskPerson(person.UserID + person.DID)
			if len(person.Audiences) == 0 {
				found = append(found, []string{id, "(none)"})
			}
			for _, audience := range person.Audiences {
				found = append(found, []string{id, string(audience.Name), string(audience.Kind), strconv.Itoa(audience.Priority), string(audience.Payload)})
			}
		}
		return c.print(list, found)
	})
	deviceFlag(cmd.Flags(), &devices)
	return cmd
}
