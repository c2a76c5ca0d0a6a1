package audience

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"crowdpick/internal/model"
	"crowdpick/pipeline/profile"
)

// subject is the person whom a lookup is about.
type subject struct {
	view    *profile.View
	ordinal profile.Ordinal
	known   bool
	user    probe
	// devices holds the one asked about. Those of the profile join it once an audience of devices needs them.
	devices []probe
	linked  bool
}

// newSubject takes a user who has no profile, and a device that has not logged in, for the same person if both are given.
func newSubject(v *profile.View, ref model.ProfileRef) subject {
	s := subject{view: v, user: newProbe(ref.UserID)}
	if s.ordinal, s.known = v.Find(ref.UserID, ref.DID); ref.DID == "" {
		return s
	}
	if s.devices = []probe{newProbe(ref.DID)}; ref.UserID != "" && !s.known {
		s.ordinal, s.known = v.Find("", ref.DID)
		s.known = s.known && v.UserID(s.ordinal) == nil
	} else if ref.UserID == "" && s.known {
		s.user = newProbe(string(v.UserID(s.ordinal)))
	}
	return s
}

func (s *subject) isIn(e *entry) bool {
	switch {
	case e.live != nil && s.known:
		ready, err := e.live.in(s.view)
		return err == nil && s.view.Holds(ready, s.ordinal)
	case e.members == nil:
		return false
	case e.Holds != model.IDDevice:
		return s.user.id != "" && e.members.has(s.user)
	case s.known && !s.linked:
		for _, device := range s.view.Devices(s.ordinal) {
			s.devices = append(s.devices, newProbe(string(device)))
		}
		s.linked = true
	}
	return slices.ContainsFunc(s.devices, e.members.has)
}

// appendAudiences appends the JSON array of a person's audiences. It reads memory alone.
func (a *Audiences) appendAudiences(dst []byte, entries []*entry, ref model.ProfileRef) []byte {
	dst = append(dst, '[')
	empty := len(dst)
	_ = a.Profiles.Read(func(v *profile.View) error {
		s, now := newSubject(v, ref), v.Now()
		for _, e := range entries {
			if e.StateAt(now) != model.AudienceActive || !s.isIn(e) {
				continue
			} else if len(dst) > empty {
				dst = append(dst, ',')
			}
			dst = append(dst, e.answer...)
		}
		return nil
	})
	return append(dst, ']')
}

// Lookup appends the JSON of a person's model.Memberships to dst.
func (a *Audiences) Lookup(dst []byte, ref model.ProfileRef) ([]byte, error) {
	if ref == (model.ProfileRef{}) {
		return dst, model.Invalid(model.ProfileKey, "is missing; give a userId or a did")
	}
	return append(a.appendAudiences(append(dst, `{"audiences":`...), a.all(), ref), "}\n"...), nil
}

// LookupMany writes the JSON of a model.List of Memberships, the users first and each in the order asked,
// to what begin gives. It streams, since many people in many audiences make a large answer.
func (a *Audiences) LookupMany(request model.LookupRequest, begin func() io.Writer) error {
	if asked := len(request.UserIDs) + len(request.DIDs); asked > model.MaxLookups {
		return model.Errorf(model.CodeTooLarge, "%d people are over the limit of %d for one lookup; ask for fewer at once", asked, model.MaxLookups)
	} else if request.UserIDs == nil && request.DIDs == nil {
		return model.Invalid("userIds", "is missing; give a list of userIds, of dids, or both")
	}
	var refs []model.ProfileRef
	for _, id := range request.UserIDs {
		refs = append(refs, model.ProfileRef{UserID: string(id)})
	}
	for _, id := range request.DIDs {
		refs = append(refs, model.ProfileRef{DID: string(id)})
	}
	if at := slices.Index(refs, model.ProfileRef{}); at >= len(request.UserIDs) {
		return model.Invalid(fmt.Sprintf("dids[%d]", at-len(request.UserIDs)), "is empty; leave it out")
	} else if at >= 0 {
		return model.Invalid(fmt.Sprintf("userIds[%d]", at), "is empty; leave it out")
	}
	const flushAt = 32 << 10
	to, entries, text := begin(), a.all(), []byte(`{"items":[`)
	for i, ref := range refs {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(text, bytes.TrimSuffix(model.PlainJSON(ref), []byte("}"))...), `,"audiences":`...)
		if text = append(a.appendAudiences(text, entries, ref), '}'); len(text) >= flushAt {
			_, _ = to.Write(text) // It fails only if the caller has left.
			text = text[:0]
		}
	}
	_, _ = to.Write(append(text, `],"next":""}`+"\n"...))
	return nil
}
