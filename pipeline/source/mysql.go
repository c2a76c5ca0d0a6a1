package source

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
)

const (
	connectTimeout = 15 * time.Second
	killTimeout    = 5 * time.Second
)

var sessionSetup = []string{
	// The server must wait for a slow reader, and none of its defaults may cut a result or change what SQL means.
	"SET SESSION net_write_timeout = 3600, sql_select_limit = 18446744073709551615, sql_mode = ''",
	"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
	"START TRANSACTION WITH CONSISTENT SNAPSHOT",
}

type mysqlEngine struct {
	name   config.DatabaseName
	config *mysql.Config
}

func newMySQL(name config.DatabaseName, dsn config.Secret) (engine, error) {
	// The driver's own message may quote a part of the password.
	malformed := model.Invalid("databases."+string(name)+".dsn", `cannot be read; write it as "USER:PASSWORD@tcp(HOST:PORT)/SCHEMA"`)
	cfg, err := mysql.ParseDSN(string(dsn))
	if err != nil || !slices.Contains([]string{"tcp", "tcp4", "tcp6", "unix"}, cfg.Net) {
		return nil, malformed
	}
	// The driver binds values itself, since the server takes only 65,535 placeholders.
	cfg.InterpolateParams, cfg.MaxAllowedPacket = true, 0
	cfg.ParseTime, cfg.MultiStatements, cfg.AllowAllFiles = false, false, false
	cfg.Logger = &mysql.NopLogger{}
	if err := cfg.Apply(mysql.Charset("utf8mb4", "utf8mb4_general_ci"), mysql.TinyInt1IsBool(false)); err != nil {
		return nil, err
	}
	return &mysqlEngine{name: name, config: cfg}, nil
}

// dial gives a connection that is not set up yet.
func (e *mysqlEngine) dial(ctx context.Context) (conn *connection, err error) {
	conn = &connection{engine: e}
	cfg := e.config.Clone()
	cfg.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		conn.wire = newWire(socket, cfg.TLS != nil || strings.Contains(cfg.FormatDSN(), "compress=true"))
		return conn.wire, nil
	}
	connector, err := mysql.NewConnector(cfg)
	if err == nil {
		conn.driver, err = connector.Connect(ctx)
	}
	return conn, err
}

func (*mysqlEngine) dialect() query.Dialect { return query.MySQL{} }

func (e *mysqlEngine) connect(ctx context.Context) (*connection, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, connectTimeout,
		model.Passing("db.connect", fmt.Errorf("database %s gave no answer in %s; check its address and load", e.name, connectTimeout)))
	defer cancel()
	conn, err := e.dial(ctx)
	if _, refused := errors.AsType[*mysql.MySQLError](err); refused {
		return nil, e.failure("connecting", err)
	} else if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, model.Passing("db.connect", fmt.Errorf("cannot reach database %s: %w; check that it runs at the address in its dsn", e.name, err))
	}
	for _, statement := range sessionSetup {
		if _, err := conn.table(ctx, "connecting", query.Statementf("%s", statement)); err != nil {
			return nil, err
		}
	}
	id, err := conn.table(ctx, "connecting", query.Statementf("SELECT CONNECTION_ID()"))
	if err != nil {
		return nil, err
	}
	conn.serverID = id[0][0]
	return conn, nil
}

// abandon sends KILL, since the server notices a closed socket only when it next has a row to send.
// Closing the rows would read all that are left.
func (e *mysqlEngine) abandon(conn *connection, _ driver.Rows) {
	defer conn.close()
	if conn.serverID == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), killTimeout)
	defer cancel()
	killer, err := e.dial(ctx)
	if err != nil {
		return
	}
	defer killer.close()
	// It fails if the query has ended by itself, which is as good.
	_, _ = killer.driver.(driver.ExecerContext).ExecContext(ctx, "KILL QUERY "+conn.serverID, nil)
}

// The server's errors that are not a verdict on the query.
var mysqlFailures = map[uint16]struct {
	code    model.FailureCode
	passing bool
}{
	1040: {"db.busy", true},     // too many connections
	1203: {"db.busy", true},     // too many for this user
	1226: {"db.busy", true},     // a user's resource is used up
	1205: {"db.busy", true},     // lock wait timeout
	1213: {"db.busy", true},     // deadlock
	1412: {"db.busy", true},     // the table was altered after the snapshot
	1053: {"db.lost", true},     // shutdown in progress
	1927: {"db.lost", true},     // connection killed
	1044: {"db.denied", false},  // no access to the schema
	1045: {"db.denied", false},  // wrong user or password
	1142: {"db.denied", false},  // no access to the table
	1143: {"db.denied", false},  // no access to the column
	1317: {"db.killed", false},  // somebody stopped the query
	1969: {"db.timeout", false}, // MariaDB's max_statement_time
	3024: {"db.timeout", false}, // MySQL's max_execution_time
}

func (e *mysqlEngine) failure(doing string, err error) *model.Failure {
	if errors.Is(err, driver.ErrSkip) || errors.Is(err, mysql.ErrPktTooLarge) {
		return model.Lasting("db.query", fmt.Errorf("%s: the query is larger than max_allowed_packet of database %s; raise that, or use fewer values", doing, e.name))
	}
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return model.Passing("db.lost", fmt.Errorf("%s: the connection to database %s broke: %w", doing, e.name, err))
	}
	cause := fmt.Errorf("%s: database %s says: %w", doing, e.name, err)
	if known, ok := mysqlFailures[refusal.Number]; ok {
		return &model.Failure{Code: known.code, Passing: known.passing, Cause: cause}
	}
	return model.Lasting("db.query", cause)
}
