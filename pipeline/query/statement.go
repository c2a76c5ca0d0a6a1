package query

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

const maxQueryBytes = 1 << 20

// Query is the SELECT of an sql rule. It only ever runs in brackets, as a table to read from, where
// no engine takes anything but a query. So the guard is that it cannot get out of them.
type Query struct {
	// Source is the rule's own, on whose database it runs.
	Source *Table
	Text   string
	// Ordered is true if the rows are wanted in the query's own order.
	Ordered bool
	shown   string
	// renamed gives, in capitals, the name that each alias replaces.
	renamed map[string]string
	// ending follows Text within the brackets.
	ending string
}

// SQL is the query as a table in a FROM clause.
func (q *Query) SQL() SQL {
	// The line end closes a last comment.
	return concat(raw("("), SQL{Text: q.Text, Shown: q.shown}, raw("\n"+q.ending+") AS picked"))
}

// Origin gives the name that a column of the result had before the query renamed it.
func (q *Query) Origin(name string, known func(name string) bool) string {
	for range len(q.renamed) {
		if known(name) || q.renamed[strings.ToUpper(name)] == "" {
			break
		}
		name = q.renamed[strings.ToUpper(name)]
	}
	return name
}

// renamings finds each "name AS alias" and "name alias" that ends an item of a select list.
func renamings(tokens []string) map[string]string {
	const quotes = "`\"'[]"
	renamed := map[string]string{}
	for i := 2; i+1 < len(tokens); i++ {
		name := tokens[i-1]
		if name == "AS" {
			name = tokens[i-2]
		}
		if end := tokens[i+1]; (end == "," || end == "FROM") && !slices.Contains([]string{",", ".", "SELECT", "DISTINCT"}, name) {
			renamed[strings.Trim(tokens[i], quotes)] = strings.Trim(name, quotes)
		}
	}
	return renamed
}

// tokenPattern adds what all engines share to one's own strings and comments.
func tokenPattern(own string) *regexp.Regexp {
	return regexp.MustCompile(`(?s)` + own + "|`[^`]*`" + `|/\*.*?\*/|/\*|:=|[\pL\d_$]+|\S`)
}

var refusedWords = map[string]string{
	"INTO":       "writes its result somewhere",
	"LOAD_FILE":  "reads a file of the database server",
	":=":         "sets a variable",
	"FOR UPDATE": "locks rows",
	"FOR SHARE":  "locks rows",
	"LOCK IN":    "locks rows",
	"?":          "is a placeholder that nothing fills",
	"'":          "is never closed",
	`"`:          "is never closed",
	"`":          "is never closed",
	"/*":         "is never closed",
}

// words gives a statement's tokens in capitals, without comments, and its text up to a closing semicolon.
func words(dialect Dialect, text string) (tokens []string, statement string, err error) {
	statement = text
	for _, at := range dialect.tokens().FindAllStringIndex(text, -1) {
		switch token := strings.ToUpper(text[at[0]:at[1]]); {
		case strings.HasPrefix(token, "/*!") || strings.HasPrefix(token, "/*M!"):
			return nil, "", refuseQuery("holds a comment that the database would run; write its text plainly")
		case strings.HasPrefix(token, "--") || token[0] == '#' && len(token) > 1 || strings.HasPrefix(token, "/*") && token != "/*":
		case token == ";":
			statement = statement[:min(at[0], len(statement))]
		case len(statement) < len(text):
			return nil, "", refuseQuery("has a second statement; give one SELECT")
		case token == "`LOAD_FILE`":
			tokens = append(tokens, "LOAD_FILE")
		default:
			tokens = append(tokens, token)
		}
	}
	return tokens, statement, nil
}

func refuseQuery(format string, args ...any) error {
	return model.Invalid("ruleCondition", format, args...)
}

// checkSelect checks that tokens are one SELECT, and gives those that stand outside brackets.
func checkSelect(tokens []string) (outer []string, err error) {
	if first := slices.IndexFunc(tokens, func(token string) bool { return token != "(" }); first < 0 || tokens[first] != "SELECT" && tokens[first] != "WITH" {
		return nil, refuseQuery("must be one SELECT, since a rule only reads; begin it with SELECT or WITH")
	}
	depth := 0
	for i, token := range tokens {
		for _, phrase := range []string{token, strings.Join(tokens[i:min(i+2, len(tokens))], " ")} {
			if why, refused := refusedWords[phrase]; refused {
				return nil, refuseQuery("has %s, which %s; a rule is one SELECT that only reads", phrase, why)
			}
		}
		if depth += map[string]int{"(": 1, ")": -1}[token]; depth < 0 {
			break
		} else if depth > model.MaxConditionDepth {
			return nil, refuseQuery("has brackets more than %d levels deep, which is the limit; flatten it", model.MaxConditionDepth)
		} else if depth == 0 {
			outer = append(outer, token)
		}
	}
	if depth != 0 {
		return nil, refuseQuery("its brackets do not pair up; close each one after it opens")
	}
	return outer, nil
}

// planQuery puts the result of an sql rule's query in the place of the rule's own table.
func (p *planner) planQuery(plan *Plan, rule model.RuleSpec) error {
	var text string
	if json.Unmarshal(rule.RuleCondition, &text) != nil {
		return refuseQuery(`must be one SELECT as text in quotes, like "SELECT user_id FROM user_info"`)
	} else if len(text) > maxQueryBytes {
		return refuseQuery("is over the limit of %d MiB for a query; put long lists in a file, and use fileurl in the preCondition", maxQueryBytes>>20)
	}
	tokens, statement, err := words(p.own.Dialect, text)
	if err != nil {
		return err
	}
	outer, err := checkSelect(tokens)
	if err != nil {
		return err
	}
	query := &Query{Source: p.own, Text: statement, Ordered: slices.Contains(outer, "ORDER") && len(rule.SortFields) == 0}
	query.shown, query.renamed = model.MaskCode(statement, p.Config.FieldKind), renamings(tokens)
	// Without a limit, an engine drops the order of a table in brackets.
	if query.Ordered && !slices.Contains(outer, "LIMIT") && !slices.Contains(outer, "FETCH") {
		query.ending = "LIMIT 9223372036854775807"
	}
	if p.own, err = p.Describe(query); err != nil {
		return err
	}
	plan.Where, plan.Words = Const(true), "the rows of "+model.Shorten(strings.Join(strings.Fields(query.shown), " "), 300)
	plan.Steps = []Step{{model.StepElement, "the query", func() Node { return Const(true) }}}
	return nil
}
