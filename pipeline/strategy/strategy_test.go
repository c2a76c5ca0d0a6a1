package strategy

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

func withRetries(count int) Strategy {
	return New(config.Pick{RetryBase: config.Duration{Duration: time.Minute}, RetryMax: count})
}

func TestWaits(t *testing.T) {
	all := []time.Duration{60 * time.Second, 180 * time.Second, 420 * time.Second, 900 * time.Second}
	for _, count := range []int{0, 3, 4} {
		if got := withRetries(count).RetryAfter(errors.New("retry")); !slices.Equal(got, all[:count]) {
			t.Errorf("retry_max = %d: got %v, want %v", count, got, all[:count])
		}
	}
}

func TestRemarks(t *testing.T) {
	for want, remarks := range map[bool][]string{
		true: {"集群繁忙，请重试", "资源不足，重试", "连接不上请重试", "服务不可用，请稍后重试", "please retry", "RETRY later", "host not found, retry", "casino retry"},
		false: {
			"", "syntax error", "不可重试", "请勿重试", "不要重试", "无需重试", "不需要重试", "不用重试", "不允许重试", "不支持重试", "不建议重试", "切勿重试",
			"do not retry", "Do Not Retry", "don't retry", "don’t retry", "won't retry", "shouldn't retry", "no retry", "no need to retry",
			"non-retryable", "not retryable", "unretryable", "DO_NOT_RETRY", "retry failed; do not retry",
		},
	} {
		for _, remark := range remarks {
			if got := withRetries(3).RetryAfter(errors.New(remark)) != nil; got != want {
				t.Errorf("%q: retried is %t", remark, got)
			}
		}
	}
}

func TestOurFailuresAreNotJudgedByTheirText(t *testing.T) {
	lasting := model.Lasting("rule.invalid", errors.New(`unknown column "retry"`))
	passing := model.Passing("ftp.timeout", errors.New("upload /do not retry/a.csv"))
	for cause, want := range map[error]bool{lasting: false, fmt.Errorf("pick: %w", lasting): false, passing: true, fmt.Errorf("pick: %w", passing): true} {
		if got := withRetries(3).RetryAfter(cause) != nil; got != want {
			t.Errorf("%v: retried is %t", cause, got)
		}
	}
}
