package query

import (
	"regexp"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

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
