package setup

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

const schema = `
CREATE TABLE users (id INTEGER PRIMARY KEY, agent_user_id INT, contact TEXT, tel_verified INT, "E-Mail" TEXT, password_hash TEXT, born DATE);
INSERT INTO users VALUES (1, 7, '138 0013 8000', 1, 'a@example.com', 'x', '1990-01-02'), (2, 7, '13900139000', 0, NULL, 'y', '1991-03-04');
CREATE TABLE orders (order_id INTEGER PRIMARY KEY, userId INT, receiver_phone TEXT);
CREATE TABLE drivers (id INTEGER PRIMARY KEY, 手机号 TEXT);
CREATE TABLE trips (id INTEGER PRIMARY KEY, driver_id INT);
CREATE TABLE fines (id INTEGER PRIMARY KEY, product INT REFERENCES products, owed_by INT REFERENCES drivers);
CREATE TABLE members (id INTEGER PRIMARY KEY, member_id TEXT, email TEXT);
CREATE TABLE shipments (id INTEGER PRIMARY KEY, owner INT REFERENCES users, buyer INT REFERENCES users, phone TEXT);
CREATE TABLE companies (id INTEGER PRIMARY KEY, user_id INT REFERENCES drivers, phone TEXT);
CREATE TABLE tickets (id INTEGER PRIMARY KEY, uid INT REFERENCES drivers, user_id INT REFERENCES users);
CREATE TABLE blacklist (id INTEGER PRIMARY KEY, mobile TEXT);
CREATE TABLE products (id INTEGER PRIMARY KEY, title TEXT);
CREATE TABLE profiles (uid INT, "it's ""odd""" TEXT);
INSERT INTO profiles VALUES (1, 'b@example.com');
CREATE VIEW broken AS SELECT * FROM absent;
`

func TestKeysAndPersonalFieldsAreProposedAndWritten(t *testing.T) {
	dir := t.TempDir()
	draft := &Draft{Path: filepath.Join(dir, "config.toml"), Driver: config.DriverSQLite, DSN: filepath.Join(dir, "crm.db")}
	db, err := sql.Open("sqlite", draft.DSN)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(schema); err != nil {
		t.Fatal(err)
	}
	if err := draft.Look(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := draft.Write(); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(draft.Path)
	if err != nil {
		t.Fatal(err)
	}
	want := map[model.QuotaCode]string{
		"users": "user_id=id map[E-Mail:email contact:phone password_hash:secret]", "orders": "user_id=userId map[receiver_phone:phone]",
		"drivers": "driver_id=id map[手机号:phone]", "trips": "driver_id= map[]", "fines": "driver_id=owed_by map[]",
		"shipments": "user_id=buyer map[phone:phone]", "companies": "company_id=id map[phone:phone]", "tickets": "user_id= map[]", "blacklist": "mobile= map[mobile:phone]",
		"members": "member_id_key=id map[email:email]", "profiles_table": `uid= map[it's "odd":email]`,
	}
	got := map[model.QuotaCode]string{}
	for name, source := range cfg.Sources {
		kinds := map[string]model.FieldKind{}
		for field, settings := range source.Fields {
			kinds[field] = settings.Kind
		}
		got[name] = fmt.Sprint(source.Key, "=", source.KeyColumn, " ", kinds)
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
	if cfg.Profiles.SourceKey != "user_id" {
		t.Errorf("the profiles go by %q", cfg.Profiles.SourceKey)
	}
	if info, err := os.Stat(draft.Path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the config is %v: %v", info, err)
	}
}
