package testenv

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	_ "github.com/go-sql-driver/mysql" // The driver behind every DSN given out here.
)

// mysqldEnv names a MySQL 8+ mysqld to run in place of MariaDB.
const mysqldEnv = "CROWDPICK_TEST_MYSQLD"

// MySQLServer is a running MariaDB or MySQL whose root has no password.
type MySQLServer struct {
	Addr    string
	process *process
}

// StartMySQL runs a server with its data under dir, keeping the data of an earlier run. Flags go to the server.
func StartMySQL(dir string, flags ...string) (*MySQLServer, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	// A temporary folder of its own, as a starting server deletes the temporary tables it finds there.
	data, temp := filepath.Join(dir, "data"), filepath.Join(dir, "tmp")
	if err := os.MkdirAll(temp, 0o700); err != nil {
		return nil, err
	}
	common := []string{"--no-defaults", "--datadir=" + data, "--tmpdir=" + temp}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	install, run, err := mysqlCommands(common)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(data); errors.Is(err, fs.ErrNotExist) {
		if output, err := exec.Command(install[0], slices.Concat(install[1:], flags)...).CombinedOutput(); err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w\n%s", install[0], err, output), os.RemoveAll(data))
		}
	}
	command := func(port string) (*exec.Cmd, error) {
		// The socket's path is relative to the data folder, since an absolute one may pass the limit of about 100 bytes.
		listen := []string{"--bind-address=" + loopback, "--port=" + port, "--socket=mysql.sock"}
		return exec.Command(run[0], slices.Concat(run[1:], listen, flags)...), nil
	}
	p, addr, err := serve(filepath.Join(dir, "server.log"), command, pingMySQL)
	if err != nil {
		return nil, err
	}
	return &MySQLServer{Addr: addr, process: p}, nil
}

// mysqlCommands gives the command lines that make a data folder and that serve it.
func mysqlCommands(common []string) (install, run []string, err error) {
	line := func(program string, flags ...string) []string { return slices.Concat([]string{program}, common, flags) }
	if mysqld := os.Getenv(mysqldEnv); mysqld != "" {
		return line(mysqld, "--initialize-insecure"), line(mysqld, "--mysqlx=OFF", "--skip-log-bin"), nil
	}
	installer, err := findProgram("mariadb-install-db", "mariadb-server")
	if err != nil {
		return nil, nil, err
	}
	mariadbd, err := findProgram("mariadbd", "mariadb-server")
	if err != nil {
		return nil, nil, err
	}
	return line(installer, "--auth-root-authentication-method=normal", "--skip-test-db"),
		line(mariadbd, "--character-set-server=utf8mb4"), nil
}

func pingMySQL(addr string) error {
	db, err := sql.Open("mysql", rootDSN(addr, ""))
	if err != nil {
		return err
	}
	defer db.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return db.PingContext(ctx)
}

func rootDSN(addr, schema string) string { return "root@tcp(" + addr + ")/" + schema }

// DSN connects as root to a schema, or to none if schema is empty.
func (s *MySQLServer) DSN(schema string) string { return rootDSN(s.Addr, schema) }

// Stop shuts the server down in good order and leaves its data in place.
func (s *MySQLServer) Stop() { s.process.stop(syscall.SIGTERM) }
