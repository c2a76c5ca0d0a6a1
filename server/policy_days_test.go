package server

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"crowdpick/internal/model"
)

const daysPolicy = `"providers": {"netease": ["163.com", "126.com"]}, "quietPeriod": "5h",
	"types": {"chat": {"rank": 0}, "ugc": {"rank": 1}},
	"caps": [{"max": 4, "per": "7d"}, {"max": 1, "per": "3d", "type": "ugc"}, {"max": 1, "per": "30d", "domain": "139.com"}],
	"windows": [{"provider": "qq.com", "from": "9:00", "to": "23:00"}, {"provider": "139.com", "from": "20:00", "to": "4:00", "timezone": "UTC"}],
	"speeds": [{"provider": "netease", "max": 3, "per": "2h"}]`

const daysPeople = 40

// letter is one row of one push, and when it was first seen by the receiver.
type letter struct {
	id, kind string
	user     int
	push     model.PushID
	asked    time.Time
	seen     time.Time
	refused  bool
}

func (l letter) domain() string {
	return []string{"qq.com", "139.com", "163.com", "126.com", "example.com"}[l.user%5]
}

// open is the policy's windows, in hours of UTC.
func (l letter) open(at time.Time) bool {
	hour := at.UTC().Hour()
	return !map[string]bool{"qq.com": hour < 1 || hour >= 15, "139.com": hour >= 4 && hour < 20}[l.domain()]
}

func (l letter) netease() bool { return l.domain() == "163.com" || l.domain() == "126.com" }

// diary is what the receiver and the test know. It judges without any of the policy's code.
type diary struct {
	mu      sync.Mutex
	seen    map[string]time.Time
	refused map[string]bool
	letters []letter
	// left holds since when a user wants no more of a type or, by "", of any.
	left map[string]time.Time
}

// objection says why a letter must not go at a time. With inFlight, one that is refused at that very time counts too.
func (d *diary) objection(l letter, at time.Time, inFlight bool) string {
	for _, kind := range []string{"", l.kind} {
		if since, left := d.left[fmt.Sprint(l.user, kind)]; left && !since.After(at) {
			return "unsubscribed"
		}
	}
	within := func(period time.Duration, kind string) (count int) {
		for _, other := range d.letters {
			if other.user == l.user && other.id != l.id && !other.seen.IsZero() && (!other.refused || inFlight && other.seen.Equal(at)) &&
				!other.seen.After(at) && at.Sub(other.seen) < period && (kind == "" || kind == other.kind) {
				count++
			}
		}
		return count
	}
	switch {
	case within(5*time.Hour, "") > 0:
		return "quietPeriod"
	case within(7*fullDay, "") >= 4, l.kind == "ugc" && within(3*fullDay, "ugc") > 0, l.domain() == "139.com" && within(30*fullDay, "") > 0:
		return "cap"
	}
	return ""
}

func (d *diary) checkReceived(t *testing.T, l letter) {
	if why := d.objection(l, l.seen, false); why != "" && (!l.refused || why == "unsubscribed") || !l.open(l.seen) {
		t.Errorf("%+v arrived against %q, or outside its window", l, why)
	}
	earliest, beside := l.asked, 0
	for !l.open(earliest) {
		earliest = earliest.Truncate(time.Hour).Add(time.Hour)
	}
	for _, other := range d.letters {
		if other.netease() && !other.seen.IsZero() && !other.seen.After(l.seen) && l.seen.Sub(other.seen) < 2*time.Hour {
			beside++
		}
		if other.push == l.push && other.user == l.user && other.id != l.id && !other.seen.IsZero() {
			t.Errorf("%+v is the second of its push to one person", l)
		}
	}
	if l.netease() && beside > 3 || !l.netease() && !l.seen.Equal(earliest) {
		t.Errorf("%+v arrived beside %d to NetEase, and was due at %v", l, beside, earliest)
	}
}

func (d *diary) checkMissed(t *testing.T, l letter, told model.Delivery) {
	outranked := slices.ContainsFunc(d.letters, func(other letter) bool {
		return other.push == l.push && other.user == l.user && other.kind == "chat" && l.kind == "ugc" && d.objection(other, l.asked.Add(-time.Millisecond), false) == ""
	})
	stage, why := model.StageOf(told.Reason), d.objection(l, told.At, true)
	if told.Outcome != model.OutcomeSkipped || told.At.Before(l.asked) || why == "" && (stage != model.StageRank || !outranked) {
		t.Errorf("%+v was eligible, and is %+v", l, told)
	}
}

// runUntil moves the clock from one wait to the next, and only while nothing can be sent.
func (r *rig) runUntil(end time.Time) {
	for {
		changed, next := r.server.store.Changed(), end
		busy := slices.ContainsFunc(must(r.server.store.PushesAt(model.PushPushing))(r.t), func(push model.Push) bool {
			if push.WaitsUntil.Before(next) {
				next = push.WaitsUntil
			}
			return !push.WaitsUntil.After(r.clock.Now())
		})
		switch {
		case busy:
			select {
			case <-changed:
			case <-r.ctx.Done():
				r.t.Fatal("a push neither ends nor waits")
			}
		case end.After(r.clock.Now()):
			r.clock.Advance(next.Sub(r.clock.Now()))
		default:
			return
		}
	}
}

