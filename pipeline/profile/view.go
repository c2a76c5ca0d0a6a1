package profile

import (
	"encoding/json"
	"math"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
)

// View is everybody's profile at one moment.
type View struct {
	*state
	options *Options
	now     time.Time
	// A frozen view is of so many changes of its profiles.
	of      *Profiles
	changes uint64
	// stop, once closed, makes a long Select give up, with an answer that is of no use.
	stop <-chan struct{}
}

// Read lends a view, which has every update that was acknowledged. Updates wait meanwhile, so be
// quick, and call nothing of p from within. Values are good only until it returns.
func (p *Profiles) Read(read func(*View) error) error {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return read(&View{state: p.state, options: &p.options, now: p.options.Clock.Now()})
}

// Freeze gives a view that may be kept, for long work: it holds nobody up. It has no indexes, so
// its Select scans and its Find finds nobody.
func (p *Profiles) Freeze() *View {
	p.mu.Lock()
	defer p.mu.Unlock()
	return &View{state: p.state.freeze(), of: p, changes: p.changes, options: &p.options, now: p.options.Clock.Now()}
}

// Now is the moment at which lifetimes and relative dates are judged.
func (v *View) Now() time.Time { return v.now }

// Seq is that of the newest entry of the feed which the view holds.
func (v *View) Seq() uint64 { return v.seq }

// Version changes whenever a tree that did not compile may have come to.
func (v *View) Version() uint64 { return v.version }

// Everyone gives all people. The bitmap must not be changed or kept.
func (v *View) Everyone() *roaring.Bitmap { return v.everyone }

// Find gives the person with a userId or, if that is empty, the one who has a device.
func (v *View) Find(userID, did string) (Ordinal, bool) {
	if userID != "" {
		return v.findUser([]byte(userID))
	}
	return v.findDevice([]byte(did))
}

// UserID is nil for a device that has not logged in.
func (v *View) UserID(who Ordinal) []byte { return v.users.textOf(who) }

// Devices gives a person's dids, the one that was linked last at the end.
func (v *View) Devices(who Ordinal) [][]byte { return v.devicesOf(who) }

// The ids, where they stand among the tags.
const (
	userColumn tagID = math.MaxUint32 - iota
	deviceColumn
)

func (v *View) tag(id tagID) *tag {
	switch id {
	case userColumn:
		return &tag{spec: spec{Type: model.TagText}, column: v.users}
	case deviceColumn:
		return &tag{spec: spec{Type: model.TagText}, column: v.devices}
	}
	return v.tags[id]
}

// Value gives a person's value of a tag, if they have one.
func (v *View) Value(name string, who Ordinal) (Value, bool) {
	t := v.named[name]
	if t == nil {
		return Value{}, false
	}
	value, ok := t.live(who, v.now)
	return Value{t.Type, value, v.options.Zone}, ok
}

// Each visits those of some people who have a tag, in order.
func (v *View) Each(name string, people *roaring.Bitmap, visit func(Ordinal, Value)) {
	if t := v.named[name]; t != nil {
		eachIn(people, func(who Ordinal) {
			if value, ok := t.live(who, v.now); ok {
				visit(who, Value{t.Type, value, v.options.Zone})
			}
		})
	}
}

var columnTypes = map[model.TagType]model.ColumnType{
	model.TagText: model.TypeText, model.TagList: model.TypeText, model.TagNumber: model.TypeDecimal,
	model.TagBool: model.TypeInteger, model.TagTime: model.TypeTimestamp,
}

// Table describes the profiles as a source: the two ids, and a column a tag.
func (v *View) Table() *query.Table {
	key := &query.Column{Name: model.ProfileKey, Type: model.TypeText, Declared: string(model.TagText), Nullable: true, Indexed: true}
	table := &query.Table{
		Source: model.ProfileSource, Name: string(model.ProfileSource), Dialect: query.SQLite{}, Key: key, KeyUnique: true, Direct: true,
		Columns: []*query.Column{key, {Name: model.ProfileDevice, Type: model.TypeText, Declared: string(model.TagText), Nullable: true}},
		Zone:    v.options.Zone, Normalizer: v.options.Normalizer, EstimatedRows: int64(v.everyone.GetCardinality()),
	}
	for _, t := range v.sorted() {
		table.Columns = append(table.Columns, &query.Column{Name: t.Name, Type: columnTypes[t.Type], Declared: string(t.Type), Kind: t.Kind, Nullable: true, Indexed: true})
	}
	return table
}

func checkRef(ref model.ProfileRef) error {
	if (ref.UserID == "") == (ref.DID == "") {
		return model.Invalid(model.ProfileKey, "give either a userId or a did")
	}
	return nil
}

// Detail gives one person's profile, with personal tags masked unless reveal.
func (p *Profiles) Detail(ref model.ProfileRef, reveal bool) (profile model.Profile, err error) {
	if err := checkRef(ref); err != nil {
		return profile, err
	}
	err = p.Read(func(v *View) error {
		who, ok := v.Find(ref.UserID, ref.DID)
		if !ok {
			return model.Errorf(model.CodeNotFound, "nobody has a profile under this id; check it, or send an update first")
		}
		profile = v.Profile(who, reveal)
		return nil
	})
	return profile, err
}

// Profile gives all that is known of a person, with personal tags masked unless reveal.
func (v *View) Profile(who Ordinal, reveal bool) model.Profile {
	profile := model.Profile{UserID: string(v.UserID(who)), DIDs: []string{}, Tags: map[string]json.RawMessage{}, Expires: map[string]time.Time{}}
	for _, device := range v.devicesOf(who) {
		profile.DIDs = append(profile.DIDs, string(device))
	}
	for name, t := range v.named {
		value, ok := v.Value(name, who)
		if !ok {
			continue
		}
		profile.Tags[name] = t.show(value, reveal)
		if _, stamp, _ := t.get(who); t.stamped {
			profile.Expires[name] = time.Unix(int64(stamp), 0).Add(t.Lifetime).In(v.options.Zone)
		}
	}
	return profile
}
