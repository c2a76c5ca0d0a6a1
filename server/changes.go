package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"crowdpick/internal/model"
)

const (
	changesAtOnce     = 500
	progressInterval  = 250 * time.Millisecond
	heartbeatInterval = 10 * time.Second
)

// changes streams the feed as server-sent events.
func (s *Server) changes(w http.ResponseWriter, r *http.Request, _ model.Caller) error {
	last, err := s.store.LastChangeID()
	if err != nil {
		return err
	}
	if resume := r.Header.Get("Last-Event-ID"); resume != "" {
		if last, err = strconv.ParseUint(resume, 10, 64); err != nil {
			return model.Invalid("Last-Event-ID", "%s is not the id of an event; leave it out to start from now", model.Quote(resume))
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-cache")
	if err := s.streamChanges(w, r, last); err != nil {
		s.log.Debug("a feed ended", "cause", err)
	}
	return nil
}

func (s *Server) streamChanges(w http.ResponseWriter, r *http.Request, last uint64) error {
	progress, heartbeat := time.NewTicker(progressInterval), time.NewTicker(heartbeatInterval)
	defer progress.Stop()
	defer heartbeat.Stop()
	for err := sendEvents(w); err == nil; {
		changed := s.store.Changed()
		// A reload may have revoked the token.
		if _, err := s.loaded.Load().tokens.admit(r, viewer); err != nil {
			return err
		}
		var changes []model.Change
		if changes, err = s.store.ChangesAfter(last, changesAtOnce); len(changes) > 0 {
			last, err = changes[len(changes)-1].ID, sendEvents(w, changes...)
			continue
		} else if err != nil {
			return err
		}
		select {
		case <-r.Context().Done():
			return nil
		case <-s.streaming.Done():
			return nil
		case <-changed:
		case <-heartbeat.C:
			err = sendEvents(w)
		case <-progress.C:
			if running, pushes := s.picker.Progress(), s.pushes.Progress(); len(running)+len(pushes) > 0 {
				err = sendEvents(w, model.Change{Kind: model.ChangeProgress, At: s.store.Now(), Progress: running, Pushes: pushes})
			}
		}
	}
	return nil
}

// sendEvents writes and flushes changes, or a comment if there are none.
func sendEvents(w http.ResponseWriter, changes ...model.Change) error {
	var text []byte
	for _, change := range changes {
		data, err := json.Marshal(change)
		if err != nil {
			return err
		}
		if change.Kind != model.ChangeProgress {
			text = fmt.Appendf(text, "id: %d\n", change.ID)
		}
		text = fmt.Appendf(text, "event: %s\ndata: %s\n\n", change.Kind, data)
	}
	if len(text) == 0 {
		text = []byte(": live\n\n")
	}
	if _, err := w.Write(text); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}
