package display

import (
	"strings"

	"crowdpick/internal/model"
)

// Recipients lists recipients with their addresses masked.
func Recipients(recipients []model.Recipient) string {
	texts := make([]string, len(recipients))
	for i, recipient := range recipients {
		if !model.IsMasked(recipient.To) {
			recipient = recipient.Masked()
		}
		texts[i] = recipient.String()
	}
	return strings.Join(texts, ", ")
}
