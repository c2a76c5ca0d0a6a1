package strategy

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

var tickets = model.Scope{Line: "trains", BizType: "ticket", Channel: "app"}

// fromJSON compiles a strategy of tickets that has these further fields.
func fromJSON(fields string) (*entry, error) {
	s := model.Strategy{StrategySpec: model.StrategySpec{Scope: tickets, Pattern: "%", Action: model.ActionRetry}}
	if err := json.Unmarshal([]byte("{"+fields+"}"), &s); err != nil {
		return nil, err
	}
	return compile(s)
}

func mustCompile(t *testing.T, fields string) *entry {
	t.Helper()
	e, err := fromJSON(fields)
	if err != nil {
		t.Fatalf("%s: %v", fields, err)
	}
	return e
}

// plainWinner is the rule as the manual words it, for patterns of the form %WORD%.
func plainWinner(all map[model.StrategyID]model.Strategy, q Question) (winner model.StrategyID) {
	var best []int
	for id, s := range all {
		if s.Deleted || !s.On() || s.Line != q.Line || s.Channel != "" && s.Channel != q.Channel ||
			!strings.Contains(q.Reason, strings.Trim(s.Pattern, "%")) || s.Gray != nil && s.Gray.Keys[0] != q.Key {
			continue
		}
		if rank := []int{s.Sequence, len(s.Channel), -int(id)}; slices.Compare(rank, best) > 0 {
			winner, best = id, rank
		}
	}
	return winner
}

func TestATableThatKeepsChangingDecidesAsAPlainScanDoes(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(9, 9))
	oneOf := func(words ...string) string { return words[random.IntN(len(words))] }
	word := func() string { return oneOf("a", "b", "c") + oneOf("", "d", "e") + oneOf("", "f", "gh") }
	scope := func() model.Scope {
		return model.Scope{Line: model.Line(oneOf("trains", "hotels")), BizType: "ticket", Channel: oneOf("", "app", "web")}
	}
	table, _ := NewTable(nil)
	all, matched := map[model.StrategyID]model.Strategy{}, 0
	for range 1000 {
		s := model.Strategy{StrategyID: 1 + model.StrategyID(random.IntN(100)), Deleted: random.IntN(8) == 0, StrategySpec: model.StrategySpec{
			Scope: scope(), Pattern: "%" + word() + "%", Sequence: random.IntN(3) - 1, Action: model.ActionIgnore, Enabled: new(random.IntN(8) > 0),
		}}
		if random.IntN(3) == 0 {
			s.Gray = &model.Gray{Keys: []string{oneOf("1", "2")}}
		}
		e, err := compile(s)
		if err != nil {
			t.Fatal(err)
		}
		table, all[s.StrategyID] = table.with(e), s
		for range 10 {
			q := Question{Scope: scope(), Reason: word() + word(), Key: oneOf("1", "2", "3")}
			got := table.Decide(q)
			if want := plainWinner(all, q); got.StrategyID != want || got.Matched != (want != 0) {
				t.Fatalf("%+v: got %+v, want strategy %d", q, got, want)
			} else if got.Matched {
				matched++
			}
		}
	}
	if matched < 5000 {
		t.Errorf("only %d questions were matched", matched)
	}
}

func TestOnlyTheFirst4KiBOfAReasonAreRead(t *testing.T) {
	t.Parallel()
	table, _ := NewTable([]model.Strategy{mustCompile(t, `"pattern": "%end%"`).Strategy})
	for padding, want := range map[int]bool{4093: true, 4094: false} {
		if got := table.Decide(Question{Scope: tickets, Reason: strings.Repeat(" ", padding) + "end"}).Matched; got != want {
			t.Errorf("after %d bytes: matched is %t", padding, got)
		}
	}
}