// receive notes a batch, and refuses about one in nine.
func (d *diary) receive(t *testing.T, batch posted, now time.Time) reaction {
	d.mu.Lock()
	defer d.mu.Unlock()
	failed := map[string]bool{}
	for _, row := range batch.Rows {
		id := row["deliveryId"]
		if _, again := d.seen[id]; again {
			t.Errorf("%s came twice", id)
		}
		if d.seen[id] = now; (int(batch.PushID)+len(row["email"])+int(row["user_id"][0]))%9 == 0 {
			d.refused[id], failed[row["user_id"]] = true, false
		}
	}
	return reaction{failed: failed}
}

func TestSixtyDaysBreakNoRuleAndMissNobody(t *testing.T) {
	t.Parallel()
	g, random := newGateway(t), rand.New(rand.NewPCG(10, 60))
	section := g.channel(7) + "\npolicy = 'care'"
	r := start(t, section, strings.Replace(section, "sms", "mail", 1), "[push]\nrejected_percent = 100")
	d := &diary{seen: map[string]time.Time{}, refused: map[string]bool{}, left: map[string]time.Time{}}
	g.reacts(func(batch posted) reaction { return d.receive(t, batch, r.clock.Now()) })
	r.savePolicy(daysPolicy)
	packages := map[model.PackageCode][]letter{}
	var codes []model.PackageCode
	for range 8 {
		lines, letters := []string{"user_id,email,kind"}, []letter{}
		for _, at := range random.Perm(2 * daysPeople)[:24] {
			l := letter{user: 100 + at/2, kind: []string{"chat", "ugc"}[at%2]}
			lines, letters = append(lines, fmt.Sprintf("%d,p%[1]d@%s,%s", l.user, l.domain(), l.kind)), append(letters, l)
		}
		codes = append(codes, r.table(lines...))
		packages[codes[len(codes)-1]] = letters
	}

	first, told := r.clock.Now(), map[string]model.Delivery{}
	var ids []model.PushID
	for today := range 60 {
		r.runUntil(first.Add(time.Duration(today)*fullDay + time.Duration(1+random.IntN(22*60))*time.Minute))
		if today%4 == 0 {
			l := letter{user: 100 + random.IntN(daysPeople), kind: []string{"", "ugc"}[random.IntN(2)]}
			r.clock.Advance(time.Second) // So that it is not at the time of anything sent before.
			must(r.Unsubscribe(r.ctx, model.UnsubscribeRequest{Value: fmt.Sprintf("P%d@%s", l.user, l.domain()), Type: model.MessageType(l.kind)}))(t)
			if key := fmt.Sprint(l.user, l.kind); d.left[key].IsZero() {
				d.left[key] = r.clock.Now()
			}
		}
		for _, channel := range []model.ChannelName{"sms", "mail"} {
			code := codes[random.IntN(len(codes))]
			push := must(r.SetCrowd(r.ctx, model.SetCrowd{PackageCode: code, Channel: channel, Again: true, Messaging: model.Messaging{TypeColumn: "kind"}}))(t)
			for i, l := range packages[code] {
				l.id, l.push, l.asked = fmt.Sprintf("%d-%s-%d", push.PushID, push.Nonce, i+1), push.PushID, r.clock.Now()
				d.letters = append(d.letters, l)
			}
			ids = append(ids, push.PushID)
		}
		if today%5 == 2 {
			r.restart(t)
		}
	}
	r.runUntil(first.Add(62 * fullDay))

	for _, id := range ids {
		for _, delivery := range must(r.Details(r.ctx, model.DetailsRequest{DeliveryFilter: model.DeliveryFilter{PushID: id}}))(t).Items {
			told[string(delivery.DeliveryID)] = delivery
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for i, l := range d.letters {
		d.letters[i].seen, d.letters[i].refused = d.seen[l.id], d.refused[l.id]
	}
	met := map[string]int{}
	for _, l := range d.letters {
		if l.seen.IsZero() {
			d.checkMissed(t, l, told[l.id])
			met[string(model.StageOf(told[l.id].Reason))]++
		} else {
			d.checkReceived(t, l)
			met[fmt.Sprintf("refused %t, waited %t", l.refused, l.seen.After(l.asked))]++
		}
	}
	t.Log(met)
	for _, what := range []string{"unsubscribed", "quietPeriod", "cap", "rank", "refused true, waited false", "refused false, waited true", "refused false, waited false"} {
		if met[what] < 10 {
			t.Errorf("the days had only %d of %q, which shows too little", met[what], what)
		}
	}
}
