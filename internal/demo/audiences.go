package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"crowdpick/internal/model"
)

const (
	// appEvery is one account in how many uses the app, and visitorCount how many use it without an account.
	appEvery     = 10
	visitorCount = 400
)

// profileLines gives what the app knows of its users. Some have not logged in.
func profileLines(now time.Time) *bytes.Buffer {
	d := newDice(7)
	var lines bytes.Buffer
	for n := 1; n <= peopleCount/appEvery+visitorCount; n++ {
		tags := map[string]any{
			"app_platform": d.oneOf(platforms), "app_visits": d.IntN(12) * d.IntN(5), "app_interests": json.RawMessage(d.interests()),
			"app_seen": now.Add(-time.Duration(d.IntN(60*24)) * time.Hour).Format(time.RFC3339), "in_cart": d.orNull(80, true),
		}
		line := map[string]any{"did": fmt.Sprintf("device-%04d", n), "tags": tags}
		if n <= peopleCount/appEvery {
			line["userId"] = n
		}
		_ = json.NewEncoder(&lines).Encode(line) // Each of these values encodes.
	}
	return &lines
}

// showAudiences tags the app's users and publishes audiences, one of them of a package, unless an earlier run has.
func (d *Demo) showAudiences(ctx context.Context) error {
	if listed, err := d.api.Audiences(ctx, model.AudienceFilter{}); err != nil || len(listed.Items) > 0 {
		return err
	}
	if _, err := d.api.DeclareProfileTag(ctx, model.TagDeclaration{Name: "in_cart", Type: model.TagBool, Lifetime: new("3d")}); err != nil {
		return err
	}
	now := time.Now()
	if _, err := d.api.UpdateProfiles(ctx, profileLines(now)); err != nil {
		return err
	}
	live := func(tree string) model.Crowd { return model.Crowd{Condition: json.RawMessage(tree)} }
	for _, spec := range []model.AudienceSpec{
		{Name: "Cart popup", Priority: 9, Payload: json.RawMessage(`{"popup": "cart"}`), Crowd: live(`{"field": "in_cart", "operator": "eq", "value": true}`)},
		{Name: "Tea week", Priority: 5, Payload: json.RawMessage(`{"banner": "tea.png"}`), EndsAt: now.AddDate(0, 0, 7).Truncate(time.Hour), Crowd: live(`{"logic": "and", "conditions": [
			{"field": "app_interests", "operator": "containsArray", "value": ["tea"]}, {"field": "app_seen", "operator": "geq", "value": "today-30d"}]}`)},
	} {
		if _, err := d.api.Publish(ctx, model.Audience{AudienceSpec: spec}); err != nil {
			return err
		}
	}
	lapsed, found, err := d.named(ctx, d.rules[1].RuleName+" #1")
	if err != nil || !found {
		return err
	}
	if err := d.awaitPick(ctx, lapsed.PackageCode); err != nil {
		return err
	}
	spec := model.AudienceSpec{Name: "Welcome back", Crowd: model.Crowd{PackageCode: lapsed.PackageCode}, Follow: true, Payload: json.RawMessage(`{"banner": "welcome.png"}`)}
	_, err = d.api.Publish(ctx, model.Audience{AudienceSpec: spec})
	return err
}
