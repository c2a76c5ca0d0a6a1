package demo

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	_ "modernc.org/sqlite" // The embedded database.

	"crowdpick/internal/config"
)

const (
	// sqliteMark, "cpdm" in ASCII, is the application_id of a SQLite file that the demo made.
	sqliteMark    = 0x6370646d
	rowsPerInsert = 20
)

// Both engines take these as they are.
var tables = []string{
	`CREATE TABLE IF NOT EXISTS user_info (
		user_id INTEGER PRIMARY KEY, name VARCHAR(40) NOT NULL, mobile VARCHAR(24), email VARCHAR(64), city VARCHAR(20),
		age INTEGER, score DECIMAL(8,2) NOT NULL, opted_out INTEGER NOT NULL, last_login DATETIME,
		born DATE, interests VARCHAR(80), card VARCHAR(80))`,
	`CREATE TABLE IF NOT EXISTS orders (
		order_id INTEGER PRIMARY KEY, user_id INTEGER NOT NULL, product VARCHAR(40) NOT NULL,
		amount DECIMAL(8,2) NOT NULL, status VARCHAR(12) NOT NULL, paid_at DATETIME, UNIQUE (user_id, order_id))`,
	`CREATE TABLE IF NOT EXISTS blacklist (user_id INTEGER PRIMARY KEY, reason VARCHAR(40) NOT NULL)`,
}

// prepareSQLite fills the database file in the demo's folder.
func (d *Demo) prepareSQLite(ctx context.Context) (config.Database, error) {
	return config.Database{Driver: config.DriverSQLite, DSN: databaseFile}, d.fillSQLite(ctx, databaseFile, func(ctx context.Context, db *sql.DB) error {
		return seed(ctx, db, d.folder.aesKey())
	})
}

// fillSQLite hands a file of the demo's folder to fill, unless it is somebody else's.
func (d *Demo) fillSQLite(ctx context.Context, name string, fill func(context.Context, *sql.DB) error) error {
	path := d.folder.path(name)
	file, err := os.Stat(path)
	fresh := err != nil || file.Size() == 0
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path}).String())
	if err != nil {
		return err
	}
	defer db.Close()
	if fresh {
		if _, err := db.ExecContext(ctx, fmt.Sprintf("PRAGMA application_id = %d", sqliteMark)); err != nil {
			return fmt.Errorf("cannot make %s: %w", path, err)
		}
	}
	var mark int
	if err := db.QueryRowContext(ctx, "PRAGMA application_id").Scan(&mark); err != nil || mark != sqliteMark {
		return errors.Join(notOurs(path), err)
	}
	return fill(ctx, db)
}

// prepareMySQL fills a schema of the demo's own, whichever one the DSN names.
func (d *Demo) prepareMySQL(ctx context.Context, dsn *mysql.Config) (config.Database, error) {
	outside, inside := dsn.Clone(), dsn.Clone()
	outside.DBName, inside.DBName = "", "crowdpick_demo_"+d.folder.id
	if err := execute(ctx, outside, "CREATE DATABASE IF NOT EXISTS "+inside.DBName+" CHARACTER SET utf8mb4"); err != nil {
		return config.Database{}, fmt.Errorf("cannot make the schema %s on %s: %w; give --mysql an account that may create it", inside.DBName, dsn.Addr, err)
	}
	d.removeLater(fmt.Sprintf("the schema %s on %s", inside.DBName, dsn.Addr), func() error {
		return execute(context.WithoutCancel(ctx), outside, "DROP DATABASE "+inside.DBName)
	})
	db, err := sql.Open("mysql", inside.FormatDSN())
	if err != nil {
		return config.Database{}, err
	}
	defer db.Close()
	if err := seed(ctx, db, d.folder.aesKey()); err != nil {
		return config.Database{}, err
	}
	secret, err := d.folder.saveSecret(dsnFile, config.Secret(inside.FormatDSN()))
	return config.Database{Driver: config.DriverMySQL, DSN: secret}, err
}

func execute(ctx context.Context, dsn *mysql.Config, statement string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	db, err := sql.Open("mysql", dsn.FormatDSN())
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, statement)
	return err
}

// seed fills the tables in one transaction, unless an earlier run has.
func seed(ctx context.Context, db *sql.DB, aesKey []byte) error {
	for _, table := range tables {
		if _, err := db.ExecContext(ctx, table); err != nil {
			return fmt.Errorf("cannot make the demo's tables: %w", err)
		}
	}
	if _, err := db.ExecContext(ctx, "SELECT born, interests, card FROM user_info LIMIT 0"); err != nil {
		return fmt.Errorf("the tables are not those of this version's demo: %w; give --dir an empty folder", err)
	}
	encrypt, err := encrypter(aesKey)
	if err != nil {
		return err
	}
	return fillOnce(ctx, db, "SELECT EXISTS (SELECT 1 FROM user_info) OR EXISTS (SELECT 1 FROM orders)", func(tx *sql.Tx) error {
		if err := insert(ctx, tx, "blacklist", blacklist()); err != nil {
			return err
		}
		now := time.Now()
		if err := insert(ctx, tx, "user_info", people(now, encrypt)); err != nil {
			return err
		}
		return insert(ctx, tx, "orders", orders(now))
	})
}

// fillOnce runs fill in a transaction, unless the query isFilled gives true.
func fillOnce(ctx context.Context, db *sql.DB, isFilled string, fill func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	var filled bool
	if err := tx.QueryRowContext(ctx, isFilled).Scan(&filled); err != nil || filled {
		return err
	}
	if err := fill(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func insert(ctx context.Context, tx *sql.Tx, table string, rows []row) error {
	for batch := range slices.Chunk(rows, rowsPerInsert) {
		marks := ",(?" + strings.Repeat(",?", len(batch[0])-1) + ")"
		statement := "INSERT INTO " + table + " VALUES " + strings.Repeat(marks, len(batch))[1:]
		if _, err := tx.ExecContext(ctx, statement, slices.Concat(batch...)...); err != nil {
			return fmt.Errorf("cannot fill the demo's table %s: %w", table, err)
		}
	}
	return nil
}