func TestRaisingThePercentageKeepsThoseWhoAreIn(t *testing.T) {
	t.Parallel()
	var were [20_000]bool
	for _, percent := range []float64{0, 0.5, 10, 11, 50, 99.99} {
		e, count := mustCompile(t, fmt.Sprintf(`"strategyId": %d, "gray": {"percent": %g}`, int(percent), percent)), 0.0
		for key, was := range were {
			if were[key] = e.inside(Question{Key: fmt.Sprint(key), Reason: fmt.Sprint(percent)}); were[key] {
				count++
			} else if was {
				t.Fatalf("key %d falls out at %g%%", key, percent)
			}
		}
		if share := 100 * count / float64(len(were)); share < percent-1 || share > percent+1 || percent == 0 && count > 0 {
			t.Errorf("%g%% holds %g%%", percent, share)
		}
	}
}

func TestRollouts(t *testing.T) {
	t.Parallel()
	for gray, want := range map[string]string{
		`{"keys": ["8", "13", "9"]}`: "8 13", `{"divisor": 4}`: "0 8 132", `{"expr": "key startsWith '13'"}`: "13 132",
		`{"expr": "int(key) > 7 and channel == 'app'"}`: "8 13 132", `{"expr": "reason contains 'late'"}`: "",
	} {
		e := mustCompile(t, `"gray": `+gray)
		inside := slices.DeleteFunc([]string{"", "0", "7", "8", "13", "132"}, func(key string) bool { return !e.inside(Question{Scope: tickets, Key: key}) })
		if got := strings.Join(inside, " "); got != want {
			t.Errorf("%s holds %q, want %q", gray, got, want)
		}
	}
}

func TestBadStrategiesAreRefusedByField(t *testing.T) {
	t.Parallel()
	for field, cases := range map[string][]string{
		"action":          {`"action": "reboot"`, `"action": ""`},
		"line":            {`"line": " "`},
		"bizType":         {`"line": "crowdpick"`},
		"pattern":         {`"pattern": ""`, `"pattern": "` + strings.Repeat("长", 1001) + `"`},
		"params":          {`"params": []`, `"params": "{}"`, `"action": "cancel", "params": {"limit": 3}`},
		"params.limit":    {`"params": {"limit": -1}`, `"params": {"limit": 1001}`, `"params": {"limit": "3"}`},
		"params.backoff":  {`"params": {"backoff": "60"}`, `"params": {"backoff": "-1s"}`, `"params": {"backoff": 60}`, `"params": {"backoff": "9999h"}`},
		"params.growth":   {`"params": {"growth": "linear"}`},
		"params.duration": {`"action": "pause"`, `"action": "pause", "params": {"duration": "25h"}`},
		"gray":            {`"gray": {}`, `"gray": {"percent": 1, "divisor": 2}`},
		"gray.percent":    {`"gray": {"percent": 101}`},
		"gray.keys":       {`"gray": {"keys": []}`, `"gray": {"keys": [""]}`},
		"gray.divisor":    {`"gray": {"divisor": 0}`},
		"gray.expr": {
			`"gray": {"expr": "key +"}`, `"gray": {"expr": "key"}`, `"gray": {"expr": "user == 1"}`, `"gray": {"expr": "now().Hour() > 3"}`,
			`"gray": {"expr": "len(1..99999999) > 0"}`, `"gray": {"expr": "key matches reason"}`, `"gray": {"expr": "key matches '(a{30}){30}'"}`,
			`"gray": {"expr": "let a = reason + reason; a == key"}`, `"gray": {"expr": "all([1, 2], # > 0)"}`, `"gray": {"expr": "repeat(key, 9) == key"}`,
		},
	} {
		for _, fields := range cases {
			_, err := fromJSON(fields)
			if refusal, ok := errors.AsType[*model.Error](err); !ok || refusal.Code != model.CodeInvalid || refusal.Field != field {
				t.Errorf("%.80s: got %#v, want a refusal of %s", fields, err, field)
			}
		}
	}
}

