package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crowdpick/internal/client"
	"crowdpick/internal/model"
)

// candidate is something on the server, with the words that name it, the best first.
type candidate struct {
	about string
	words []string
}

func candidates[T any](list model.List[T], _ error) func(func(T) candidate) []candidate {
	return func(describe func(T) candidate) (all []candidate) {
		for _, item := range list.Items {
			all = append(all, describe(item))
		}
		return all
	}
}

type lister func(ctx context.Context, api *client.Client, typed string) []candidate

var fullPage = model.Page{Limit: model.MaxPageSize}

// listers holds, for each placeholder, what asks the server for its names.
var listers = map[string]lister{
	"LINE": listLines, "RECIPIENT": listSenders, "GROUP": listUnknown,
	"AUDIENCE": listAudiences, "PROFILE_TAG": listProfileTags,
	"POLICY": listPolicies, "LIST": listUnsubscribeLists,
	"RUN":   listRuns,
	"ROUTE": listRoutes, "INPUT": listInputs, "LETTER": listDeadLetters,
	"PACKAGE": func(ctx context.Context, api *client.Client, typed string) []candidate {
		return candidates(api.Packages(ctx, model.PackageFilter{Search: typed, Page: model.Page{Limit: model.DefaultPageSize}}))(func(pkg model.Package) candidate {
			return candidate{pkg.PullStatus.String(), []string{pkg.PackageName, string(pkg.PackageCode)}}
		})
	},
	"RULE": func(ctx context.Context, api *client.Client, typed string) []candidate {
		return candidates(api.Rules(ctx, model.RuleFilter{Search: typed, Page: fullPage}))(func(rule model.Rule) candidate {
			return candidate{string(rule.QuotaCode), []string{rule.RuleName, string(rule.RuleCode)}}
		})
	},
	"SCHEDULE": func(ctx context.Context, api *client.Client, typed string) []candidate {
		return candidates(api.Schedules(ctx, model.ScheduleFilter{Search: typed, Page: fullPage}))(func(schedule model.Schedule) candidate {
			return candidate{schedule.RuleName, []string{string(schedule.ScheduleID)}}
		})
	},
	"PUSH": func(ctx context.Context, api *client.Client, _ string) []candidate {
		return candidates(api.Pushes(ctx, model.PushFilter{}))(func(push model.Push) candidate {
			return candidate{fmt.Sprintf("%s → %s, %s", push.PackageName, push.Channel, push.PushStatus), []string{fmt.Sprint(push.PushID)}}
		})
	},
	"STRATEGY": func(ctx context.Context, api *client.Client, _ string) []candidate {
		return candidates(api.Strategies(ctx, model.StrategyFilter{Page: fullPage}))(func(s model.Strategy) candidate {
			return candidate{s.Path() + " " + s.Pattern, []string{fmt.Sprint(s.StrategyID)}}
		})
	},
	"SCOPE": func(ctx context.Context, api *client.Client, typed string) []candidate {
		list, err := api.Strategies(ctx, model.StrategyFilter{Search: typed, Page: fullPage})
		slices.SortFunc(list.Items, func(a, b model.Strategy) int { return strings.Compare(a.Path(), b.Path()) })
		list.Items = slices.CompactFunc(list.Items, func(a, b model.Strategy) bool { return a.Scope == b.Scope })
		return candidates(list, err)(func(s model.Strategy) candidate { return candidate{"", []string{s.Path()}} })
	},
	"LOAD": func(ctx context.Context, api *client.Client, _ string) []candidate {
		return candidates(api.Loads(ctx, model.LoadFilter{}))(func(load model.Load) candidate {
			return candidate{load.From + " → " + load.To, []string{string(load.Name)}}
		})
	},
	"QUEUE": func(ctx context.Context, api *client.Client, _ string) []candidate {
		return candidates(api.Queues(ctx, model.QueueFilter{Limit: 1}))(func(queue model.Queue) candidate {
			return candidate{"", []string{string(queue.Queue)}}
		})
	},
	"SOURCE": func(ctx context.Context, api *client.Client, _ string) []candidate {
		return candidates(api.Sources(ctx))(func(source model.Source) candidate {
			return candidate{source.Table, []string{string(source.QuotaCode)}}
		})
	},
	"CHANNEL": func(ctx context.Context, api *client.Client, _ string) []candidate {
		return candidates(api.Channels(ctx))(func(channel model.Channel) candidate {
			return candidate{string(channel.Kind), []string{string(channel.Name)}}
		})
	},
}

// flagValues gives all that a flag can be, or nil if that is not fixed.
func flagValues(cmd *cobra.Command, flag *pflag.Flag) []string {
	switch flag.Name {
	case "priority":
		return priorities()
	case "sort":
		// Each list has its own columns, with which the flag's help ends.
		columns := flag.Usage[strings.LastIndex(flag.Usage, ":")+1:]
		return strings.FieldsFunc(columns, func(letter rune) bool { return letter == ',' || letter == ' ' })
	case "holds":
		return textsOf(model.IDKinds...)
	case "weekday":
		return weekdays
	case "day":
		return append(numbers(1, lastDayOfMonth), "last")
	case "format":
		return []string{string(model.FormatCSV), string(model.FormatXLSX)}
	case "encoding":
		return []string{"utf-8", "gbk", "gb18030", "big5"}
	case "reason":
		if cmd.Parent().Name() == "hourly" {
			return textsOf(model.RunDrops...)
		}
	case "outcome":
		return textsOf(model.Outcomes...)
	case "action":
		if cmd.Parent().Name() == "strategy" {
			return textsOf(model.Actions...)
		}
		return append(textsOf(model.ChangeRoute, model.ChangePolicy, model.ChangeUnsubscribe, model.ChangeStrategy, model.ChangePackage, model.ChangeRule, model.ChangeSchedule, model.ChangePush, model.ChangeQueue, model.ChangeSetAside, model.ChangeAlert, model.ChangeLoad, model.ChangeAudience, model.ChangeProfile, model.ChangeUnknown),
			textsOf(model.AuditDownloaded, model.AuditRevealed, model.AuditPushExported, model.AuditPushRevealed, model.AuditPushTested, model.AuditPersonExplained, model.AuditPersonRevealed)...)
	case "status":
		if cmd.Parent().Name() == "push" {
			return textsOf(model.PushPushing, model.PushSucceeded, model.PushFailed, model.PushScheduled, model.PushEnded)
		}
		return textsOf(model.PullQueueing, model.PullPulling, model.PullSuccess, model.PullFail, model.PullDistincting, model.PullDistinctFinish)
	}
	return nil
}

func priorities() []string { return numbers(int(model.MinPriority), int(model.MaxPriority)) }

func numbers(from, to int) (texts []string) {
	for n := from; n <= to; n++ {
		texts = append(texts, strconv.Itoa(n))
	}
	return texts
}

func textsOf[T ~string | ~int](values ...T) (texts []string) {
	for _, value := range values {
		texts = append(texts, fmt.Sprint(value))
	}
	return texts
}
