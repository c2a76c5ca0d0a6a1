package azsim

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

var (
	reference  = regexp.MustCompile(`\$\{([\w.]+)\}`)
	expression = regexp.MustCompile(`\$\([^)]*\)?`)
)

// resolve expands ${name} in every property, and then evaluates $(…). Neither has an escape.
// Of Azkaban's expression language the simulator knows only whole numbers; anything else fails the job.
func resolve(raw map[string]string) (map[string]string, error) {
	resolved := map[string]string{}
	for key := range raw {
		value, err := expand(raw, key, nil)
		resolved[key] = expression.ReplaceAllStringFunc(value, func(match string) string {
			n, failed := strconv.Atoi(strings.Trim(match, "$() "))
			if failed != nil || !strings.HasSuffix(match, ")") {
				err = cmp.Or(err, fmt.Errorf("the expression %s in %s cannot be evaluated", match, key))
			}
			return strconv.Itoa(n)
		})
		if err != nil {
			return nil, err
		}
	}
	return resolved, nil
}

func expand(raw map[string]string, key string, within []string) (value string, err error) {
	value, ok := raw[key]
	if !ok {
		return "", fmt.Errorf("no variable substitution for %s, in %v", key, within)
	}
	if slices.Contains(within, key) {
		return "", fmt.Errorf("circular variable substitution in %v", within)
	}
	value = reference.ReplaceAllStringFunc(value, func(match string) string {
		inner, failed := expand(raw, match[2:len(match)-1], append(within, key))
		err = cmp.Or(err, failed)
		return inner
	})
	return value, err
}

// split parts a command at spaces. Quotes group words and are dropped, a backslash is ordinary, and empty arguments vanish.
func split(command string) (args []string) {
	var word strings.Builder
	var quote rune
	flush := func() {
		if word.Len() > 0 {
			args = append(args, word.String())
		}
		word.Reset()
	}
	for _, letter := range command {
		switch {
		case quote == 0 && letter == ' ':
			flush()
		case quote == 0 && (letter == '"' || letter == '\''):
			quote = letter
		case quote != 0 && letter == quote:
			quote = 0
		default:
			word.WriteRune(letter)
		}
	}
	flush()
	return args
}

// javaProperties writes what java.util.Properties.store would.
func javaProperties(properties map[string]string) []byte {
	out := bytes.NewBufferString("#Azkaban (simulated)\n")
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		escapeJava(out, key, true)
		out.WriteByte('=')
		escapeJava(out, properties[key], false)
		out.WriteByte('\n')
	}
	return out.Bytes()
}

func escapeJava(out *bytes.Buffer, text string, isKey bool) {
	for i, unit := range utf16.Encode([]rune(text)) {
		switch control := strings.IndexRune("\t\n\r\f", rune(unit)); {
		case control >= 0:
			out.Write([]byte{'\\', "tnrf"[control]})
		case unit < ' ' || unit > '~':
			fmt.Fprintf(out, `\u%04X`, unit)
		case strings.ContainsRune(`\=:#!`, rune(unit)), unit == ' ' && (isKey || i == 0):
			out.Write([]byte{'\\', byte(unit)})
		default:
			out.WriteByte(byte(unit))
		}
	}
}
