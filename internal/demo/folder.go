package demo

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"crowdpick/internal/config"
)

// What the demo keeps in its folder.
const (
	configFile    = "config.toml"
	newConfigFile = "config.toml.new"
	databaseFile  = "people.db"
	dataFolder    = "data"
	ftpFolder     = "ftp"
	logFile       = "server.log"
	dsnFile       = "mysql.dsn"
	passwordFile  = "ftp.password"
	keyFile       = "aes.key"
	clusterFile   = "cluster.db"
	adminFile     = "admin.token"
	executorFile  = "executor.token"
)

var ownNames = []string{configFile, newConfigFile, databaseFile, dataFolder, ftpFolder, logFile, dsnFile, passwordFile, keyFile, clusterFile, adminFile, executorFile}

// The first line of the demo's config.toml gives the folder's id and a checksum of the rest,
// so that neither somebody's own config nor an edited copy is taken for the demo's.
const stampFormat = "# Written by crowdpick demo %s, checksum %.8x. Once edited, it is for \"crowdpick serve\" only.\n"

var stampedID = regexp.MustCompile(`^# Written by crowdpick demo ([a-z0-9]+),`)

const anyPort = "127.0.0.1:0"

var savedAddress = regexp.MustCompile(`(?m)^listen = "(127\.0\.0\.1:\d+)"$`)

// folder is where a demo lives.
type folder struct {
	dir string
	// id tells this demo's schema and FTP folder from any other's.
	id string
}

// claim takes dir for the demo, unless it holds something of those names that the demo did not write.
func claim(dir string) (folder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return folder{}, err
	}
	f := folder{dir: dir}
	if text, err := os.ReadFile(f.path(configFile)); err == nil {
		if found := stampedID.FindSubmatch(text); found != nil {
			f.id = string(found[1])
		}
		if _, body, _ := strings.Cut(string(text), "\n"); f.id == "" || f.stamped(body) != string(text) {
			return folder{}, notOurs(f.path(configFile))
		}
		return f, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return folder{}, fmt.Errorf("cannot make the demo's folder: %w", err)
	}
	for _, name := range ownNames {
		if _, err := os.Lstat(f.path(name)); !errors.Is(err, fs.ErrNotExist) {
			return folder{}, errors.Join(notOurs(f.path(name)), err)
		}
	}
	f.id = strings.ToLower(rand.Text()[:12])
	return f, f.saveConfig("")
}

func notOurs(path string) error {
	return fmt.Errorf("%s is not as the demo wrote it, so it is left alone; give --dir an empty folder", path)
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) stamped(body string) string {
	sum := sha256.Sum256([]byte(body))
	return fmt.Sprintf(stampFormat, f.id, sum[:]) + body
}

func (f folder) saveConfig(body string) error {
	if err := os.WriteFile(f.path(newConfigFile), []byte(f.stamped(body)), 0o600); err != nil {
		return fmt.Errorf("cannot write the demo's config: %w", err)
	}
	return os.Rename(f.path(newConfigFile), f.path(configFile))
}

// address gives the last run's if that is free, so that the consoles which are still open reconnect.
func (f folder) address() string {
	text, _ := os.ReadFile(f.path(configFile)) // Without it, any port will do.
	if saved := savedAddress.FindSubmatch(text); saved != nil {
		if probe, err := net.Listen("tcp", string(saved[1])); err == nil && probe.Close() == nil {
			return string(saved[1])
		}
	}
	return anyPort
}

// saveSecret keeps a secret out of config.toml, and gives what to write there instead.
func (f folder) saveSecret(name string, secret config.Secret) (config.Secret, error) {
	return config.Secret("file:" + name), os.WriteFile(f.path(name), []byte(secret), 0o600)
}

// keepToken makes a token, unless the folder has one, which a running demo may be using.
func (f folder) keepToken(name string) error {
	if file, err := os.Stat(f.path(name)); err == nil && file.Size() > 0 {
		return nil
	}
	_, err := f.saveSecret(name, config.Secret(rand.Text()))
	return err
}

// aesKey guards made-up values only, so it need only be the same on every run in this folder.
func (f folder) aesKey() []byte {
	sum := sha256.Sum256([]byte(f.id))
	return sum[:]
}
