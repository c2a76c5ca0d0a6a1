package tui

import (
	"encoding/json"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

func (s *site) tagPeople() {
	must(s.api.DeclareProfileTag(s.t.Context(), model.TagDeclaration{Name: "mobile", Type: model.TagText, Kind: new(model.KindPhone)}))
	must(s.api.UpdateProfiles(s.t.Context(), strings.NewReader(`{"userId": 1, "tags": {"age": 9, "city": "北京", "mobile": "10000000001"}}
		{"userId": 2, "tags": {"age": 25, "city": "北京"}}
		{"userId": 77, "tags": {"age": 31, "city": "上海"}}`)))
}

func TestACountFollowsTheTypingAndIsPublished(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.tagPeople()
	c := s.console()
	c.resize(80, 24)
	c.press(":Audiences", "enter")
	c.see("No audiences")
	c.press("i")
	c.see("New audience", "By age", "33.3%")
	c.press("enter", "age", "enter", ">=", "enter", "3")
	c.see("3 people")
	c.press("0")
	c.see("1 person")
	c.press("enter", "b", "city", "enter")
	c.see("age >= 30", "By city", "1 100.0%", "66.7%")

	c.press("s", "older", "tab", "tab", "tab", "tab", "{", "enter")
	c.see("is not JSON")
	c.press("}", "enter")
	c.see(`Published the audience "older", of 1 person`, "▸ older live ✓ active")
	if found := must(s.api.Lookup(t.Context(), model.ProfileRef{UserID: "77"})).Audiences; len(found) != 1 || string(found[0].Payload) != "{}" {
		t.Errorf("the lookup gives %+v", found)
	}
	c.press("enter", "b")
	c.see("text, phone")
	c.press("mobile", "enter")
	c.see("The values are personal")
	c.press("d", "tab", "enter")
	c.see("No audiences")
}

func TestAPackageIsChartedPublishedAndSeenOnItsPerson(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.tagPeople()
	s.settled(s.rule("Beijing"), "spring")
	live := model.AudienceSpec{Name: "children", Crowd: model.Crowd{Condition: json.RawMessage(`{"field": "age", "operator": "lt", "value": 18}`)}}
	must(s.api.Publish(t.Context(), model.Audience{AudienceSpec: live}))
	c := s.console()
	c.resize(80, 24)
	c.press("3")
	c.see("▸ spring")
	c.press("A", "breakdown", "enter")
	c.see("2 of 3 people with a profile", "50.0%")
	c.press("esc", "A", "publish", "enter", "tab", "y", "enter")
	c.see(`Published the audience "spring", of 2 people`)
	c.press(":Person", "enter", "1", "enter")
	c.see("Profile age 9 · city 北京 · mobile 100****0001", "Audiences children, spring")
	c.press("#", "v")
	c.see("mobile 10000000001")
	c.press("d", "tab", "enter")
	c.see("Erased the profile")
	c.miss("10000000001")

	c.press(":Audiences", "enter")
	c.see("spring follows")
	c.press("#")
	c.see("▸ age number", "100.0%")
	c.press("e", "tab", "30d", "enter")
	c.see("Saved the profile tag", "Lifetime 30d")
	c.press("d", "tab", "enter")
	c.see("Dropped the profile tag")
	c.press("esc")
	c.see("children live ✗ faulty")
}
