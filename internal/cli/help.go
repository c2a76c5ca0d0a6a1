package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// placeholders says what the arguments of many commands stand for.
var placeholders = map[string]string{
	"RULE":     "a rule's id, else its code, else its exact name if no other has that",
	"PACKAGE":  "a package's code, else its exact name",
	"SCHEDULE": "a schedule's id, else the exact name of a rule that has one schedule",
	"PUSH":     "a push's id or, if no number, the code or exact name of a package that has one push",
	"STRATEGY": "a strategy's id",
	"SCOPE":    "LINE/BIZTYPE/CHANNEL, such as crowdpick/push/sms; parts at the end may be left out, and * is any",
	"ROUTE":    "a route's name",
	"LETTER":   "a dead letter's id",
}

// describe makes each command's help of its Short, its Long and its arguments, so that none repeats another.
func describe(cmd *cobra.Command) {
	text := strings.TrimSpace(cmd.Short+".\n\n"+cmd.Long) + "\n"
	for _, word := range strings.FieldsFunc(cmd.Use, func(letter rune) bool { return strings.ContainsRune(" []|.", letter) }) {
		if meaning, known := placeholders[word]; known && !strings.Contains(text, meaning) {
			text += fmt.Sprintf("\n%s is %s.", word, meaning)
		}
	}
	cmd.Long = text
	for _, verb := range cmd.Commands() {
		describe(verb)
	}
}
