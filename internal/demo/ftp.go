package demo

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/jlaffaye/ftp"

	"crowdpick/internal/config"
	"crowdpick/internal/ftpd"
	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
)

const (
	// watchablePace makes an upload take some seconds.
	watchablePace = 120 << 10
	// watchableJob is how long a job's upload is held, since SQLite is done before anyone has looked.
	watchableJob = 8 * time.Second
	// carrierFile and outboxFolder are in the package folder.
	carrierFile  = "in/carrier.csv"
	outboxFolder = "outbox"
)

// refusal names the package whose next upload fails.
type refusal struct {
	sync.Mutex
	code model.PackageCode
}

func (r *refusal) of(path string) error {
	r.Lock()
	defer r.Unlock()
	if r.code == "" || !strings.Contains(path, string(r.code)) {
		return nil
	}
	r.code = ""
	return errors.New("the demo refuses one upload, to show a retry")
}

func (d *Demo) embedFTP() (config.FTP, error) {
	options := ftpd.Options{Root: d.folder.path(ftpFolder)}
	closing := make(chan struct{})
	if !d.options.Headless {
		options.BytesPerSecond = watchablePace
	}
	options.RefuseUpload = func(path string) error {
		if !d.options.Headless && strings.HasSuffix(path, ".returned.part") {
			select {
			case <-time.After(watchableJob):
			case <-closing:
			}
		}
		return d.refusal.of(path)
	}
	embedded, err := ftpd.Start(options)
	if err != nil {
		return config.FTP{}, err
	}
	d.onClose(func() error {
		close(closing)
		return embedded.Close()
	})
	// Not uploaded, which would be slowed.
	list := filepath.Join(options.Root, embedded.Config().Dir, carrierFile)
	if err := os.MkdirAll(filepath.Dir(list), 0o700); err != nil {
		return config.FTP{}, err
	}
	return embedded.Config(), os.WriteFile(list, []byte(carrierList()), 0o600)
}

// prepareFTP moves into a folder of the demo's own, and puts the carrier's list there.
func (d *Demo) prepareFTP(ctx context.Context, server config.FTP) (config.FTP, error) {
	server.Dir, server.Timeout.Duration = path.Join(server.Dir, "crowdpick-demo-"+d.folder.id), patience
	store, err := files.New(&config.Config{FTP: &server})
	if err == nil {
		err = store.Ping(ctx)
	}
	if err != nil {
		return config.FTP{}, fmt.Errorf("cannot use the server of --ftp: %w", err)
	}
	d.removeLater(fmt.Sprintf("the folder %s on %s", server.Dir, server.Addr), func() error {
		// The library has no deadlines of its own.
		done := make(chan error, 1)
		go func() { done <- removeFTPFolder(server) }()
		select {
		case err := <-done:
			return err
		case <-time.After(patience):
			return errors.New("the server does not answer")
		}
	})
	if err := store.Upload(ctx, path.Join(server.Dir, carrierFile), strings.NewReader(carrierList())); err != nil {
		return config.FTP{}, fmt.Errorf("cannot use the server of --ftp: %w", err)
	}
	saved := server
	saved.Password, err = d.folder.saveSecret(passwordFile, server.Password)
	return saved, err
}

func removeFTPFolder(server config.FTP) error {
	host, _, err := net.SplitHostPort(server.Addr)
	if err != nil {
		return err
	}
	secure := &tls.Config{ServerName: host, ClientSessionCache: tls.NewLRUClientSessionCache(1)}
	options := []ftp.DialOption{ftp.DialWithForceListHidden(true)}
	switch server.TLS {
	case config.TLSExplicit:
		options = append(options, ftp.DialWithExplicitTLS(secure))
	case config.TLSImplicit:
		options = append(options, ftp.DialWithTLS(secure))
	}
	conn, err := ftp.Dial(server.Addr, options...)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Quit() }()
	if err := conn.Login(server.User, string(server.Password)); err != nil {
		return err
	}
	if reply, refused := errors.AsType[*textproto.Error](conn.ChangeDir(server.Dir)); refused && reply.Code == ftp.StatusFileUnavailable {
		return nil // Nothing was uploaded.
	}
	return conn.RemoveDirRecur(server.Dir)
}
