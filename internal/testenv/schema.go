package testenv

import (
	"database/sql"
	"fmt"
	"os"
	"sync"
	"syscall"
	"testing"
)

// throwawayFlags trade durability for a quick start and little memory.
var throwawayFlags = []string{
	"--loose-innodb-log-file-size=8M", // A server ignores a loose flag that it does not know.
	"--loose-innodb-redo-log-capacity=16M",
	"--innodb-buffer-pool-size=64M",
	"--innodb-flush-log-at-trx-commit=0",
	"--innodb-flush-method=nosync",
	"--innodb-doublewrite=OFF",
	"--performance-schema=OFF",
	"--max-connections=500",
}

var sharedMySQL schemaHost

// schemaHost is the one database server of a test binary.
type schemaHost struct {
	mu       sync.Mutex
	dir      string
	server   *MySQLServer
	startErr error
	schemas  int
}

// reserve starts the server on first use and gives a schema name that no other test has.
func (h *schemaHost) reserve() (*MySQLServer, string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.server == nil && h.startErr == nil {
		if h.dir, h.startErr = os.MkdirTemp("", "crowdpick-mysql-"); h.startErr == nil {
			h.server, h.startErr = StartMySQL(h.dir, throwawayFlags...)
		}
	}
	h.schemas++
	return h.server, fmt.Sprintf("test%d", h.schemas), h.startErr
}

func (h *schemaHost) stop() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.server != nil {
		h.server.process.stop(syscall.SIGKILL)
	}
	_ = os.RemoveAll(h.dir)
	h.dir, h.server, h.startErr = "", nil, nil
}

// Schema is one test's own database.
type Schema struct {
	Name, Addr, DSN string
	// DB is a pool of root connections to the schema.
	DB *sql.DB
}

// MySQL makes an empty utf8mb4 schema on the server that the test binary shares, which TestMain stops through Main.
func MySQL(t testing.TB) *Schema {
	t.Helper()
	server, name, err := sharedMySQL.reserve()
	requireStarted(t, err)
	admin := openPool(t, server.DSN(""))
	defer admin.Close()
	if _, err := admin.Exec("CREATE DATABASE " + name + " CHARACTER SET utf8mb4"); err != nil {
		t.Fatal(err)
	}
	return &Schema{Name: name, Addr: server.Addr, DSN: server.DSN(name), DB: openPool(t, server.DSN(name))}
}

func openPool(t testing.TB, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// Exec runs one statement and ends the test if it fails.
func (s *Schema) Exec(t testing.TB, query string, args ...any) {
	t.Helper()
	if _, err := s.DB.Exec(query, args...); err != nil {
		t.Fatalf("%.200s: %v", query, err)
	}
}

// DSNVia is the schema's DSN through another address, such as a Proxy's.
func (s *Schema) DSNVia(addr string) string { return rootDSN(addr, s.Name) }
