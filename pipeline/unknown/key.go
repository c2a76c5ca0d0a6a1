package unknown

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"crowdpick/internal/model"
)

// hidden stands for what is masked until the key is written. It is neither a letter nor a digit.
const (
	hiddenRune = '\uE000'
	hidden     = string(hiddenRune)
)

// maxPatternBytes keeps a draft's pattern within what a strategy may have.
const maxPatternBytes = 1000

// neighbours are masked values with nothing of meaning between them, such as a date and a time, or a list.
var neighbours = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(hidden + `(?:[ ,，、/·-]*` + hidden + `)*`) })

// Key masks what varies or is personal in a reason. All else stays as it is written, so that Pattern can match it.
// Every value gets the same mark, since an order number may look like a phone and a name like a place.
func Key(reason string) string {
	text := maskChinese(maskEnglish(maskValues(model.CutReason(reason))))
	return neighbours().ReplaceAllLiteralString(text, model.Varying)
}

// Pattern gives a LIKE pattern that matches every reason with this key.
func Pattern(key string) string {
	var pattern strings.Builder
	for rest := key; rest != ""; {
		_, size := utf8.DecodeRuneInString(rest)
		next := model.LikeLiteral(rest[:size])
		if strings.HasPrefix(rest, model.Varying) {
			size, next = len(model.Varying), "%"
		}
		if pattern.Len()+len(next) >= maxPatternBytes {
			return pattern.String() + "%"
		}
		pattern.WriteString(next)
		rest = rest[size:]
	}
	if pattern.Len() == 0 {
		return "%"
	}
	return pattern.String()
}
