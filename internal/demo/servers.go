package demo

import (
	"errors"

	"github.com/go-sql-driver/mysql"
)

// ParseMySQL reads a DSN, and gives nil for "". Its error does not repeat the DSN, which holds a password.
func ParseMySQL(dsn string) (*mysql.Config, error) {
	if dsn == "" {
		return nil, nil
	}
	parsed, err := mysql.ParseDSN(dsn)
	if err != nil {
		return nil, errors.New("this is not a DSN; write it as USER:PASSWORD@tcp(HOST:PORT)/")
	}
	return parsed, nil
}
