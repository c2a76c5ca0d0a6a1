package strategy

import (
	"regexp"

	"crowdpick/internal/model"
)

// asksForRetry holds for an executor's remark that does not negate its "retry". Our own failures
// are left out, since their text may hold a column of that name.
const asksForRetry = "not own and reason not matches `(?i)(不(可以?|能|要|再|必|用|需要?|允许|支持|建议)?|勿|无需|无法|禁止)重试|" +
	`((\b|_)(not|dont|cant|cannot|never|non?|no need to|un)|n['’]t)[\s_-]*retry` + "`"

// ownReason tells our own failures in a request to decide, where there is only their text.
var ownReason = regexp.MustCompile(`^(azkaban|cluster|db|dedup|exclude|files?|ftp|input|list|pick|row|rule|source|spool|store|tag)\.\w+: `)

// Defaults are the strategies of a new data folder. Their sequences are below 0, so that any other wins.
func Defaults() (defaults []model.Strategy) {
	add := func(bizType model.BizType, sequence int, pattern, remark string, gray *model.Gray) {
		defaults = append(defaults, model.Strategy{StrategyID: model.StrategyID(len(defaults) + 1), Version: 1, StrategySpec: model.StrategySpec{
			Scope: model.Scope{Line: model.OwnLine, BizType: bizType}, Pattern: pattern, Sequence: sequence, Action: model.ActionRetry, Gray: gray, Remark: remark,
		}})
	}
	for _, code := range []string{"db.connect", "db.lost", "db.busy", "ftp.connect", "ftp.timeout", "ftp.lost", "ftp.size", "store.write"} {
		add(model.BizPick, -10, code+": %", "A passing failure", nil)
	}
	add(model.BizPick, -20, "ftp.%"+model.MayPass+"%", "The FTP server refused with 4xx", nil)
	add(model.BizPick, -20, "exclude.read: %"+model.MayPass+"%", "An exclusion met a passing failure", nil)
	add(model.BizPick, -30, "%retry%", "The executor asks for a retry", &model.Gray{Expr: asksForRetry})
	add(model.BizPick, -40, "%重试%", "The executor asks for a retry", &model.Gray{Expr: asksForRetry})
	add(model.BizPush, -10, "%", "Whoever was not reached", nil)
	return defaults
}
