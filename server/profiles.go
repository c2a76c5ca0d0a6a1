package server

import (
	"path/filepath"

	"crowdpick/internal/config"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/profile"
)

func (s *Server) openProfiles(cfg *config.Config) (err error) {
	s.profiles, err = profile.Open(profile.Options{
		Dir: filepath.Join(cfg.Server.DataDir, profile.Folder), Clock: s.clock,
		Zone: cfg.Server.Timezone.Location, Normalizer: dedup.Normalizer{PhonePrefix: cfg.Pick.PhonePrefix},
	})
	return err
}
