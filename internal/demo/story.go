package demo

import (
	"context"
	"time"

	"crowdpick/tui"
)

// story gives the steps in order. They last under two minutes, and each caption fits two lines of 80 columns.
func (d *Demo) story() []step {
	return []step{
		{
			before: acts{d.addPager}, lasts: 6 * time.Second,
			Scene: tui.Scene{Screen: "Rules", Caption: "A tea shop has 30,000 made-up members. Its rules say whom to contact, and each run of a rule picks a package of people."},
		},
		{
			before: acts{d.fillQueues}, lasts: 9 * time.Second,
			Scene: tui.Scene{Screen: "Queues", Caption: "The day begins, and three teams ask for packages at once. A queue has few slots, so the rest wait their turn by priority."},
		},
		{
			before: acts{d.pickRefused}, during: acts{d.awaitRetry}, lasts: 11 * time.Second, needsOwnFTP: true,
			Scene: tui.Scene{Screen: "Packages", Inside: true, Caption: "An urgent pick goes first, but the FTP server refuses its upload. It fails, waits a little and is retried by itself."},
		},
		{
			before: acts{d.textCalls}, during: acts{d.awaitCalls}, lasts: 11 * time.Second,
			Scene: tui.Scene{Screen: "Pushes", Inside: true, Caption: "A package is pushed by SMS. Some lines are busy and the gateway drops a batch. Only those people are tried again."},
		},
		{
			before: acts{d.reportStrangeReasons}, lasts: 8 * time.Second,
			Scene: tui.Scene{Screen: "Unknown reasons", Caption: "Shipping reports three failures that no strategy knows. They differ only in their numbers, so they make one group."},
		},
		{
			before: acts{d.awaitAlert}, lasts: 7 * time.Second,
			Scene: tui.Scene{Screen: "Alerts", Row: string(shippingLine), Inside: true, Caption: "Whoever is on call for shipping gets one alert, not three, and no phone number is in it."},
		},
		{
			before: acts{d.addTasting}, during: acts{d.mistype}, lasts: 9 * time.Second,
			Scene: tui.Scene{Screen: "Rules", Inside: true, Caption: "A tasting is for scores over 950. After three usual runs somebody types 590, and books the invitations."},
		},
		{
			lasts: 9 * time.Second,
			Scene: tui.Scene{Screen: "Waiting", Caption: "That push is far larger than usual, so it is held and nobody is texted. An operator may release it (U) or cancel it (c)."},
		},
		{
			before: acts{d.showPolicy, d.awaitFunnel}, lasts: 10 * time.Second,
			Scene: tui.Scene{Screen: "Policies", Row: string(gentlePolicy), Inside: true, Caption: "The news goes out under a policy. Its funnel shows who is spared, such as those who unsubscribed or were here lately."},
		},
		{
			before: acts{d.showAudiences, d.openShop}, lasts: 9 * time.Second,
			Scene: tui.Scene{Screen: "Audiences", Caption: "The shop opens, and its events update people's profiles. The live audience \"Cart popup\" grows as carts are left."},
		},
		{
			before: acts{d.addReminder}, during: acts{d.awaitReminder}, lasts: 9 * time.Second,
			Scene: tui.Scene{Screen: "Routes", Caption: "A new route texts whoever leaves a cart of 100 or more. Each such event sends one message, at once."},
		},
		{
			during: acts{d.showLoads, d.showMessages, func(ctx context.Context) error { return d.showOffer(ctx, d.calls) }},
			Scene:  tui.Scene{Screen: "Overview", Caption: "The shop goes on, and the held push waits for you. Press 1 to 6 for a screen, : for all the others, ? for keys and q to quit."},
		},
	}
}
