package screen

import (
	"crowdpick/tui/ui"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
)

// Place is a screen without a tab, which : opens by name.
type Place struct {
	Name, About string
	Make        func() ui.Screen
}

// Places lists the screens without a tab, one a line.
func Places(env *ui.Env) []Place {
	d := &desk{Env: env}
	return []Place{
		{lang.T("Person"), lang.T("where somebody is, and what each push did for them"), func() ui.Screen { return newPerson(d) }},
		{lang.T("Strategies"), lang.T("what each failure leads to"), func() ui.Screen { return newStrategies(d) }},
		{lang.T("Unknown reasons"), lang.T("the failures that no strategy matched, in groups"), func() ui.Screen { return newUnknownReasons(d) }},
		{lang.T("Alerts"), lang.T("who is told of each line's failures, and what they were told"), func() ui.Screen { return newAlertLines(d) }},
		{lang.T("Loads"), lang.T("what is read into profiles, files and topics, and how that went"), func() ui.Screen { return newLoads(d) }},
		{lang.T("Policies"), lang.T("who may be contacted, how fast, and whom each push left out"), func() ui.Screen { return newPolicies(d) }},
		{lang.T("Audiences"), lang.T("who is shown what, with live counts and charts"), func() ui.Screen { return newAudiences(d) }},
		{lang.T("Profile tags"), lang.T("what is known of people, of how many, and how fresh it is"), func() ui.Screen { return newProfileTags(d) }},
		{lang.T("Routes"), lang.T("where live events go, how fast, and what holds them back"), func() ui.Screen { return newRoutes(d) }},
		{lang.T("Dead letters"), lang.T("the events that could not be read or delivered"), func() ui.Screen { return newDeadLetters(d, model.Route{}) }},
		{lang.T("Unsubscribes"), lang.T("who wants no more messages"), func() ui.Screen { return newUnsubscribes(d) }},
		{lang.T("Audit"), lang.T("who did what, and when"), func() ui.Screen { return newAudit(d) }},
		{lang.T("Hourly runs"), lang.T("what each run did with the pending messages"), func() ui.Screen { return newHourlyRuns(d) }},
		{lang.T("Pending messages"), lang.T("what waits for the next hourly run"), func() ui.Screen { return newPendingMessages(d) }},
		{lang.T("Waiting"), lang.T("the held and scheduled pushes, in order of time"), func() ui.Screen { return newWaiting(d) }},
		{lang.T("Set aside"), lang.T("the messages that could not be used"), func() ui.Screen { return newSetAside(d) }},
		{lang.T("Sources"), lang.T("the tables that rules select from, and their columns"), func() ui.Screen { return newSources(d) }},
		{lang.T("Exclusion lists"), lang.T("the standing lists of people who are not to be picked"), func() ui.Screen { return newExclusionLists(d) }},
		{lang.T("Channels"), lang.T("where pushes go, and the columns that each needs"), func() ui.Screen { return newChannels(d) }},
		{lang.T("Data"), lang.T("backup, check and retention, for admins"), func() ui.Screen { return &dataFolder{desk: d} }},
	}
}
