package main

import (
	"context"
	"database/sql"
	"fmt"

	"crowdpick/internal/display"
)

// maxRows keeps the nine digits that tell one mobile from another enough.
const maxRows = 999_999_999

const createPeople = `CREATE OR REPLACE TABLE %s.filling (
	user_id    BIGINT PRIMARY KEY,
	mobile     CHAR(11) NOT NULL,
	email      VARCHAR(64),
	name       VARCHAR(32),
	city       VARCHAR(16),
	age        INT,
	score      DECIMAL(8,2),
	last_login DATETIME)`

// Everyone is an adult. Every tenth person has the mobile of the one seven before, and no others share
// one, since multiplying by a number coprime to 10⁹ maps the remainders one to one.
const fillPeople = `INSERT INTO %[1]s.filling (user_id, mobile, email, name, city, age, score, last_login)
SELECT n,
	13000000000 + MOD((n - 7 * (MOD(n, 10) = 0)) * 104729, 1000000000),
	CONCAT('p', n, '@example.com'),
	CONCAT(CASE MOD(n, 4) WHEN 0 THEN '陈' WHEN 1 THEN '刘' WHEN 2 THEN '杨' ELSE 'Eva ' END, MOD(n, 9967)),
	CASE MOD(CRC32(CONCAT(n, 'city')), 6)
		WHEN 0 THEN '北京' WHEN 1 THEN '上海' WHEN 2 THEN '广州' WHEN 3 THEN '南京' WHEN 4 THEN '武汉' ELSE 'Milan' END,
	18 + MOD(CRC32(CONCAT(n, 'age')), 60),
	0.01 * MOD(CRC32(CONCAT(n, 'score')), 100000),
	TIMESTAMPADD(SECOND, MOD(CRC32(CONCAT(n, 'login')), 30000000), '2026-01-01 00:00:00')
FROM (SELECT seq AS n FROM %[1]s.seq_1_to_%[2]d) AS numbers`

// distinctMobiles follows from how the table is filled.
func (b *bench) distinctMobiles() int64 { return b.rows - b.rows/10 }

// peopleSchema names a schema whose table user_info has b.rows people, which it builds unless an earlier run has.
func (b *bench) peopleSchema(ctx context.Context) (string, error) {
	schema := fmt.Sprintf("people_%d", b.rows)
	db, err := sql.Open("mysql", b.mysql.DSN(""))
	if err != nil {
		return "", err
	}
	defer db.Close()
	db.SetMaxOpenConns(1) // UNLOCK must reach the connection that locked.
	var built bool
	err = db.QueryRowContext(ctx, "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = ? AND table_name = 'user_info'", schema).Scan(&built)
	if err != nil || built {
		return schema, err
	}
	progress("building a table of %s people", display.Count(b.rows))
	for _, statement := range []string{
		"CREATE DATABASE IF NOT EXISTS " + schema + " CHARACTER SET utf8mb4",
		fmt.Sprintf(createPeople, schema),
		fmt.Sprintf(fillPeople, schema, b.rows),
		"ANALYZE TABLE " + schema + ".filling",
		// Writing the pages out now keeps that work out of the first round.
		"FLUSH TABLES " + schema + ".filling FOR EXPORT",
		"UNLOCK TABLES",
		fmt.Sprintf("RENAME TABLE %[1]s.filling TO %[1]s.user_info", schema),
	} {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return "", fmt.Errorf("building the table: %w", err)
		}
	}
	return schema, nil
}
