package server

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
)

var hours = flag.Int("hours", 36, "how many hourly runs are held to the model")

// tripClock ends a server's work when a loop comes to rest with a run at some stage.
type tripClock struct {
	*clock.Fake
	trip atomic.Pointer[func()]
}

func (c *tripClock) Alarm(at time.Time) (<-chan struct{}, func()) {
	if trip := c.trip.Load(); trip != nil {
		(*trip)()
	}
	return c.Fake.Alarm(at)
}

type modelNote struct {
	at    time.Time
	likes int
	// refusedBy is the address that has refused it.
	refusedBy string
}

// modelUser knows only what docs/messages.md and docs/policy.md say.
type modelUser struct {
	email string
	login time.Time
	notes map[string][]modelNote
	sent  []time.Time
}

func (u *modelUser) add(kind string, note modelNote) {
	if kind == "chat" {
		u.notes[kind] = nil
	}
	u.notes[kind] = append(u.notes[kind], note)
}

// hour gives the one mail that the user gets now, or "".
func (u *modelUser) hour(now time.Time) string {
	u.sent = slices.DeleteFunc(u.sent, func(at time.Time) bool { return now.Sub(at) > 690*time.Minute })
	closed := strings.HasSuffix(u.email, "@qq.com") && (now.Hour() < 9 || now.Hour() >= 23)
	for _, kind := range []string{"chat", "ugc"} {
		life := map[string]time.Duration{"chat": 20 * time.Hour, "ugc": 30 * time.Hour}[kind]
		notes := slices.DeleteFunc(u.notes[kind], func(note modelNote) bool { return now.Sub(note.at) >= life })
		u.notes[kind] = notes
		untried := slices.ContainsFunc(notes, func(note modelNote) bool { return note.refusedBy != u.email })
		if !untried || u.email == "" || closed || len(u.sent) >= 2 || kind == "ugc" && now.Sub(u.login) < 5*time.Hour {
			continue
		}
		likes := 0
		for i := range notes {
			likes, notes[i].refusedBy = likes+notes[i].likes, u.email
		}
		if strings.HasPrefix(u.email, "dead") {
			return ""
		}
		u.notes[kind], u.sent = nil, append(u.sent, now)
		return fmt.Sprintf("%s %s x%d %d", u.email, kind, len(notes), likes)
	}
	return ""
}

// happen lets some things happen to some users, in the model and for the server.
func happen(p postOffice, dice *rand.Rand, users []modelUser, now time.Time) {
	var messages []string
	for _, at := range dice.Perm(len(users))[:12] {
		user, id, kind, note := &users[at], at+1, []string{"chat", "ugc"}[dice.IntN(2)], modelNote{at: now, likes: dice.IntN(100)}
		switch dice.IntN(8) {
		case 0:
			user.email = []string{"", "dead%d@example.com", "u%d@qq.com", "u%d@example.com"}[dice.IntN(4)]
			user.email = strings.Replace(user.email, "%d", fmt.Sprint(id), 1)
			p.exec(`UPDATE people SET email = ? WHERE user_id = ?`, user.email, id)
		case 1, 2:
			user.login = now
			p.exec(`INSERT INTO logins (user_id, ts) VALUES (?, ?)`, id, now.Format(time.DateTime))
		case 3, 4:
			user.add(kind, note)
			p.exec(`INSERT INTO notes (user_id, type, ts, data) VALUES (?, ?, ?, ?)`, id, kind, now.Format(time.DateTime), fmt.Sprintf(`{"likes": %d}`, note.likes))
		default:
			user.add(kind, note)
			messages = append(messages, liked(id, kind, note.likes))
		}
	}
	p.addMessages(messages...)
}

func TestHoursOfRunsWithRestartsAgreeWithAModel(t *testing.T) {
	t.Parallel()
	p, dice, users := openPostOffice(t, followingBoth, `policy = "mail"`), rand.New(rand.NewPCG(10, 1)), make([]modelUser, 30)
	must(p.SavePolicy(p.ctx, parse[model.Policy](t, `{"name": "mail", "identity": "user_id", "types": {"chat": {"rank": 0}, "ugc": {"rank": 1, "minAway": "5h"}},
		"caps": [{"max": 2, "per": "690m"}], "windows": [{"provider": "qq.com", "from": "9:00", "to": "23:00"}]}`)))(t)
	for i := range users {
		users[i] = modelUser{email: fmt.Sprintf("u%d@%s", i+1, []string{"example.com", "qq.com"}[i%2]), notes: map[string][]modelNote{}}
		p.exec(`REPLACE INTO people (user_id, email) VALUES (?, ?)`, i+1, users[i].email)
	}
	p.decides(func(row map[string]string) string {
		return map[bool]string{true: "reject"}[strings.HasPrefix(row["email"], "dead")]
	})
	tripping := &tripClock{Fake: p.clock}
	restart := func() {
		check(t, p.server.Close())
		tripping.trip.Store(nil)
		p.server = must(Start(p.config, Options{Clock: tripping}))(t)
		p.caller = newCaller(t, p.server.URL())
	}
	restart()
	t.Cleanup(func() { check(t, p.server.Close()) })

	stages, stoppedAt, mails := []model.RunStage{model.RunLogins, model.RunMessages, model.RunSend, model.RunHistory}, map[model.RunStage]int{}, 0
	for hour := range *hours {
		p.clock.Advance(20 * time.Minute)
		happen(p, dice, users, p.server.store.Now())
		server, from := p.server, hour%len(stages)
		tripping.trip.Store(new(func() {
			if state, _ := server.store.Hourly(); state.Open != nil && slices.Contains(stages[from:], state.Open.Stage) {
				server.working.end()
			}
		}))
		p.clock.Advance(40 * time.Minute)
		select {
		case <-server.working.Done():
		case <-p.ctx.Done():
			t.Fatalf("hour %d never reached %s", hour, stages[from])
		}
		if open := must(server.store.Hourly())(t).Open; open != nil {
			stoppedAt[open.Stage]++
		}
		restart()
		p.runsDone()
		var want []string
		for i := range users {
			if mail := users[i].hour(p.server.store.Now()); mail != "" {
				want = append(want, mail)
			}
		}
		slices.Sort(want)
		equal(t, fmt.Sprint("the mail of hour ", hour), p.news(), strings.Join(want, "; "))
		mails += len(want)
	}
	t.Logf("%d mails, and stops by stage: %v", mails, stoppedAt)
	equal(t, "enough was tried", mails > *hours && len(stoppedAt) >= len(stages)-1, true)
}
