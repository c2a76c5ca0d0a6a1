package server

import (
	"context"
	"crypto/tls"
	"strings"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/lists"
	"crowdpick/pipeline/load"
	"crowdpick/pipeline/selection"
	"crowdpick/pipeline/source"
)

// loaded is what is built from one config. A job that has taken a part keeps it through a reload.
type loaded struct {
	tokens tokens
	// certificate is nil without TLS.
	certificate *tls.Certificate
	catalog     *source.Catalog
	selector    *selection.Selector
	// replaced is closed once a later config is in force.
	replaced chan struct{}
}

func (s *Server) load(cfg *config.Config) (_ *loaded, err error) {
	next := &loaded{replaced: make(chan struct{})}
	if next.catalog, err = source.NewCatalog(cfg); err != nil {
		return nil, err
	}
	next.catalog.AddProfiles(s.profiles)
	if err = load.Check(cfg); err != nil {
		return nil, err
	}
	if next.tokens, err = loadTokens(cfg); err != nil {
		return nil, err
	}
	if next.certificate, err = cfg.Server.Certificate(); err != nil {
		return nil, err
	}
	next.selector = selection.NewSelector(cfg, next.catalog, lists.New(cfg, s.files, s.store.Package))
	return next, nil
}

func (s *Server) selector() *selection.Selector { return s.loaded.Load().selector }

// Reload reads the config file again. If it is refused, the config in force stays whole.
func (s *Server) Reload(by string) (model.Reloaded, error) {
	if s.configPath == "" {
		return model.Reloaded{}, model.Errorf(model.CodeConflict, `this server has no config file to read; only "crowdpick serve" reloads`)
	}
	s.reloading.Lock()
	defer s.reloading.Unlock()
	if s.starting.Err() != nil {
		return model.Reloaded{}, model.Errorf(model.CodeUnavailable, "the server is stopping, and will read its config at the next start")
	}
	restart, err := s.replaceConfig()
	entry := model.AuditEntry{Action: model.AuditReloaded, Target: s.configPath}
	switch {
	case err != nil:
		entry.Action, entry.Remark = model.AuditReloadRefused, "not reloaded, so the earlier config stays in force: "+strings.ReplaceAll(err.Error(), "\n", "; ")
		s.log.Error("the config is not reloaded, so the earlier one stays in force", "cause", err)
		err = model.Errorf(model.CodeInvalid, "not reloaded, so the earlier config stays in force:\n%v", err)
	case len(restart) > 0:
		entry.Remark = "reloaded, but these keys change only at a restart: " + strings.Join(restart, ", ")
		s.log.Warn("reloaded, but some keys change only at a restart", "keys", strings.Join(restart, ","))
	default:
		s.log.Info("reloaded")
	}
	s.monitor.Warn("config", entry.Remark)
	if fault := s.store.WakePushes(); fault != nil { // A channel may have another policy now.
		s.log.Error("the pushes that wait take up the reload only when their wait is over", "cause", fault)
	}
	// The commit also wakes the queues, which may have more slots now.
	if fault := s.store.Audit(by, entry); fault != nil {
		s.log.Error("the reload is not in the audit log", "cause", fault)
	}
	return model.Reloaded{NeedRestart: append([]string{}, restart...)}, err
}

func (s *Server) replaceConfig() (restart []string, err error) {
	cfg, restart, err := s.config.Get().Reload(s.configPath)
	if err != nil {
		return nil, err
	}
	next, err := s.load(cfg)
	if err != nil {
		return nil, err
	}
	// This is the last step that can fail, and the first that changes anything.
	if err := s.pushes.OpenChannels(cfg); err != nil {
		return nil, err
	}
	earlier := s.loaded.Swap(next)
	s.config.Set(cfg)
	close(earlier.replaced)
	s.monitor.Watch(cfg, next.catalog)
	return restart, nil
}

func (s *Server) reload(_ context.Context, caller model.Caller, _ struct{}) (model.Reloaded, error) {
	return s.Reload(caller.Name)
}
