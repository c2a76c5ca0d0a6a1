package profile

import (
	"context"
	"fmt"
	"testing"

	"crowdpick/internal/model"
)

func TestAnIndexTakesInWhatChangedWhileItWasBuilt(t *testing.T) {
	t.Parallel()
	for _, one := range [][3]string{{"eq", `1`, `2`}, {"eq", `"a"`, `"b"`}, {"containsArray", `["a"]`, `["b"]`}} {
		r := newRig(t)
		set := func(user int, value string) { r.send(fmt.Sprintf(`{"userId":%d,"tags":{"t":%s}}`, user, value)) }
		tree := func(value string) []byte {
			return fmt.Appendf(nil, `{"field":"t","operator":%q,"value":%s}`, one[0], value)
		}
		count := func(value string) int64 { return must(r.Count(context.Background(), tree(value)))(t).Count }
		for user := range 5 {
			set(user, one[1])
		}
		live := r.state.named["t"]
		frozen := r.beginIndex(live)
		set(0, one[2])
		set(1, "null")
		set(9, one[2])
		must(r.Erase("test", model.ProfileRef{UserID: "2"}))(t)
		built := frozen.buildIndex()
		set(8, one[2])
		r.finishIndex(live, frozen, built)
		equal(t, "counts of "+one[1], []int64{count(one[1]), count(one[2])}, []int64{2, 3})
		equal(t, "that index is the one in use", live.lazy.built == built, true)

		r.restart()
		live = r.state.named["t"]
		frozen = r.beginIndex(live)
		must(r.Declare("test", model.TagDeclaration{Name: "t", Lifetime: new("1h")}))(t)
		set(3, one[2])
		r.finishIndex(live, frozen, frozen.buildIndex())
		r.warmTree(tree(one[1]))
		equal(t, "built before the count", live.lazy.isBuilt(), true)
		equal(t, "the count after a declaration meanwhile", count(one[1]), 1)
	}
}
