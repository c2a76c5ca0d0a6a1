package builder

import (
	"strconv"
	"strings"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
)

// Join writes a list as forms take it.
func Join(items []string) string { return strings.Join(items, ", ") }

// Split reads a list that is typed with commas, also those of a Chinese keyboard.
func Split(text string) (items []string) {
	for item := range strings.SplitSeq(strings.ReplaceAll(text, "，", ","), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Resplit is Split for a list that was proposed. Left as it was, it keeps any item with a comma whole.
func Resplit(text string, proposed []string) []string {
	if text == Join(proposed) {
		return proposed
	}
	return Split(text)
}

func countText(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func readCount(values map[string]string, name string) (int, error) {
	n, err := strconv.Atoi(strings.ReplaceAll(values[name], ",", ""))
	if err != nil || n < 1 {
		return 0, model.Invalid(name, lang.T("%s is not a whole number from 1; type one"), model.Quote(values[name]))
	}
	return n, nil
}
