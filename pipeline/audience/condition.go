package audience

import (
	"encoding/json"
	"sync/atomic"

	"crowdpick/pipeline/profile"
)

// condition is a live audience's tree, which is compiled again only when its meaning may have moved.
type condition struct {
	tree   json.RawMessage
	latest atomic.Pointer[compiled]
}

// compiled is a condition, or why there is none under a version of the catalogue.
type compiled struct {
	*profile.Condition
	err     error
	version uint64
}

func (c *condition) in(v *profile.View) (*profile.Condition, error) {
	known := c.latest.Load()
	if known == nil || known.err == nil && !v.Current(known.Condition) || known.err != nil && known.version != v.Version() {
		known = &compiled{version: v.Version()}
		known.Condition, known.err = v.Compile(c.tree)
		c.latest.Store(known)
	}
	return known.Condition, known.err
}

func (a *Audiences) check(c *condition) error {
	return a.Profiles.Read(func(v *profile.View) error {
		_, err := c.in(v)
		return err
	})
}
