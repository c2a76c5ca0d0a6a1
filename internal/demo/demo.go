// Package demo sets a real server going on made-up people. It writes an ordinary config.toml
// and from then on uses only the API.
package demo

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"crowdpick/internal/client"
	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/server"
)

// patience bounds one exchange with a real server.
const patience = 15 * time.Second

// Options says where a demo runs. The zero value embeds everything and leaves nothing behind.
type Options struct {
	// Dir, if set, keeps the demo, with its schema and FTP folder on real servers.
	Dir string
	// Headless is for a demo that nobody watches: nothing is slowed.
	Headless bool
	MySQL    *mysql.Config
	FTP      *config.FTP
}

// Demo is a running server with sample rules.
type Demo struct {
	options Options
	folder  folder
	log     *slog.Logger
	api     *client.Client
	rules   []model.Rule
	gateway *gateway
	refusal refusal
	// retried, calls and tasting pass from one step of the story to a later one.
	retried, calls model.PackageCode
	tasting        model.Rule
	// background runs what outlasts its step, until Close.
	background func(func(context.Context))
	// undo holds what Close does, in the order in which it was set up.
	undo []func() error
}

// Start runs a demo, or carries on with the one in options.Dir.
func Start(ctx context.Context, options Options) (*Demo, error) {
	d := &Demo{options: options}
	if err := d.start(ctx); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Client calls the demo's server as its admin.
func (d *Demo) Client() *client.Client { return d.api }

// ConfigPath is what commands take as --config to reach the demo.
func (d *Demo) ConfigPath() string { return d.folder.path(configFile) }

// Close stops the demo and, unless it has a Dir, removes all that it made.
func (d *Demo) Close() (err error) {
	for _, step := range slices.Backward(d.undo) {
		err = errors.Join(err, step())
	}
	d.undo = nil
	return err
}

func (d *Demo) onClose(step func() error) { d.undo = append(d.undo, step) }

// removeLater has Close remove something from a real server, unless the demo is kept.
func (d *Demo) removeLater(what string, remove func() error) {
	if d.options.Dir != "" {
		return
	}
	d.onClose(func() error {
		if err := remove(); err != nil {
			return fmt.Errorf("%s is left behind: %w; remove it by hand", what, err)
		}
		return nil
	})
}

func (d *Demo) start(ctx context.Context) (err error) {
	if err := d.openFolder(); err != nil {
		return err
	}
	s := settings{headless: d.options.Headless}
	if s.aesKey, err = d.folder.saveSecret(keyFile, config.Secret("hex:"+hex.EncodeToString(d.folder.aesKey()))); err != nil {
		return err
	}
	if d.options.MySQL != nil {
		s.database, err = d.prepareMySQL(ctx, d.options.MySQL)
	} else {
		s.database, err = d.prepareSQLite(ctx)
	}
	if err != nil {
		return err
	}
	if d.options.FTP != nil {
		s.ftp, err = d.prepareFTP(ctx, *d.options.FTP)
	} else {
		s.ftp, err = d.embedFTP()
	}
	if err != nil {
		return err
	}
	if err := errors.Join(d.folder.keepToken(adminFile), d.folder.keepToken(executorFile)); err != nil {
		return err
	}
	if s.cluster, err = d.simulateCluster(ctx, s); err != nil {
		return err
	}
	if s.gateway, err = d.simulateGateway(); err != nil {
		return err
	}
	if s.mailbox, err = d.openMailbox(); err != nil {
		return err
	}
	if err := d.serve(ctx, s); err != nil {
		return err
	}
	// Jobs end before the server, so that they can tell it: the next run's simulator will not know them.
	d.onClose(s.cluster.stop)
	if err := d.addNoticePolicy(ctx); err != nil {
		return err
	}
	return d.addRules(ctx, s.ftp.Dir)
}

func (d *Demo) openFolder() (err error) {
	dir := d.options.Dir
	if dir == "" {
		if dir, err = os.MkdirTemp("", "crowdpick-"); err != nil {
			return fmt.Errorf("cannot make a temporary folder: %w; name one with --dir", err)
		}
		d.onClose(func() error { return os.RemoveAll(dir) })
	}
	if d.folder, err = claim(dir); err != nil {
		return err
	}
	log, err := os.OpenFile(d.folder.path(logFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	d.onClose(log.Close)
	d.log = slog.New(slog.NewTextHandler(log, nil))
	return nil
}

// serve saves the config only once the server is up: then its port is known, and it is
// certain that no other demo is using the folder.
func (d *Demo) serve(ctx context.Context, s settings) error {
	s.listen = anyPort
	text, err := s.text()
	if err != nil {
		return err
	}
	cfg, err := config.Parse(text, d.folder.dir)
	if err != nil {
		return err
	}
	// First, since picks that an earlier run left queued are submitted at once.
	if err := install(ctx, *cfg.Azkaban); err != nil {
		return err
	}
	cfg.Server.Listen = d.folder.address()
	running, err := server.Start(cfg, server.Options{Log: d.log})
	if err != nil {
		return err
	}
	d.onClose(func() error {
		// The client may have dialled a spare connection, and the server would wait for its first request.
		if d.api != nil {
			d.api.Close()
		}
		return running.Close()
	})
	s.listen = strings.TrimPrefix(running.URL(), "http://")
	if text, err = s.text(); err != nil {
		return err
	}
	if err := d.folder.saveConfig(text); err != nil {
		return err
	}
	token, err := config.ClientToken(d.ConfigPath())
	d.api = client.New(running.URL(), token)
	return err
}
