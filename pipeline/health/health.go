// Package health tries the systems that crowdpick depends on: once for doctor, and over and over for the Overview.
package health

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/azkaban"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/source"
)

const probeTimeout = 20 * time.Second

// probe tries one thing, and says what it found.
type probe struct {
	name string
	try  func(context.Context) (string, error)
}

// warning is the error of a probe that found something working but unwise.
type warning string

func (w warning) Error() string { return string(w) }

func runAll(ctx context.Context, now func() time.Time, probes []probe) []model.Check {
	ctx, cancel := context.WithTimeoutCause(ctx, probeTimeout, fmt.Errorf("no answer in %s", probeTimeout))
	defer cancel()
	checks := make([]model.Check, len(probes))
	var running sync.WaitGroup
	for i, probe := range probes {
		running.Go(func() {
			found, err := probe.try(ctx)
			checks[i] = verdict(probe.name, now(), found, err)
		})
	}
	running.Wait()
	return checks
}

func verdict(name string, at time.Time, found string, err error) model.Check {
	if err == nil {
		return model.Check{Name: name, State: model.CheckOK, Message: found, At: at}
	}
	if _, mild := errors.AsType[warning](err); mild {
		return model.Check{Name: name, State: model.CheckWarning, Message: err.Error(), At: at}
	}
	return model.Check{Name: name, State: model.CheckFailed, Message: err.Error(), At: at}
}

// Doctor tries everything that a config names, writing and removing a file on the FTP server.
// It does not open the store, so it can run beside the server.
func Doctor(ctx context.Context, cfg *config.Config) []model.Check {
	catalog, err := source.NewCatalog(cfg)
	if err != nil {
		return []model.Check{verdict("config", time.Now(), "", err)}
	}
	probes := []probe{
		{"data folder", func(context.Context) (string, error) {
			return cfg.Server.DataDir + " can be written", probeFolder(cfg.Server.DataDir)
		}},
		{filesName(cfg), func(ctx context.Context) (string, error) {
			return "wrote, read and removed a file in " + filesPlace(cfg), TryFiles(ctx, cfg)
		}},
	}
	if cfg.Server.TLSCert != "" {
		probes = append(probes, probe{"certificate", func(context.Context) (string, error) { return probeCertificate(cfg.Server) }})
	}
	if cfg.Azkaban != nil {
		probes = append(probes, azkabanProbes(cfg, azkaban.New(*cfg.Azkaban), true)...)
	}
	return runAll(ctx, time.Now, slices.Concat(probes, databaseProbes(cfg, catalog), accountProbes(cfg, catalog), sourceProbes(cfg, catalog), keyProbes(cfg), exclusionProbes(cfg, catalog), channelProbes(cfg)))
}

// TryFiles writes, reads and removes a file where packages go.
func TryFiles(ctx context.Context, cfg *config.Config) error {
	stored, err := files.New(cfg)
	if err != nil {
		return err
	}
	return files.Probe(ctx, stored, cfg.PackageDir())
}

func probeCertificate(server config.Server) (string, error) {
	certificate, err := server.Certificate()
	if err != nil {
		return "", err
	}
	until := certificate.Leaf.NotAfter
	if time.Now().After(until) {
		return "", fmt.Errorf("expired on %s; renew it", until.Format(time.DateOnly))
	}
	return "fits its key, and lasts until " + until.Format(time.DateOnly), nil
}

func probeFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	made, err := os.MkdirTemp(dir, "doctor-*")
	if err != nil {
		return err
	}
	return os.Remove(made)
}
