package widget

import (
	"slices"
	"testing"

	"crowdpick/internal/model"
)

func TestChartsAreToScaleAndHideNothingSmall(t *testing.T) {
	for _, c := range []struct{ got, want []string }{
		{Columns([]float64{0, 1, 500, 750, 1000}, 1, 2), []string{"   ▄█", " ▁███"}},
		{Columns([]float64{0, 0}, 1, 1), []string{"  "}},
		{[]string{Stretch(0, 100, 100, "#", 10), Stretch(70, 100, 100, "#", 10), Stretch(99, 100, 100, "#", 10), Stretch(5, 5, 100, "#", 10)},
			[]string{"##########", "       ###", "         #", ""}},
		{[]string{Track(Pool([]int{0, 0, 1, 0, 2, 3, 9, 1}, 4), "o")}, []string{"─o5+"}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestATagChartBeginsWithATagThatPeopleHave(t *testing.T) {
	t.Parallel()
	tags := []model.ProfileTag{{Name: "a"}, {Name: "b", People: 1}, {Name: "cell", People: 900, Kind: model.KindPhone}, {Name: "city", People: 80}, {Name: "vip", People: 90}}
	if got := firstCommon(tags); got != "city" {
		t.Errorf("it begins with %s", got)
	}
}
