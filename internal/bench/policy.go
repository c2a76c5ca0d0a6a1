package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"syscall"
	"text/tabwriter"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func init() { scenarios["policy"] = policyScenario }

const (
	policyExtraTarget     = 20 * time.Second
	policyMemoryTargetMiB = 600
	// policyHistory earlier pushes make the history. All but the first are of other people, which is the worst for memory.
	policyHistory = 5
)

// The speed limits are too high to make anybody wait, and the windows are always open.
const benchPolicy = `{
	"name": "bench", "identity": "user_id", "providers": {"netease": ["163.com", "126.com"]},
	"quietPeriod": "1s", "skipRead": true, "bestHour": true,
	"types": {"chat": {"rank": 0}, "ugc": {"rank": 1, "minAway": "1d"}},
	"caps": [{"max": 100, "per": "7d"}, {"max": 50, "per": "7d", "type": "ugc"}, {"max": 1, "per": "30d", "domain": "139.com"}],
	"templates": {"news": {}, "plain": {}}, "contents": [{"template": "news"}, {"provider": "netease", "template": "plain", "task": "163"}],
	"windows": [{"provider": "qq.com", "from": "0:00", "to": "24:00"}],
	"speeds": [{"provider": "netease", "max": 1000000000, "per": "1s"}, {"max": 1000000000, "per": "1s"}],
	"senders": [{"provider": "netease", "from": "News <news@example.com>"}]}`

// Of twenty neighbours, one each is at 139.com, has unsubscribed, has read the message, was here just now, and has no address.
const fillMessages = `CREATE OR REPLACE TABLE %[1]s.messages (PRIMARY KEY (user_id)) AS
SELECT user_id, mobile, name,
	IF(MOD(user_id, 20) = 4, 'none', CONCAT('p', user_id, '@', IF(MOD(user_id, 20) = 0, '139.com', ELT(1 + MOD(CRC32(user_id), 4), 'qq.com', '163.com', '126.com', 'example.com')))) AS email,
	IF(MOD(user_id, 20) = 3 OR MOD(user_id, 3) = 0, 'ugc', 'chat') AS kind,
	IF(MOD(user_id, 20) = 2, '2019-01-01 00:00:00', '2099-06-01 00:00:00') AS message_time,
	IF(MOD(user_id, 20) = 3, '2099-01-01 00:00:00', '2020-01-01 00:00:00') AS last_login,
	'' AS best_hour
FROM %[1]s.user_info`

const fillUnsubscribed = `CREATE OR REPLACE TABLE %[1]s.unsubscribed (PRIMARY KEY (user_id)) AS
SELECT user_id, email FROM %[1]s.messages WHERE MOD(user_id, 20) = 1 AND user_id <= %[2]d`

const policySources = `
[sources.messages]
database = "bench"
key = "user_id"
fields.mobile = { kind = "phone" }
fields.email = { kind = "email" }

[sources.unsubscribed]
database = "bench"
key = "user_id"
`

const policyUnsubscribes = `
[unsubscribes.bench]
source = "unsubscribed"
value = "email"
`

var messagesRule = model.RuleSpec{
	RuleName: "messages", QuotaCode: "messages", ConditionType: model.ConditionNormal,
	SelectFields: []string{"user_id", "mobile", "email", "name", "kind", "message_time", "last_login", "best_hour"},
}

// policyRun is the scenario's data folder, with its history.
type policyRun struct {
	*bench
	dir, sections string
	people        int64
	hook          *receiver
	// first is the package that is timed.
	first model.Package
}

// policyScenario sets a push through every stage against the same push without a policy. Each is the first after a
// start of the server, so the time includes reading the history.
func policyScenario(ctx context.Context, b *bench) (err error) {
	run := &policyRun{bench: b, people: max(b.rows/policyHistory/20*20, 20), hook: &receiver{}}
	listening := httptest.NewServer(run.hook)
	defer listening.Close()
	if err := run.prepare(ctx, listening.URL); err != nil {
		return err
	}
	var plain, judged []time.Duration
	var peak int64
	for round := 1; round <= b.rounds; round++ {
		without, _, err := run.timed(ctx, "")
		if err != nil {
			return err
		}
		with, memory, err := run.timed(ctx, "bench")
		if err != nil {
			return err
		}
		progress("round %d: without %.2f s, with %.2f s", round, without.Seconds(), with.Seconds())
		plain, judged, peak = append(plain, without), append(judged, with), max(peak, memory)
	}

	extra, mib := (median(judged) - median(plain)).Seconds(), float64(peak)/(1<<20)
	target := policyExtraTarget.Seconds() * float64(run.people) / 1e6
	fmt.Printf("policy: %s people against %s history entries, medians of %d rounds\n", display.Count(run.people), display.Count(policyHistory*run.people), b.rounds)
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "  no policy\t%s\tall %s sent\n", spread(plain), display.Count(run.people))
	fmt.Fprintf(out, "  every stage\t%s\t%s sent; with reading the history and the unsubscribes after a start\n", spread(judged), display.Count(run.people/4*3))
	fmt.Fprintf(out, "  more\t%.2f s\ttarget at most %.2f s: %s\n", extra, target, verdict(extra, target))
	fmt.Fprintf(out, "  peak RssAnon\t%.0f MiB\ttarget %d MiB: %s\n", mib, policyMemoryTargetMiB, verdict(mib, policyMemoryTargetMiB))
	return out.Flush()
}

