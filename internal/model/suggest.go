package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	maxQuotedLetters = 80
	maxListedChoices = 32
)

// Quote shows a user's text in a message: quoted, escaped and cut short.
func Quote[S ~string](text S) string {
	return fmt.Sprintf("%q", Shorten(string(text), maxQuotedLetters))
}

// Shorten cuts text to at most limit letters, and marks the cut.
func Shorten(text string, limit int) string {
	letters := 0
	for at := range text {
		if letters == limit {
			return text[:at] + "…"
		}
		letters++
	}
	return text
}

// Unknown words the refusal of a name: `unknown column "citty"; did you mean "city"?`.
// If no known name is close, it lists the nearest ones.
func Unknown[S ~string](what string, name S, known []S) string {
	message := fmt.Sprintf("unknown %s %s", what, Quote(name))
	if len(known) == 0 {
		return message + "; there is none to choose from"
	}
	typed := strings.ToLower(Shorten(string(name), maxQuotedLetters))
	distances := make(map[S]int, len(known))
	for _, candidate := range known {
		distances[candidate] = levenshtein.ComputeDistance(typed, strings.ToLower(string(candidate)))
	}
	nearest := slices.SortedStableFunc(slices.Values(known), func(a, b S) int { return distances[a] - distances[b] })
	best, letters := distances[nearest[0]], len([]rune(typed))
	if len(nearest) > 1 && distances[nearest[1]] == best && best == 1 && letters > 1 {
		return fmt.Sprintf("%s; did you mean %s or %s?", message, Quote(nearest[0]), Quote(nearest[1]))
	} else if best <= max(2, letters/2) && best < letters {
		return fmt.Sprintf("%s; did you mean %s?", message, Quote(nearest[0]))
	}
	choices := make([]string, min(len(nearest), maxListedChoices))
	for i := range choices {
		choices[i] = Quote(nearest[i])
	}
	if len(nearest) > len(choices) {
		choices = append(choices, "…")
	}
	return message + "; choose from " + strings.Join(choices, ", ")
}

// OneOf refuses a field's value unless it is among the known ones.
func OneOf[S ~string](field, what string, value S, known []S) error {
	if slices.Contains(known, value) {
		return nil
	}
	return Invalid(field, "%s", Unknown(what, value, known))
}
