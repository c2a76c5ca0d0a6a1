package server

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

// loadOfTwo is the load "out", from a file of the people 1 and 2 to a channel.
func loadOfTwo(t *testing.T, channel model.ChannelName) string {
	file := filepath.Join(t.TempDir(), "a.csv")
	check(t, os.WriteFile(file, []byte("user_id\n1\n2\n"), 0o600))
	return fmt.Sprintf("[loads.out]\nfrom.file = %q\nto.channel = %q", file, channel)
}

// channelFreeIn is how long the next batch of anybody must wait. It leaves the channel's turn free.
func (r *rig) channelFreeIn(name model.ChannelName) time.Duration {
	outlet := must(r.server.pushes.Lend(name))(r.t)
	defer outlet.Return()
	now := r.clock.Now()
	until, _ := outlet.Claim(now, 0)
	return max(until.Sub(now), 0)
}

func TestALoadAndAPushShareTheirChannelsRate(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(2)+"\nrate = 2", loadOfTwo(t, "sms"))
	r.loadsAs("out", "read 2, none dropped")
	equal(t, "the wait after the load", r.channelFreeIn("sms"), time.Second)
	id := r.push(r.numbered("more", 3, 4), "")
	r.pushAt(id, model.PushPushing, 1)
	equal(t, "within the load's second", g.contacts(), "1 2")
	r.clock.Advance(time.Second)
	r.ended(id)
	equal(t, "after it", g.contacts(), "1 2 3 4")
}

func TestThePatienceThatALoadIsAskedForHoldsItsChannelForADayAtMost(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	g.always(reaction{status: http.StatusTooManyRequests, deaf: true, retryAfter: "999999999"})
	r := start(t, g.channel(2), loadOfTwo(t, "sms"))
	must(r.RunLoad(r.ctx, model.RunLoad{Name: "out"}))(t)
	r.poll("the channel is held", func() bool { return r.channelFreeIn("sms") == 24*time.Hour })
	g.always(reaction{})
	r.clock.Advance(24 * time.Hour)
	equal(t, "status", r.untilLoad("out", hasEnded).Status, model.LoadSucceeded)
	equal(t, "posts and people", fmt.Sprint(g.postCount(), ": ", g.contacts()), "2: 1 2")
}

func TestALoadReadsFromVsftpdAndWritesToAnFTPChannel(t *testing.T) {
	t.Parallel()
	ftp := testenv.FTP(t, config.TLSNone)
	check(t, os.WriteFile(filepath.Join(ftp.Root, "in.jsonl"), []byte(`{"id":1,"city":"a,b"}`+"\n"+`{"id":2}`+"\n"+`{"id":3,"city":"c"}`), 0o644))
	r := start(t, ftp.TOML(), `
		[channels.drop]
		kind = 'ftp'
		dir = '/drop'
		batch = 2
		[loads.out]
		from.file = 'ftp:/in.jsonl'
		to.channel = 'drop'
		fields = { who = 'id', town = 'city' }`)
	r.loadsAs("out", "read 3, none dropped")
	var contents []string
	for _, file := range must(filepath.Glob(filepath.Join(ftp.Root, "drop", "*.csv")))(t) {
		contents = append(contents, readFile(t, file))
		contains(t, readFile(t, file[:len(file)-len("csv")]+"done"), checksum(readFile(t, file)))
	}
	equal(t, "files", contents, []string{"town,who\n\"a,b\",1\n,2\n", "town,who\nc,3\n"})
}

// rabbitGetsALoad is part of the test of RabbitMQ as an input, since a broker is slow to start.
func rabbitGetsALoad(t *testing.T, rabbit *testenv.RabbitServer) {
	r := start(t, rabbit.TOML("bus"), "[channels.queue]\nkind = 'rabbitmq'\nbroker = 'bus'\nqueue = 'loaded'", loadOfTwo(t, "queue"))
	r.loadsAs("out", "read 2, none dropped")
	channel := rabbit.Channel(t)
	for _, user := range []string{"1", "2"} {
		message, _, err := channel.Get("loaded", true)
		check(t, err)
		equal(t, "message", string(message.Body), fmt.Sprintf(`{"load":"out","deliveryId":%q,"user_id":%q}`, message.MessageId, user))
		equal(t, "messages after it", message.MessageCount > 0, user == "1")
	}
}
