package screen

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/widget"
)

const (
	// sparePushes is how many pushes one visit to the form can add.
	sparePushes = 8
	// The brackets keep these two apart from any channel's name.
	noChannel     = "(none)"
	sourceChannel = "(the source's channel)"
)

func followingWords(pushes []model.FollowingPush, between string) string {
	words := make([]string, len(pushes))
	for i, push := range pushes {
		words[i] = display.FollowingPush(push)
	}
	return strings.Join(words, between)
}

func followingField(at int, name string) string { return fmt.Sprintf("pushes[%d].%s", at, name) }

// followingFields asks for the pushes that follow a schedule. Choosing a channel for the last one offers another.
func followingFields(channels []model.Channel, rule model.Rule, was []model.FollowingPush) (fields []widget.Field) {
	if len(channels) == 0 && len(was) == 0 {
		return nil
	}
	choices := []string{lang.T(noChannel)}
	for _, channel := range channels {
		choices = append(choices, string(channel.Name))
	}
	choices = append(choices, lang.T(sourceChannel))
	for at, push := range slices.Concat(was, make([]model.FollowingPush, sparePushes)) {
		chosen := func(values map[string]string, at int) bool {
			return values[followingField(at, channelField)] != lang.T(noChannel)
		}
		made := func(values map[string]string) bool { return chosen(values, at) }
		channel := widget.Field{
			Name: followingField(at, channelField), Label: lang.F("Push %s", strconv.Itoa(at+1)), Choices: choices, Hint: lang.T("the channel that each run is pushed to"),
			When: func(values map[string]string) bool { return at <= len(was) || made(values) || chosen(values, at-1) },
		}
		if at < len(was) {
			// A channel that has left the config is kept, for the server to refuse by name.
			if channel.Proposed = cmp.Or(string(push.Channel), lang.T(sourceChannel)); !slices.Contains(choices, channel.Proposed) {
				channel.Choices = append(slices.Clone(choices), channel.Proposed)
			}
		}
		fields = append(fields, channel,
			widget.Field{
				Name: followingField(at, "part"), Label: lang.T(" part"), Proposed: push.Part, Hint: lang.T("of the rule's cut: its number, or its field's value"),
				When: func(values map[string]string) bool { return made(values) && (rule.Cut != nil || push.Part != "") },
			},
			widget.Field{Name: followingField(at, "time"), Label: lang.T(" at"), Proposed: push.Time, Hint: lang.T("such as 10:00; empty for as soon as the run is ready"), When: made},
			widget.Field{
				Name: followingField(at, onlyNewField), Label: lang.T(" only new"), Proposed: unless(push.OnlyNewDays == 0, strconv.Itoa(push.OnlyNewDays)), Hint: lang.T(onlyNewHint), When: made,
			},
		)
		for _, field := range messagingFields(followingField(at, ""), push.Messaging, made, hasPolicy(channels, channel.Name)) {
			field.Label = " " + strings.ToLower(field.Label)
			fields = append(fields, field)
		}
	}
	return fields
}

// readFollowing reads the fields of followingFields for a schedule that had so many pushes.
func readFollowing(values map[string]string, had int) (pushes []model.FollowingPush, err error) {
	for at := range had + sparePushes {
		channel := values[followingField(at, channelField)]
		if channel == "" || channel == lang.T(noChannel) {
			continue
		}
		push := model.FollowingPush{
			Channel: model.ChannelName(unless(channel == lang.T(sourceChannel), channel)),
			Part:    values[followingField(at, "part")], Time: values[followingField(at, "time")], Messaging: readMessaging(values, followingField(at, "")),
		}
		if push.OnlyNewDays, err = readCount(values, followingField(at, onlyNewField)); err != nil {
			return nil, err
		}
		pushes = append(pushes, push)
	}
	return pushes, nil
}
