package server

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/metrics"
	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/profile"
	"crowdpick/pipeline/timers"
)

func (s *Server) openProfiles(cfg *config.Config) error {
	expected, err := s.store.HasProfiles()
	if err != nil {
		return err
	}
	s.profiles, err = profile.Open(profile.Options{
		Dir: filepath.Join(cfg.Server.DataDir, profile.Folder), Clock: s.clock, Expected: expected, Begun: s.store.NoteProfiles,
		Zone: cfg.Server.Timezone.Location, Normalizer: dedup.Normalizer{PhonePrefix: cfg.Pick.PhonePrefix}, Large: collectSooner,
	})
	return err
}

// collectSooner keeps the heap from doubling over a large, lasting part. That has few pointers, so collecting costs little.
func collectSooner() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(30)
	}
}

// tidyProfiles runs every few seconds, however often the store changes.
func (s *Server) tidyProfiles(waker timers.Waker) {
	var last time.Time
	waker.Loop(s.starting, "profiles", func() (time.Time, error) {
		if now := s.clock.Now(); now.Sub(last).Abs() >= time.Second {
			last = now
			return s.keeper.TidyProfiles(s.starting, s.profiles)
		}
		return time.Time{}, nil
	})
}

func (s *Server) profileGauges(scrape metrics.Scrape) error {
	return s.profiles.Read(func(v *profile.View) error {
		scrape.Gauge("profile_people", "People who have a profile.", float64(v.Everyone().GetCardinality()))
		scrape.Gauge("profile_feed_seq", "The newest entry of the profiles' change feed.", float64(v.Seq()))
		return nil
	})
}

func originOf(caller model.Caller) string { return "api:" + caller.Name }

// updateProfiles streams its body, which therefore needs no limit.
func (s *Server) updateProfiles(w http.ResponseWriter, r *http.Request, caller model.Caller) error {
	if r.URL.RawQuery != "" {
		return model.Errorf(model.CodeInvalid, "a POST takes no query parameters; put each person on a line of its body")
	}
	result, err := s.profiles.ApplyLines(originOf(caller), r.Body)
	if err == nil {
		writeJSON(w, http.StatusOK, result)
	}
	return err
}

func (s *Server) eraseProfile(_ context.Context, caller model.Caller, who model.ProfileErasure) (model.ProfileErased, error) {
	erased, err := s.profiles.Erase(originOf(caller), model.ProfileRef{UserID: string(who.UserID), DID: string(who.DID)})
	if erased && err == nil {
		// The audit log outlasts the feed, so it must not name the person.
		err = s.store.AnnounceProfiles(caller.Name, model.EventErased, "a person", "")
	}
	return model.ProfileErased{Erased: erased}, err
}

func (s *Server) auditProfileReveal(caller model.Caller, reveal bool, target string) error {
	if err := caller.MayReveal(reveal); err != nil || !reveal {
		return err
	}
	return s.store.Audit(caller.Name, model.AuditEntry{Action: model.AuditProfileRevealed, Target: target})
}

func (s *Server) profileDetail(_ context.Context, caller model.Caller, request model.ProfileRequest) (model.Profile, error) {
	if err := s.auditProfileReveal(caller, request.Reveal, model.MaskPerson(request.UserID+request.DID)); err != nil {
		return model.Profile{}, err
	}
	return s.profiles.Detail(model.ProfileRef{UserID: request.UserID, DID: request.DID}, request.Reveal)
}

func (s *Server) profileCatalogue(context.Context, model.Caller, struct{}) (model.ProfileCatalogue, error) {
	return s.profiles.Catalogue(), nil
}

func (s *Server) declareTag(_ context.Context, caller model.Caller, asked model.TagDeclaration) (model.ProfileTag, error) {
	// Taking a kind away shows its values to every viewer.
	if asked.Kind != nil && s.profiles.Kind(asked.Name) != model.KindPlain && *asked.Kind != s.profiles.Kind(asked.Name) && caller.Role != model.RoleAdmin {
		return model.ProfileTag{}, model.Errorf(model.CodeForbidden, "changing how a personal tag is masked needs an admin's token, and %s is not one", caller.Name)
	}
	tag, err := s.profiles.Declare(originOf(caller), asked)
	if err != nil {
		return tag, err
	}
	remark := strings.Join(slices.DeleteFunc([]string{string(tag.Type), string(tag.Kind), tag.Lifetime}, func(part string) bool { return part == "" }), ", ")
	return tag, s.store.AnnounceProfiles(caller.Name, model.EventDeclared, tag.Name, remark)
}

func (s *Server) dropTag(_ context.Context, caller model.Caller, ref model.ProfileTagRef) (model.ProfileTag, error) {
	tag, err := s.profiles.Drop(originOf(caller), ref.Name)
	if err != nil {
		return tag, err
	}
	return tag, s.store.AnnounceProfiles(caller.Name, model.EventTagDropped, tag.Name, "")
}

func (s *Server) profileFeed(_ context.Context, caller model.Caller, request model.ProfileFeedRequest) (feed model.ProfileFeed, _ error) {
	limit, err := model.Page{Limit: request.Limit}.Size()
	if err != nil {
		return feed, err
	}
	if last, _ := s.profiles.Last(); request.After < 0 || uint64(request.After) > last {
		return feed, model.Invalid("after", "the feed has no entry %d, as its last is %d; after a restore, take everybody anew", request.After, last)
	}
	if err := s.auditProfileReveal(caller, request.Reveal, "the feed"); err != nil {
		return feed, err
	}
	feed.Items, err = s.profiles.Changes(uint64(request.After), limit, request.Reveal)
	feed.Last, _ = s.profiles.Last()
	return feed, err
}

func (s *Server) countProfiles(ctx context.Context, _ model.Caller, request model.CountRequest) (model.ProfileCount, error) {
	return s.profiles.Count(ctx, request.Condition)
}
