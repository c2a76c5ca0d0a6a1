package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func profileCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "profile",
		Short:   "Keep people's profile tags",
		Example: "  crowdpick profile update people.jsonl\n  crowdpick profile show 1041",
	}, profileUpdate(r), profileShow(r), profileDelete(r), profileTags(r), profileDeclare(r), profileDrop(r), profileFeed(r))
}

func listProfileTags(ctx context.Context, api *client.Client, _ string) []candidate {
	catalogue, err := api.ProfileCatalogue(ctx)
	return candidates(model.List[model.ProfileTag]{Items: catalogue.Items}, err)(func(tag model.ProfileTag) candidate {
		return candidate{display.TagType(tag), []string{tag.Name}}
	})
}

func deviceFlag(flags *pflag.FlagSet, device *bool) {
	flags.BoolVar(device, "did", false, "ID is a device's id, and not a userId")
}

func profileRef(id string, device bool) model.ProfileRef {
	if device {
		return model.ProfileRef{DID: id}
	}
	return model.ProfileRef{UserID: id}
}

func profileUpdate(r *remote) *cobra.Command {
	return r.verb(&cobra.Command{
		Use:   "update FILE",
		Short: "Set and remove tags from JSON Lines",
		Long: `A line is like {"userId": "7", "tags": {"city": "Paris"}}; - is standard input. Refused lines are listed by
number; the others are kept, and the exit status is 1.`,
		Example: "  crowdpick profile update people.jsonl",
		Args:    takes("FILE"),
	}, func(ctx context.Context, c call) error {
		file, err := openInput(c.args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		result, err := c.api.UpdateProfiles(ctx, withoutBOM(file))
		if err != nil {
			return err
		}
		err = c.print(result, line("Accepted %s, of which %s changed something", display.Count(result.Accepted), display.Count(result.Changed)),
			tableOf(result.Errors, []string{"LINE", "REFUSED"}, func(fault model.ProfileFault) []string {
				return []string{strconv.FormatInt(fault.Line, 10), fault.Message}
			}))
		if err == nil && result.Rejected > 0 {
			return fmt.Errorf("lines refused: %s; mend them and send the file again, which does no harm to the others", display.Count(result.Rejected))
		}
		return err
	})
}

func profileShow(r *remote) *cobra.Command {
	var device, reveal bool
	cmd := r.verb(&cobra.Command{
		Use: "show ID", Aliases: []string{"detail"}, Short: "Show a person's tags, devices and audiences",
		Example: "  crowdpick profile show 1041\n  crowdpick profile show --did 7f3a-11", Args: takes("ID"),
	}, func(ctx context.Context, c call) error {
		ref := profileRef(c.args[0], device)
		profile, err := c.api.Profile(ctx, model.ProfileRequest{UserID: ref.UserID, DID: ref.DID, Reveal: reveal})
		if err != nil {
			return err
		}
		found, err := c.api.Lookup(ctx, ref)
		if err != nil {
			return err
		}
		var facts table
		facts.fact("User", model.MaskPerson(profile.UserID))
		facts.facts("Devices", profile.DIDs)
		facts.fact("Audiences", display.AudienceNames(found))
		return c.print(profile, facts, tableOf(slices.Sorted(maps.Keys(profile.Tags)), []string{"TAG", "VALUE", "EXPIRES"}, func(name string) []string {
			return []string{name, display.TagValue(profile.Tags[name]), whenIfSet(profile.Expires[name])}
		}))
	})
	deviceFlag(cmd.Flags(), &device)
	revealFlag(cmd.Flags(), &reveal)
	return cmd
}

func profileDelete(r *remote) *cobra.Command {
	var device bool
	cmd := r.verb(&cobra.Command{
		Use: "delete ID", Short: "Erase a person's profile", Example: "  crowdpick profile delete 1041", Args: takes("ID"),
	}, func(ctx context.Context, c call) error {
		result, err := c.api.EraseProfile(ctx, profileRef(c.args[0], device))
		if err != nil {
			return err
		} else if !result.Erased {
			return c.print(result, line("Nobody has a profile under this id, so nothing was erased"))
		}
		return c.print(result, line("Erased the profile"))
	})
	deviceFlag(cmd.Flags(), &device)
	return cmd
}

func tagTable(tags ...model.ProfileTag) table {
	return tableOf(tags, []string{"TAG", "TYPE", "PEOPLE", "COVERAGE", "LIFETIME", "ORIGIN", "WRITTEN"}, func(tag model.ProfileTag) []string {
		return []string{tag.Name, display.TagType(tag), display.Count(tag.People), display.Coverage(tag), tag.Lifetime, tag.Origin, whenIfSet(tag.UpdatedAt)}
	})
}

func profileTags(r *remote) *cobra.Command {
	return r.verb(&cobra.Command{
		Use: "tags", Aliases: []string{"catalogue"}, Short: "List the profile tags", Example: "  crowdpick profile tags", Args: takes(),
	}, func(ctx context.Context, c call) error {
		catalogue, err := c.api.ProfileCatalogue(ctx)
		if err != nil {
			return err
		}
		return c.print(catalogue, tagTable(catalogue.Items...), line("Profiles: %s", display.Count(catalogue.People)))
	})
}

func profileDeclare(r *remote) *cobra.Command {
	var asked model.TagDeclaration
	cmd := r.verb(&cobra.Command{
		Use:     "declare PROFILE_TAG",
		Short:   "Fix a new tag's type, or change a tag's kind or lifetime",
		Example: "  crowdpick profile declare mobile --type text --kind phone\n  crowdpick profile declare in_cart --type bool --lifetime 3d",
		Args:    takes("PROFILE_TAG"),
	}, func(ctx context.Context, c call) error {
		asked.Name = c.args[0]
		tag, err := c.api.DeclareProfileTag(ctx, asked)
		if err != nil {
			return err
		}
		return c.print(tag, tagTable(tag))
	})
	textFlag(cmd.Flags(), &asked.Type, "type", "the tag's `TYPE`: "+joined(model.TagTypes))
	cmd.Flags().Func("kind", "mask it as this `KIND`: "+joined(model.PersonalKinds)+", or plain for not at all", func(text string) error {
		if asked.Kind = new(model.FieldKind(text)); text == "plain" {
			asked.Kind = new(model.KindPlain)
		}
		return notBlank(text)
	})
	cmd.Flags().Func("lifetime", "a value goes after this `PERIOD` without being written, such as 30d; 0 for never", func(text string) error {
		asked.Lifetime = &text
		return notBlank(text)
	})
	return cmd
}

func profileDrop(r *remote) *cobra.Command {
	return nameVerb(r, &cobra.Command{
		Use: "drop PROFILE_TAG", Short: "Remove a tag from everybody", Example: "  crowdpick profile drop in_cart", Args: takes("PROFILE_TAG"),
	}, (*client.Client).DropProfileTag, func(tag model.ProfileTag) table {
		return line("Dropped tag %s, which %s had", model.Quote(tag.Name), display.Count(tag.People))
	})
}

func profileFeed(r *remote) *cobra.Command {
	var request model.ProfileFeedRequest
	cmd := r.verb(&cobra.Command{
		Use: "feed", Short: "List the changes of profiles, oldest first", Example: "  crowdpick profile feed --after 1200", Args: takes(),
	}, func(ctx context.Context, c call) error {
		feed, err := c.api.ProfileFeed(ctx, request)
		if err != nil {
			return err
		}
		return c.print(feed, tableOf(feed.Items, []string{"SEQ", "AT", "CAUSE", "USER", "DEVICE", "TAGS"}, func(change model.ProfileChange) []string {
			return []string{fmt.Sprint(change.Seq), when(change.At), string(change.Cause), model.MaskPerson(change.UserID), change.DID, display.ProfileTags(model.Profile{Tags: change.Tags})}
		}), line("The newest is %d", feed.Last))
	})
	cmd.Flags().Int64Var(&request.After, "after", 0, "begin after the entry with this `SEQ`")
	cmd.Flags().IntVar(&request.Limit, "limit", model.DefaultPageSize, "list at most `N`")
	revealFlag(cmd.Flags(), &request.Reveal)
	return cmd
}