func TestParamsFillInFromTheConfig(t *testing.T) {
	t.Parallel()
	cfg, err := config.Parse("[push]\nretry_max = 2", t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for fields, want := range map[string][2]string{
		``:                       {"{[1m0s 3m0s 7m0s] 0s}", "{[1m0s 1m0s] 0s}"},
		`"params": {"limit": 0}`: {"{[] 0s}", "{[] 0s}"},
		`"params": {"limit": 4, "backoff": "1s"}`:                {"{[1s 3s 7s 15s] 0s}", "{[1s 1s 1s 1s] 0s}"},
		`"params": {"backoff": "400h", "growth": "exponential"}`: {"{[400h0m0s 720h0m0s 720h0m0s] 0s}", "{[400h0m0s 720h0m0s] 0s}"},
		`"action": "pause", "params": {"duration": "5s"}`:        {"{[5s 5s 5s] 5s}", "{[5s 5s] 5s}"},
		`"action": "interrupt"`:                                  {"{[] 0s}", "{[] 0s}"},
	} {
		for i, bizType := range []model.BizType{model.BizPick, model.BizPush} {
			if got := fmt.Sprint(mustCompile(t, fields).action.effect(configuredRetry(cfg, bizType))); got != want[i] {
				t.Errorf("%s on a %s: got %s, want %s", fields, bizType, got, want[i])
			}
		}
	}
}

func TestWhichPicksTheDefaultsRetry(t *testing.T) {
	t.Parallel()
	table, err := NewTable(Defaults())
	if err != nil {
		t.Fatal(err)
	}
	for want, reasons := range map[model.Action][]string{
		model.ActionRetry: {
			"集群繁忙，请重试", "资源不足，重试", "连接不上请重试", "服务不可用，请稍后重试", "please retry", "RETRY later", "host not found, retry", "casino retry",
			"ftp.timeout: upload /do not retry/a.csv", "db.lost: x", "ftp.full: 452" + model.MayPass, "exclude.read: db.busy: x" + model.MayPass,
		},
		"": {
			"", "syntax error", "不可重试", "请勿重试", "不要重试", "无需重试", "不需要重试", "不用重试", "不允许重试", "不支持重试", "不建议重试", "切勿重试",
			"do not retry", "Do Not Retry", "don't retry", "don’t retry", "won't retry", "shouldn't retry", "no retry", "no need to retry",
			"non-retryable", "not retryable", "unretryable", "DO_NOT_RETRY", "retry failed; do not retry",
			`rule.invalid: unknown column "retry"`, "ftp.full: 552", "exclude.read: db.denied: x", "pick.timeout: x",
		},
	} {
		for _, reason := range reasons {
			if got := table.Decide(Question{Scope: model.QueueName("people").Scope(), Reason: reason, Own: ownReason.MatchString(reason)}); got.Action != want {
				t.Errorf("%q: got %+v", reason, got)
			}
		}
	}
}

func FuzzStrategy(f *testing.F) {
	for _, fields := range []string{
		`"params": {"limit": 900, "backoff": "700h", "growth": "exponential"}`, `"action": "pause", "params": {"duration": "1m"}, "channel": "ALL"`,
		`"gray": {"expr": "int(key) % 2 == 0 or reason matches 'a+'"}`, `"gray": {"percent": 12.5}`, `"gray": {"divisor": 3}, "pattern": "%a\\_"`,
	} {
		f.Add(fields, "a_", "12")
	}
	f.Fuzz(func(t *testing.T, fields, reason, key string) {
		e, err := fromJSON(fields)
		if err != nil {
			return
		}
		again, err := compile(e.Strategy)
		if err != nil || again.identity != e.identity || !sameEffect(again, e) {
			t.Fatalf("%s is another strategy once it is stored: %v", fields, err)
		}
		if q := (Question{Scope: tickets, Reason: reason, Key: key}); e.inside != nil && e.inside(q) != again.inside(q) {
			t.Errorf("%s is not stable for %q", fields, key)
		}
		waits := e.action.effect(retry{new(3), "1m", fixed}).Waits
		if !slices.IsSorted(waits) || slices.ContainsFunc(waits, func(wait time.Duration) bool { return wait <= 0 || wait > longestWait }) {
			t.Errorf("%s waits %v", fields, waits)
		}
	})
}
