package selection

import (
	"fmt"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
)

// maxShownSQL bounds, in letters, the SQL that is kept with an attempt.
const maxShownSQL = 16_000

// SQL shows people the statement that reads the rows, after those that read the sets it is filtered by.
func (s *Selection) SQL() string {
	var statements []string
	shown := map[*query.Set]bool{}
	var show func(title string, scan query.Scan)
	show = func(title string, scan query.Scan) {
		statement := scan.Compile()
		for _, set := range statement.Sets() {
			if !shown[set] {
				shown[set] = true
				show(fmt.Sprintf("-- keys from %s, which crowdpick matches itself\n", set.Table.Source), set.Scan())
			}
		}
		statements = append(statements, title+statement.Shown)
	}
	show("", s.mainScan())
	return model.Shorten(strings.Join(statements, ";\n\n"), maxShownSQL)
}
