package crashtest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

const header = "user_id,mobile"

type person struct {
	id, age int
	mobile  string
}

func (p person) String() string { return fmt.Sprint(p.id, ",", p.mobile) }

// fillTable makes people whose keys have gaps, and of whom many share a phone.
func fillTable(t *testing.T, schema *testenv.Schema) (table []person) {
	random, id := rand.New(rand.NewPCG(0, 0)), 0
	var values []string
	for range 1200 {
		id += 1 + random.IntN(3)
		p := person{id, random.IntN(60), fmt.Sprint(13800000000 + random.Int64N(900))}
		table, values = append(table, p), append(values, fmt.Sprintf("(%d,%d,'%s')", p.id, p.age, p.mobile))
	}
	schema.Exec(t, "CREATE TABLE people (user_id BIGINT PRIMARY KEY, age INT, mobile VARCHAR(20))")
	schema.Exec(t, "INSERT INTO people VALUES "+strings.Join(values, ","))
	schema.Exec(t, "ANALYZE TABLE people")
	return table
}

// answer is what the test knows of a request. One without an answer may have been carried out or not.
type answer int

const (
	notAsked answer = iota
	unanswered
	acknowledged
)

type wantedPackage struct {
	name string
	made answer
	// people is before any tag dedup.
	people             []person
	tag                string
	cancelled, deleted answer
	// code is known once the package has been seen.
	code             model.PackageCode
	ready, used, cut bool
}

type wantedPush struct {
	of      *wantedPackage
	channel model.ChannelName
	made    answer
}

// expectations is the model. What a package must hold never comes from the server.
type expectations struct {
	table    []person
	packages map[string]*wantedPackage
	inOrder  []*wantedPackage
	pushes   []wantedPush
	tagged   int

	schedule model.ScheduleID
	hour     time.Time
	lastRun  *wantedPackage
}

func (r *round) expect(name string, made answer, people []person) *wantedPackage {
	wanted := &wantedPackage{name: name, made: made, people: people}
	r.packages[name], r.inOrder = wanted, append(r.inOrder, wanted)
	return wanted
}

func (r *round) newName(kind string) string { return fmt.Sprint(kind, len(r.inOrder)) }

func (r *round) answerTo(_ any, err error) answer {
	r.t.Helper()
	if err == nil {
		r.done["requests acknowledged"]++
		return acknowledged
	} else if model.CodeOf(err) != model.CodeUnavailable {
		r.t.Fatal(err)
	}
	r.done["requests not acknowledged"]++
	return unanswered
}

// without gives the people whose value is neither among others nor that of an earlier one.
func without[V comparable](people, others []person, value func(person) V) (kept []person) {
	seen := map[V]bool{}
	for i, p := range slices.Concat(others, people) {
		if i >= len(others) && !seen[value(p)] {
			kept = append(kept, p)
		}
		seen[value(p)] = true
	}
	return kept
}

func byKey(p person) int      { return p.id }
func byPhone(p person) string { return p.mobile }

// rule selects some ages. Unless it is sorted, it is read in key ranges.
func (r *round) rule(name string, youngest, oldest int, sorted bool) (model.AddRule, []person) {
	spec := model.RuleSpec{
		RuleName: name, QuotaCode: "people", ConditionType: "normal", SelectFields: strings.Split(header, ","), DistinctFields: []string{"mobile"},
		RuleCondition: fmt.Appendf(nil, `[{"type":"UNION","quotaCode":"people","conditionMap":{"Between":{"age":[%d,%d]}}}]`, youngest, oldest),
	}
	people := slices.DeleteFunc(slices.Clone(r.table), func(p person) bool { return p.age < youngest || p.age > oldest })
	if sorted {
		spec.SortFields = []string{"user_id desc"}
		slices.Reverse(people)
	}
	return model.AddRule{Rule: model.Rule{RuleSpec: spec}}, without(people, nil, byPhone)
}

func (r *round) generate(tag string) *wantedPackage {
	youngest := r.random.IntN(40)
	return r.generateAges(youngest, youngest+5+r.random.IntN(20), r.random.IntN(3) == 0, tag)
}

func (r *round) generateAges(youngest, oldest int, sorted bool, tag string) *wantedPackage {
	name := r.newName("pick")
	request, people := r.rule(name, youngest, oldest, sorted)
	if request.PackageName = name; tag != "" {
		request.Tags, request.TagExcludeCondition = []string{tag}, &model.TagExclusion{Tags: []string{tag}}
	}
	rule, err := r.api.AddRule(r.t.Context(), request)
	wanted := r.expect(name, r.answerTo(rule, err), people)
	wanted.tag, wanted.code = tag, rule.PackageCode
	return wanted
}

func (r *round) pick() { r.generate("") }

// pickTagged makes packages that vie for people, three to a tag.
func (r *round) pickTagged() {
	r.generate(fmt.Sprint("tag", r.tagged/3))
	r.tagged++
}

func (r *round) pickAndCancel() {
	if wanted := r.generate(""); wanted.code != "" {
		if pkg, err := r.api.Cancel(r.t.Context(), wanted.code); model.CodeOf(err) != model.CodeConflict {
			wanted.cancelled = r.answerTo(pkg, err)
		}
	}
}

