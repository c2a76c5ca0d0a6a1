package ruletest

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"database/sql"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

// Table is a source as its database holds it, for loading into any engine. Its first column is the primary key.
type Table struct {
	Name model.QuotaCode
	Key  string
	// Remote tables belong in the second database.
	Remote bool
	// Renamed tables have a copy whose key has another name, and their source reads that.
	Renamed bool
	Columns []model.SourceColumn
	Rows    [][]sql.NullString
	// Fields is the "fields." lines of its section of the config.
	Fields string
}

var (
	sqlTypes    = map[kind]string{integer: "BIGINT", decimal: "DECIMAL(8,2)", double: "DOUBLE", date: "DATE", datetime: "DATETIME"}
	columnTypes = map[kind]model.ColumnType{
		integer: model.TypeInteger, decimal: model.TypeDecimal, double: model.TypeDouble, date: model.TypeDate, datetime: model.TypeDateTime,
	}
	fieldKinds = map[kind]model.FieldKind{phone: model.KindPhone, email: model.KindEmail}
)

// Tables gives every source of the world.
func (w *World) Tables() (tables []Table) {
	for i, t := range w.all {
		stored := t.stored()
		stored.Renamed = (w.seed+uint64(i))%2 == 0
		tables = append(tables, stored)
	}
	return tables
}

func (t *table) stored() Table {
	stored := Table{Name: model.QuotaCode(t.name), Key: t.key, Remote: t.remote}
	for i, c := range t.columns {
		described := model.SourceColumn{
			Name: c.name, Type: cmp.Or(columnTypes[c.kind], model.TypeText), Declared: cmp.Or(sqlTypes[c.kind], "VARCHAR(80)"),
			Kind: fieldKinds[c.kind], Nullable: i > 0, Indexed: c.indexed || i == 0, Encrypted: c.cipher != "",
		}
		if described.Encrypted {
			described.Kind = cmp.Or(described.Kind, model.KindSecret)
			stored.Fields += fmt.Sprintf("fields.%s.aes_key = %q\nfields.%[1]s.aes_mode = %[3]q\n", c.name, aesKey, c.cipher)
		}
		if described.Kind != model.KindPlain {
			stored.Fields += fmt.Sprintf("fields.%s.kind = %q\n", c.name, described.Kind)
		}
		stored.Columns = append(stored.Columns, described)
	}
	// Backwards, so that an engine's own order is not the right one by luck.
	for _, r := range slices.Backward(t.rows) {
		var values []sql.NullString
		for _, c := range t.columns {
			value := sql.NullString{String: r[c.name], Valid: r[c.name] != null}
			if c.cipher != "" && value.Valid && value.String != "" {
				value.String = base64.StdEncoding.EncodeToString(encrypt(c.cipher, []byte(value.String), sha256.Sum256([]byte(r["id"]))))
			}
			values = append(values, value)
		}
		stored.Rows = append(stored.Rows, values)
	}
	return stored
}

const aesKey = "sixteen byte key"

// encrypt takes its IV or nonce from salt, so that equal values of two rows are stored differently.
func encrypt(mode string, plain []byte, salt [sha256.Size]byte) []byte {
	block := must(aes.NewCipher([]byte(aesKey)))
	if mode == "gcm" {
		return must(cipher.NewGCM(block)).Seal(slices.Clone(salt[:12]), salt[:12], plain, nil)
	}
	missing := aes.BlockSize - len(plain)%aes.BlockSize
	blocks := slices.Concat(plain, bytes.Repeat([]byte{byte(missing)}, missing))
	if mode == "cbc" {
		cipher.NewCBCEncrypter(block, salt[:aes.BlockSize]).CryptBlocks(blocks, blocks)
		return slices.Concat(salt[:aes.BlockSize], blocks)
	}
	for part := range slices.Chunk(blocks, aes.BlockSize) {
		block.Encrypt(part, part)
	}
	return blocks
}

// Load writes the tables to two databases, which may be MySQL or SQLite.
func (w *World) Load(main, remote *sql.DB) error {
	for _, t := range w.Tables() {
		db := map[bool]*sql.DB{false: main, true: remote}[t.Remote]
		err := t.load(db)
		if err == nil && t.Renamed {
			err = t.renamed().load(db)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", t.Name, err)
		}
	}
	return nil
}

// renamed is the copy that the source reads, whose key the config must call back by its name. sql rules read the original.
func (t Table) renamed() Table {
	t.Name, t.Columns = t.Name+"_stored", slices.Clone(t.Columns)
	t.Columns[slices.IndexFunc(t.Columns, func(c model.SourceColumn) bool { return c.Name == t.Key })].Name = storedKey
	return t
}

const storedKey = "stored_key"

func (t Table) load(db *sql.DB) error {
	var definitions, indexes, tuples []string
	for i, c := range t.Columns {
		definitions = append(definitions, fmt.Sprintf("`%s` %s", c.Name, c.Declared))
		if c.Indexed && i > 0 {
			indexes = append(indexes, fmt.Sprintf("CREATE INDEX %[1]s_%[2]s ON %[1]s (%[2]s)", t.Name, c.Name))
		}
	}
	definitions[0] += " NOT NULL PRIMARY KEY"
	for _, statement := range append([]string{fmt.Sprintf("CREATE TABLE %s (%s)", t.Name, strings.Join(definitions, ", "))}, indexes...) {
		if _, err := db.Exec(statement); err != nil {
			return err
		}
	}
	var args []any
	for _, values := range t.Rows {
		tuples = append(tuples, "(?"+strings.Repeat(", ?", len(values)-1)+")")
		for _, value := range values {
			args = append(args, value)
		}
	}
	_, err := db.Exec(fmt.Sprintf("INSERT INTO %s VALUES %s", t.Name, strings.Join(tuples, ", ")), args...)
	return err
}

// Config is the config of the loaded tables and of the standing lists.
func (w *World) Config(driver, mainDSN, remoteDSN string) string {
	config := &strings.Builder{}
	fmt.Fprintf(config, "[server]\ntimezone = %q\n", serverZone)
	for name, dsn := range map[string]string{"main": mainDSN, "remote": remoteDSN} {
		fmt.Fprintf(config, "[databases.%s]\ndriver = %q\ndsn = %q\ntimezone = %q\n", name, driver, dsn, databaseZone)
	}
	for _, t := range w.Tables() {
		fmt.Fprintf(config, "[sources.%s]\ndatabase = %q\nkey = %q\n%s", t.Name, map[bool]string{false: "main", true: "remote"}[t.Remote], t.Key, t.Fields)
		if t.Renamed {
			fmt.Fprintf(config, "table = %q\nkey_column = %q\n", t.renamed().Name, storedKey)
		}
	}
	return config.String() + w.Excludes()
}
