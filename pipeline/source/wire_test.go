package source

import (
	"fmt"
	"strings"
	"testing"

	"crowdpick/internal/config"
	"crowdpick/internal/testenv"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// fieldLengths has every way in which the protocol writes a length, and a row longer than the buffer.
var fieldLengths = []int{0, 1, 250, 251, 65535, 65536, 300_000}

func TestRowsTakenFromTheWireAreThoseOfTheDriver(t *testing.T) {
	const total = 1000
	lengths := strings.Trim(strings.ReplaceAll(fmt.Sprint(fieldLengths), " ", ","), "[]")
	statement := query.Statementf(`WITH RECURSIVE numbers AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM numbers WHERE n < %d)
		SELECT IF(n %% 3 = 0, NULL, n), REPEAT('x', COALESCE(ELT(n %% 300, %s), n %% 9)), n FROM numbers`, total, lengths)
	for _, option := range []string{"compress=false", "compress=true"} {
		dsn, _, _ := strings.Cut(testenv.MySQL(t).DSN, "?")
		engine, err := newMySQL("test", config.Secret(dsn+"?"+option))
		if err != nil {
			t.Fatal(err)
		}
		conn, err := engine.connect(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.close()
		// The second round shows that the driver's count of packets is still right.
		for range 2 {
			n, tookAny := 0, false
			err := conn.stream(t.Context(), "testing", statement, func(row rows.Row) error {
				n++
				tookAny = tookAny || conn.wire.taken > 0
				length := n % 9
				if at := n%300 - 1; at >= 0 && at < len(fieldLengths) {
					length = fieldLengths[at]
				}
				if (row[0] == nil) != (n%3 == 0) || row[1] == nil || string(row[1]) != strings.Repeat("x", length) || string(row[2]) != fmt.Sprint(n) {
					return fmt.Errorf("row %d is %.60q", n, row)
				}
				return nil
			})
			if err != nil || n != total || tookAny == conn.wire.opaque {
				t.Errorf("%s: %d rows, some from the wire: %t, error: %v", option, n, tookAny, err)
			}
		}
	}
}
