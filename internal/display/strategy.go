package display

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
)

// Effect writes an action with its params, as `retry {"limit":2}`.
func Effect(action model.Action, params json.RawMessage) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, params) // No params give no text.
	return strings.TrimSpace(string(action) + " " + strings.TrimPrefix(compact.String(), "{}"))
}

// Gray writes a rollout, or nothing if there is none.
func Gray(gray *model.Gray) string {
	switch {
	case gray == nil:
		return ""
	case gray.Percent != nil:
		return fmt.Sprintf("%g%%", *gray.Percent)
	case gray.Divisor != nil:
		return fmt.Sprintf("1/%d", *gray.Divisor)
	case gray.Keys != nil:
		return "keys " + model.MaskText(strings.Join(gray.Keys, ", "))
	}
	return "if " + gray.Expr
}

// Strategy writes all that decides, but for the scope and pattern: `10 retry {"limit":2} 5% off`.
func Strategy(spec model.StrategySpec) string {
	const longestGray = 24
	words := []string{fmt.Sprint(spec.Sequence), Effect(spec.Action, spec.Params)}
	if spec.Gray != nil {
		words = append(words, model.Shorten(Gray(spec.Gray), longestGray))
	}
	if !spec.On() {
		words = append(words, "off")
	}
	return strings.Join(words, " ")
}

// Decision writes an action and its strategy's id, or a dash if nothing matched.
func Decision(decision model.Decision) string {
	if !decision.Matched {
		return "-"
	}
	return fmt.Sprintf("%s #%d", Effect(decision.Action, decision.Params), decision.StrategyID)
}

// Decided writes the strategies that a history entry names, to go before its remark.
func Decided(ids ...model.StrategyID) (text string) {
	for _, id := range ids {
		if id != 0 {
			text += lang.F("[strategy %d] ", id)
		}
	}
	return text
}

// DiffSides gives the pattern of a row, with its scope where a side spans several, and what each side does with it.
func DiffSides(diff model.StrategyDiff, row model.DiffRow) (pattern, left, right string) {
	side := func(s *model.Strategy) string {
		if s == nil {
			return "-"
		}
		if pattern = s.Pattern; diff.Left.Channel == "" {
			pattern = s.ChannelName() + " " + pattern
		}
		if diff.Left.BizType == "" {
			pattern = string(s.BizType) + " " + pattern
		}
		return Strategy(s.StrategySpec)
	}
	right = side(row.Right)
	left = side(row.Left)
	return pattern, left, right
}

// DiffMark is = for a row that is the same on both sides, and else ≠.
func DiffMark(row model.DiffRow) string {
	if row.Same {
		return "="
	}
	return "≠"
}

// Chosen writes a scope whose empty fields match all, as "shop/*/sms".
func Chosen(scope model.Scope) string {
	return fmt.Sprintf("%s/%s/%s", cmp.Or(scope.Line, "*"), cmp.Or(scope.BizType, "*"), cmp.Or(scope.Channel, "*"))
}

// ParseChosen reads what Chosen writes. Parts at the end may be left out.
func ParseChosen(text string) model.Scope {
	var parts [3]string
	for i, part := range strings.SplitN(text, "/", len(parts)) {
		parts[i] = strings.TrimPrefix(strings.TrimSpace(part), "*")
	}
	return model.Scope{Line: model.Line(parts[0]), BizType: model.BizType(parts[1]), Channel: parts[2]}
}