// prepare builds the tables, and pushes everyone once.
func (r *policyRun) prepare(ctx context.Context, url string) error {
	table := *r.bench
	table.rows = max(r.rows, policyHistory*r.people)
	schema, err := table.peopleSchema(ctx)
	if err != nil {
		return err
	}
	db, err := sql.Open("mysql", r.mysql.DSN(""))
	if err != nil {
		return err
	}
	defer db.Close()
	for _, statement := range []string{fmt.Sprintf(fillMessages, schema), fmt.Sprintf(fillUnsubscribed, schema, r.people)} {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("building the messages: %w", err)
		}
	}
	if r.dir, err = os.MkdirTemp(r.scratch, "policy-"); err != nil {
		return err
	}
	progress("making the history")
	r.sections = fmt.Sprintf(pickSections+pushSection+policySources, r.mysql.DSN(schema), url, pushSecret, pushBatch)
	_, err = r.withServerIn(ctx, r.dir, r.sections, func(ctx context.Context, api *client.Client) error {
		r.hook.arrivals = make([]int32, 1)
		for part := range int64(policyHistory) {
			pkg, err := pickRange(ctx, api, messagesRule, part*r.people, r.people)
			if err == nil {
				err = pushWhole(ctx, api, pkg)
			}
			if err != nil {
				return err
			} else if part == 0 {
				r.first = pkg
			}
		}
		var policy model.Policy
		if err = json.Unmarshal([]byte(benchPolicy), &policy); err == nil {
			_, err = api.SavePolicy(ctx, policy)
		}
		return err
	})
	time.Sleep(time.Second) // The quiet period.
	return err
}

// timed pushes the first package from a copy of the data folder, so that every round has the same history.
func (r *policyRun) timed(ctx context.Context, policy model.PolicyName) (took time.Duration, peak int64, err error) {
	dir, sections := r.dir+"-round", r.sections
	if policy != "" {
		sections += policyUnsubscribes
	}
	defer os.RemoveAll(dir)
	if output, err := exec.CommandContext(ctx, "cp", "-a", r.dir, dir).CombinedOutput(); err != nil {
		return 0, 0, fmt.Errorf("copying the data folder: %w: %s", err, output)
	}
	r.hook.mu.Lock()
	r.hook.arrivals = make([]int32, r.people+1)
	r.hook.mu.Unlock()
	syscall.Sync()
	peak, err = r.withServerIn(ctx, dir, sections, func(ctx context.Context, api *client.Client) error {
		start := time.Now()
		push, err := api.SetCrowd(ctx, model.SetCrowd{PackageCode: r.first.PackageCode, Channel: "hook", Again: true, Messaging: model.Messaging{Policy: policy, TypeColumn: "kind"}})
		if err == nil {
			push, err = api.WaitPush(ctx, push.PushID, func(model.Push) {})
		}
		if took = time.Since(start); err != nil {
			return err
		}
		return r.verify(push)
	})
	return took, peak, err
}

// verify holds the funnel and the arrivals to how the table was filled.
func (r *policyRun) verify(push model.Push) error {
	judged := push.Policy != ""
	for _, stage := range []model.PolicyStage{model.StageMalformed, model.StageUnsubscribed, model.StageRead, model.StageAway, model.StageCap} {
		if judged && push.Funnel.Stopped(stage) != r.people/20 {
			return fmt.Errorf("%s stopped %d, not %d: %s %s", stage, push.Funnel.Stopped(stage), r.people/20, push.Counts, push.Remark)
		}
	}
	r.hook.mu.Lock()
	defer r.hook.mu.Unlock()
	for id, times := range r.hook.arrivals {
		if stopped := id == 0 || judged && id%20 < 5; stopped && times != 0 || !stopped && times != 1 {
			return fmt.Errorf("user_id %d arrived %d times", id, times)
		}
	}
	return nil
}
