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
	// ending follows Text within the brackets.
	ending string
}

// SQL is the query as a table in a FROM clause.
func (q *Query) SQL() SQL {
	// The line end closes a last comment.
	return concat(raw("("), SQL{Text: q.Text, Shown: model.MaskText(q.Text)}, raw("\n"+q.ending+") AS picked"))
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

// readQuery checks that text is one SELECT, and gives those of its tokens that stand outside brackets.
func readQuery(dialect Dialect, text string) (statement string, outer []string, err error) {
	tokens, statement, err := words(dialect, text)
	if err != nil {
		return "", nil, err
	}
	if first := slices.IndexFunc(tokens, func(token string) bool { return token != "(" }); first < 0 || tokens[first] != "SELECT" && tokens[first] != "WITH" {
		return "", nil, refuseQuery("must be one SELECT, since a rule only reads; begin it with SELECT or WITH")
	}
	depth := 0
	for i, token := range tokens {
		for _, phrase := range []string{token, strings.Join(tokens[i:min(i+2, len(tokens))], " ")} {
			if why, refused := refusedWords[phrase]; refused {
				return "", nil, refuseQuery("has %s, which %s; a rule is one SELECT that only reads", phrase, why)
			}
		}
		if depth += map[string]int{"(": 1, ")": -1}[token]; depth < 0 {
			break
		} else if depth > model.MaxConditionDepth {
			return "", nil, refuseQuery("has brackets more than %d levels deep, which is the limit; flatten it", model.MaxConditionDepth)
		} else if depth == 0 {
			outer = append(outer, token)
		}
	}
	if depth != 0 {
		return "", nil, refuseQuery("its brackets do not pair up; close each one after it opens")
	}
	return statement, outer, nil
}

// planQuery puts the result of an sql rule's query in the place of the rule's own table.
func (p *planner) planQuery(plan *Plan, rule model.RuleSpec) error {
	var text string
	if json.Unmarshal(rule.RuleCondition, &text) != nil {
		return refuseQuery(`must be one SELECT as text in quotes, like "SELECT user_id FROM user_info"`)
	} else if len(text) > maxQueryBytes {
		return refuseQuery("is over the limit of %d MiB for a query; put long lists in a file, and use fileurl in the preCondition", maxQueryBytes>>20)
	}
	statement, outer, err := readQuery(p.own.Dialect, text)
	if err != nil {
		return err
	}
	query := &Query{Source: p.own, Text: statement, Ordered: slices.Contains(outer, "ORDER") && len(rule.SortFields) == 0}
	// Without a limit, an engine drops the order of a table in brackets.
	if query.Ordered && !slices.Contains(outer, "LIMIT") && !slices.Contains(outer, "FETCH") {
		query.ending = "LIMIT 9223372036854775807"
	}
	if p.own, err = p.Describe(query); err != nil {
		return err
	}
	plan.Where, plan.Words = Const(true), "the rows of "+model.Shorten(model.MaskText(strings.Join(strings.Fields(statement), " ")), 300)
	plan.Steps = []Step{{model.StepElement, "the query", func() Node { return Const(true) }}}
	return nil
}