func (r *round) upload() {
	name, from := r.newName("upload"), r.random.IntN(len(r.table)-200)
	people := r.table[from:][:200]
	file := strings.NewReader(csvOf(slices.Concat(people, people[:10])))
	pkg, err := r.api.Upload(r.t.Context(), "people.csv", file, model.UploadOptions{PackageName: name})
	r.expect(name, r.answerTo(pkg, err), people)
}

func csvOf(people []person) string {
	return strings.Join(append([]string{header}, lines(people)...), "\n") + "\n"
}

func lines(people []person) (lines []string) {
	for _, p := range people {
		lines = append(lines, p.String())
	}
	return lines
}

// input chooses a ready package that suits, or gives nil.
func (r *round) input(suits func(*wantedPackage) bool) *wantedPackage {
	for _, i := range r.random.Perm(len(r.inOrder)) {
		if w := r.inOrder[i]; w.ready && w.tag == "" && w.deleted == notAsked && len(w.people) > 1 && suits(w) {
			w.used = true
			return w
		}
	}
	return nil
}

func (r *round) operate() {
	a := r.input(func(w *wantedPackage) bool { return !w.cut })
	b := r.input(func(w *wantedPackage) bool { return w != a })
	if a == nil || b == nil {
		r.pick()
		return
	}
	switch ctx, name := r.t.Context(), r.newName("operation"); r.random.IntN(3) {
	case 0:
		request := model.MergeRequest{PackageName: name, DistinctRequest: model.DistinctRequest{PackageCodes: model.PackageCodes{a.code, b.code}}}
		r.expect(name, r.answerTo(r.api.Merge(ctx, request)), without(slices.Concat(a.people, b.people), nil, byKey))
	case 1:
		request := model.ExcludeRequest{PackageName: name, PackageCode: a.code, Without: model.PackageCodes{b.code}}
		r.expect(name, r.answerTo(r.api.Exclude(ctx, request)), without(a.people, b.people, byKey))
	default:
		size := len(a.people)/3 + 1
		r.expectParts(a, size, r.answerTo(r.api.Cut(ctx, model.CutRequest{PackageCode: a.code, Cut: model.Cut{By: "size", Size: int64(size)}})))
	}
}

func (r *round) expectParts(whole *wantedPackage, size int, made answer) (parts []*wantedPackage) {
	whole.cut, whole.used = true, true
	for people := range slices.Chunk(whole.people, size) {
		parts = append(parts, r.expect(fmt.Sprint(whole.name, "-", len(parts)+1), made, people))
	}
	return parts
}

func (r *round) push(channel model.ChannelName) {
	of := r.input(func(w *wantedPackage) bool {
		// A schedule's push would be held behind one of its run.
		return !strings.HasPrefix(w.name, "run") && !slices.ContainsFunc(r.pushes, func(p wantedPush) bool { return p.of == w && p.channel == channel })
	})
	if of == nil {
		r.pick()
		return
	}
	made := r.answerTo(r.api.SetCrowd(r.t.Context(), model.SetCrowd{PackageCode: of.code, Channel: channel, Again: true}))
	r.pushes = append(r.pushes, wantedPush{of, channel, made})
}

func (r *round) remove() {
	if w := r.input(func(w *wantedPackage) bool { return !w.used }); w != nil {
		w.deleted = r.answerTo(r.api.DeletePackage(r.t.Context(), w.code))
	}
}

func (r *round) anyRequest() {
	requests := []func(){r.pick, r.pickTagged, r.pickAndCancel, r.upload, r.operate, r.operate, r.remove, func() { r.push(webhook) }, func() { r.push(outbox) }}
	requests[r.random.IntN(len(requests))]()
}

const runPartSize = 70

func (r *round) scheduledRule() (model.AddRule, []person) {
	request, people := r.rule("hourly", 20, 25, false)
	request.PushType, request.Cut = "daily", &model.Cut{By: "size", Size: runPartSize}
	return request, people
}

// setUp makes some inputs, and a schedule whose runs are cut and pushed.
func (r *round) setUp() {
	request, _ := r.scheduledRule()
	rule, err := r.api.AddRule(r.t.Context(), request)
	r.check(err)
	schedule, err := r.api.AddSchedule(r.t.Context(), model.ScheduleSpec{
		RuleID: rule.RuleID, Cron: "0 * * * *", NamePattern: "run-{date}-{time}", Pushes: []model.FollowingPush{{Part: "1", Channel: webhook}},
	})
	r.check(err)
	r.schedule = schedule.ScheduleID
	for range 3 {
		r.pick()
	}
	r.await("the first packages", r.busy)
}

// nextHour moves the clock past the schedule's next time. It waits for the last run, since missed times are merged.
func (r *round) nextHour() {
	if r.lastRun != nil && !r.lastRun.ready {
		return
	}
	r.shift, r.hour = r.shift+time.Hour, r.hour.Add(time.Hour)
	_, people := r.scheduledRule()
	r.lastRun = r.expect(r.hour.Format("run-2006-01-02-1504"), acknowledged, people)
	first := r.expectParts(r.lastRun, runPartSize, acknowledged)[0]
	first.used, r.pushes = true, append(r.pushes, wantedPush{first, webhook, acknowledged})
	r.done["schedule times"]++
}
