package model

import (
	"encoding/json"
	"time"
)

// TagType says which values a profile tag takes.
type TagType string

// The types of profile tag.
const (
	TagText   TagType = "text"
	TagNumber TagType = "number"
	TagTime   TagType = "time"
	TagBool   TagType = "bool"
	TagList   TagType = "list"
)

// TagTypes lists every TagType.
var TagTypes = []TagType{TagText, TagNumber, TagTime, TagBool, TagList}

// The two columns of the profiles that are no tags.
const (
	ProfileKey    = "userId"
	ProfileDevice = "did"
)

// ProfileSource is the quotaCode of the profiles.
const ProfileSource QuotaCode = "profiles"

// The limits of profiles.
const (
	MaxProfileTags       = 1000
	MaxProfileTagName    = 64
	MaxProfileIDBytes    = 256
	MaxProfileDevices    = 100
	MaxProfileValueBytes = 4096
	MaxProfileListItems  = 256
	MaxProfileLineBytes  = 1 << 20
	// MaxProfileFaults is how many refused lines an answer lists. All are counted.
	MaxProfileFaults = 1000
)

// ProfileRef names a person by one of their ids.
type ProfileRef struct {
	UserID string `json:"userId,omitempty" query:"userId"`
	DID    string `json:"did,omitempty" query:"did"`
}

// ProfileErasure names whom to erase by one of their ids.
type ProfileErasure struct {
	UserID PersonID `json:"userId,omitempty"`
	DID    PersonID `json:"did,omitempty"`
}

// ProfileRequest asks for one person's profile.
type ProfileRequest struct {
	UserID string `query:"userId"`
	DID    string `query:"did"`
	Reveal bool   `query:"reveal"`
}

// Profile is what is known of one person.
type Profile struct {
	// UserID is empty for a device that has not logged in.
	UserID string `json:"userId,omitempty"`
	// DIDs holds the device that was linked last at the end.
	DIDs []string                   `json:"dids"`
	Tags map[string]json.RawMessage `json:"tags"`
	// Expires has the tags with a lifetime.
	Expires map[string]time.Time `json:"expires,omitempty"`
}

// ProfileFault is a line of an update that was refused, whole.
type ProfileFault struct {
	Line    int64  `json:"line"`
	Message string `json:"message"`
}

// ProfileResult says what became of the lines of an update.
type ProfileResult struct {
	Accepted int64 `json:"accepted"`
	// Changed counts the accepted lines that made an entry in the feed.
	Changed  int64          `json:"changed"`
	Rejected int64          `json:"rejected"`
	Errors   []ProfileFault `json:"errors"`
}

// Reject counts a refused line.
func (r *ProfileResult) Reject(line int64, message string) {
	if r.Rejected++; len(r.Errors) < MaxProfileFaults {
		r.Errors = append(r.Errors, ProfileFault{line, message})
	}
}

// Add counts in the result of later lines.
func (r *ProfileResult) Add(later ProfileResult) {
	r.Accepted, r.Changed, r.Rejected = r.Accepted+later.Accepted, r.Changed+later.Changed, r.Rejected+later.Rejected
	r.Errors = append(r.Errors, later.Errors[:min(len(later.Errors), MaxProfileFaults-len(r.Errors))]...)
}

// ProfileErased says whether there was such a person to erase.
type ProfileErased struct {
	Erased bool `json:"erased"`
}

// TagDeclaration fixes a profile tag's type before its first value, or changes its kind or lifetime.
type TagDeclaration struct {
	Name string `json:"name"`
	// Type may be left out for a tag that exists.
	Type TagType `json:"type,omitempty"`
	// Kind and Lifetime stay as they are if left out. A Lifetime is like "30d" or "90m", and "" is for ever.
	Kind     *FieldKind `json:"kind,omitempty"`
	Lifetime *string    `json:"lifetime,omitempty"`
}

// ProfileTagRef names a profile tag.
type ProfileTagRef struct {
	Name string `json:"name"`
}

// ProfileTag is an entry of the catalogue.
type ProfileTag struct {
	Name     string    `json:"name"`
	Type     TagType   `json:"type"`
	Kind     FieldKind `json:"kind,omitempty"`
	Lifetime string    `json:"lifetime,omitempty"`
	// Origin is who wrote the tag last, such as "api:TOKEN" or "load:NAME".
	Origin string `json:"origin"`
	// People have a value, and are Coverage, from 0 to 1, of all.
	People    int64     `json:"people"`
	Coverage  float64   `json:"coverage"`
	CreatedAt time.Time `json:"createdAt"`
	// UpdatedAt is when a value was last written, changed or not.
	UpdatedAt time.Time `json:"updatedAt,omitzero"`
}

// ProfileCatalogue lists the profile tags by name.
type ProfileCatalogue struct {
	People int64        `json:"people"`
	Items  []ProfileTag `json:"items"`
}

// ProfileCause says why an entry of the profile feed was made.
type ProfileCause string

// The causes.
const (
	ProfileUpdated ProfileCause = "update"
	ProfileExpired ProfileCause = "expire"
	// ProfileMerged ends a device's own profile. The user's next entry has the tags that they gained.
	ProfileMerged  ProfileCause = "merge"
	ProfileDeleted ProfileCause = "erase"
	// ProfileTagDropped names no person: the tag is gone for all.
	ProfileTagDropped ProfileCause = "drop"
	// ProfileVoid stands in for an entry of somebody who has since been erased.
	ProfileVoid ProfileCause = "void"
)

// ProfileChange is an entry of the profile feed.
type ProfileChange struct {
	Seq    uint64       `json:"seq"`
	At     time.Time    `json:"at"`
	Cause  ProfileCause `json:"cause"`
	Origin string       `json:"origin,omitempty"`
	UserID string       `json:"userId,omitempty"`
	// DID is the person's if they have no UserID, and else a device that was linked now.
	DID string `json:"did,omitempty"`
	// Tags has only what changed, with null for a removal.
	Tags map[string]json.RawMessage `json:"tags,omitempty"`
}

// ProfileFeedRequest asks for the entries after one. After 0 asks for the oldest that are kept.
type ProfileFeedRequest struct {
	After  int64 `query:"after"`
	Limit  int   `query:"limit"`
	Reveal bool  `query:"reveal"`
}

// ProfileFeed is a stretch of the feed, oldest first.
type ProfileFeed struct {
	Items []ProfileChange `json:"items"`
	// Last is the newest entry's seq, in this stretch or not.
	Last uint64 `json:"last"`
}

// CountRequest asks how many people meet a user_domain tree.
type CountRequest struct {
	Condition json.RawMessage `json:"condition"`
}

// ProfileCount is exactly how many of all People meet a condition.
type ProfileCount struct {
	Count  int64  `json:"count"`
	People int64  `json:"people"`
	Words  string `json:"words"`
}

// What the live feed and the audit log say of profiles. Updates have a feed of their own.
const (
	ChangeProfile        ChangeKind  = "profile"
	EventDeclared        Event       = "declared"
	EventTagDropped      Event       = "dropped"
	EventErased          Event       = "erased"
	AuditProfileRevealed AuditAction = "profile.revealed"
)
