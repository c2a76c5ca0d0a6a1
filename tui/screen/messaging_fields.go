package screen

import (
	"slices"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/widget"
)

const policyField, typeField, typeColumnField, noWaitField = "policy", "type", "typeColumn", "noWait"

// messagingFields asks what a push tells its policies, in fields whose names begin with prefix.
// Those that mean nothing without a policy show only where ruled says that there is one.
func messagingFields(prefix string, was model.Messaging, made, ruled func(map[string]string) bool) []widget.Field {
	rarely := func(values map[string]string) bool {
		return made(values) && (values[prefix+policyField] != "" || ruled(values) || was.TypeColumn != "" || was.NoWait)
	}
	return []widget.Field{
		{Name: prefix + policyField, Label: lang.T("Policy"), Proposed: string(was.Policy), Hint: lang.T("applies beside the channel's; may be left empty"), When: made},
		{Name: prefix + typeField, Label: lang.T("Type"), Proposed: string(was.Type), Hint: lang.T("of the message; needed if a policy has rules per type"), When: made},
		{Name: prefix + typeColumnField, Label: lang.T("or column"), Proposed: was.TypeColumn, Hint: lang.T("that gives each row's type"), When: rarely},
		toggle(prefix+noWaitField, lang.T("No wait"), lang.T("skips those who would wait for a window or their best hour"), was.NoWait, rarely),
	}
}

// hasPolicy tells whether the channel that is chosen in a field names a policy.
func hasPolicy(channels []model.Channel, field string) func(map[string]string) bool {
	return func(values map[string]string) bool {
		return slices.ContainsFunc(channels, func(channel model.Channel) bool { return string(channel.Name) == values[field] && channel.Policy != "" })
	}
}

func readMessaging(values map[string]string, prefix string) model.Messaging {
	return model.Messaging{
		Policy: model.PolicyName(values[prefix+policyField]), Type: model.MessageType(values[prefix+typeField]),
		TypeColumn: values[prefix+typeColumnField], NoWait: values[prefix+noWaitField] == lang.T(yes),
	}
}
