package tui

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// inPalette gives, by the entry of : that leads to them, the routes that the console calls.
var inPalette = map[string]string{
	"Overview":                         "session overview changes",
	"Sources":                          "source/list",
	"Exclusion lists":                  "exclude/list",
	"Channels":                         "channel/list",
	"Data: back up":                    "data/backup",
	"Data: check":                      "data/check",
	"Data: retention":                  "data/retention",
	"reload":                           "reload",
	"Audit":                            "audit/list",
	"Person":                           "person/explain",
	"Queues":                           "queue/list",
	"Queues: pause":                    "queue/pause queue/resume",
	"Rules":                            "ruleManager/list",
	"Rules: open":                      "ruleManager/detail",
	"Rules: history":                   "ruleManager/versions",
	"Rules: new":                       "ruleManager/add source/detail",
	"Rules: edit":                      "ruleManager/update",
	"Rules: delete":                    "ruleManager/delete",
	"Rules: generate":                  "ruleManager/generate",
	"Rules: preview":                   "ruleManager/preview",
	"Packages":                         "packageManager/list",
	"Packages: open":                   "packageManager/detail packageManager/sample",
	"Packages: download":               "packageManager/download",
	"Packages: log":                    "packageManager/log",
	"Packages: cancel":                 "packageManager/cancel",
	"Packages: retry":                  "packageManager/retry",
	"Packages: priority":               "packageManager/priority",
	"Packages: delete":                 "packageManager/delete",
	"Packages: upload":                 "packageManager/uploadPackage packageManager/saveByUpload",
	"Packages: push":                   "packageManager/setCrowd push/preview",
	"Packages: test":                   "push/test",
	"Schedules":                        "packageSchedule/list",
	"Schedules: open":                  "packageSchedule/detail",
	"Schedules: new":                   "packageSchedule/preview packageSchedule/generate",
	"Schedules: edit":                  "packageSchedule/update",
	"Schedules: pause":                 "packageSchedule/pause packageSchedule/resume",
	"Schedules: delete":                "packageSchedule/delete",
	"Schedules: run now":               "packageSchedule/run",
	"Pushes":                           "push/list",
	"Pushes: open":                     "push/detail",
	"Pushes: people":                   "push/details push/export push/toPackage",
	"Pushes: reschedule":               "push/reschedule",
	"Pushes: cancel":                   "push/cancel",
	"Pushes: pause":                    "push/pause push/resume",
	"Pushes: retry":                    "push/retry",
	"Pushes: end":                      "push/end",
	"Pushes: release":                  "push/release",
	"Policies":                         "policy/list",
	"Policies: open":                   "policy/detail",
	"Policies: edit":                   "policy/save",
	"Policies: dry run":                "policy/dryRun",
	"Policies: delete":                 "policy/delete",
	"Unsubscribes":                     "policy/unsubscribes policy/sources",
	"Unsubscribes: look up":            "policy/lookup",
	"Unsubscribes: take back":          "policy/resubscribe",
	"Unsubscribes: upload":             "policy/uploadList",
	"Unsubscribes: delete":             "policy/deleteList",
	"Audiences":                        "audience/list",
	"Audiences: open":                  "audience/detail audience/breakdown",
	"Audiences: publish":               "audience/publish",
	"Audiences: delete":                "audience/delete",
	"Audiences: explore":               "audience/count",
	"Profile tags":                     "profile/catalogue",
	"Profile tags: declare":            "profile/declare",
	"Profile tags: delete":             "profile/drop",
	"Person: profile":                  "profile/detail profile/delete",
	"Routes":                           "route/list route/inputs",
	"Routes: open":                     "route/detail",
	"Routes: new":                      "route/add",
	"Routes: edit":                     "route/update",
	"Routes: test":                     "route/test",
	"Routes: tail":                     "route/tail",
	"Routes: people":                   "route/deliveries",
	"Routes: pause":                    "route/pause route/resume",
	"Routes: delete":                   "route/delete",
	"Dead letters":                     "route/deadLetters",
	"Dead letters: send again":         "route/replay",
	"Dead letters: discard unsent":     "route/discard",
	"Set aside":                        "push/setAside",
	"Set aside: dismiss":               "push/dismiss",
	"Strategies":                       "strategy/list",
	"Strategies: open":                 "strategy/detail",
	"Strategies: new":                  "strategy/add",
	"Strategies: edit":                 "strategy/update",
	"Strategies: delete":               "strategy/delete",
	"Strategies: history":              "strategy/versions strategy/rollback",
	"Strategies: replay":               "strategy/replay",
	"Strategies: diff":                 "strategy/diff",
	"Strategies: copy to":              "strategy/batch",
	"Strategies: resume a channel":     "channel/resume",
	"Unknown reasons":                  "strategy/unknown",
	"Unknown reasons: dismiss":         "strategy/unknown/dismiss",
	"Alerts":                           "strategy/alert/lines",
	"Alerts: open":                     "strategy/alert/list",
	"Alerts: edit":                     "strategy/alert/set strategy/alert/senders",
	"Alerts: test":                     "strategy/alert/test",
	"Loads":                            "load/list",
	"Loads: open":                      "load/detail",
	"Loads: run":                       "load/run",
	"Loads: retry":                     "load/retry",
	"Loads: cancel":                    "load/cancel",
	"Loads: pause":                     "load/pause load/resume",
	"Hourly runs":                      "hourly/list hourly/state",
	"Hourly runs: open":                "hourly/detail",
	"Hourly runs: left out":            "hourly/dropped hourly/export",
	"Hourly runs: run now":             "hourly/run",
	"Hourly runs: rerun":               "hourly/rerun",
	"Hourly runs: pause":               "hourly/pause hourly/resume",
	"Pending messages":                 "message/list",
	"Pending messages: discard unsent": "message/discard",
	"Packages: operations": `packageManager/cutPackage packageManager/mergePackage packageManager/excludePackage
		packageManager/distinctPackage packageManager/overlap packageManager/tag packageManager/transfer`,
}

// forScripts are routes whose work the console gets from another: the builder's preview checks a rule. The profile feed is for programs.
var forScripts = []string{"profile/feed", "ruleManager/check"}

// Routes for suppliers, executors and monitoring are left out by their role or path.
func TestEveryRouteForPeopleIsInThePalette(t *testing.T) {
	var routes []string
	for _, match := range regexp.MustCompile(`"/api/([^"]+)", (?:viewer|operator|admin|model\.RoleAdmin),`).FindAllStringSubmatch(string(must(os.ReadFile("../server/routes.go"))), -1) {
		routes = append(routes, match[1])
	}
	c, reached := newSite(t, "").console(), slices.Clone(forScripts)
	c.resize(160, 48)
	for label, paths := range inPalette {
		c.press(":" + label)
		c.see("▸ " + label + " ")
		c.press("esc")
		reached = append(reached, strings.Fields(paths)...)
	}
	for _, route := range routes {
		if !slices.Contains(reached, route) {
			t.Errorf("the console lacks /api/%s; give it a key, and name its entry in inPalette", route)
		}
	}
	for _, route := range reached {
		if !slices.Contains(routes, route) {
			t.Errorf("the server lacks /api/%s", route)
		}
	}
}
