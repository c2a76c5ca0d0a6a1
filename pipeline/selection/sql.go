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
	if job := s.Plan.Job; job != nil {
		return model.Shorten(job.Shown, maxShownSQL)
	}
	var statements []string
	shown := map[*query.Set]bool{}
	var show func(title string, scan query.Scan)
	show = func(title string, scan query.Scan) {
		statement := scan.Compile()
		for _, set := range statement.Sets() {
			if list := set.Table.List; list != nil && !shown[set] {
				statements = append(statements, fmt.Sprintf("-- crowdpick itself matches %s in %s", model.Quote(list.Field), list.Title()))
			} else if !shown[set] {
				show(fmt.Sprintf("-- values from %s, which crowdpick matches itself\n", set.Table.Source), set.Scan())
			}
			shown[set] = true
		}
		if len(statement.Judged) > 0 {
			title += fmt.Sprintf("-- crowdpick itself then judges the conditions on %s\n", strings.Join(statement.Judged, ", "))
		}
		statements = append(statements, title+statement.Shown)
	}
	for _, scan := range s.contactScans() {
		show(fmt.Sprintf("-- the phones and emails of excluded people in %s\n", scan.Table.Source), scan.Scan)
	}
	show("", s.mainScan())
	return model.Shorten(strings.Join(statements, ";\n\n"), maxShownSQL)
}
