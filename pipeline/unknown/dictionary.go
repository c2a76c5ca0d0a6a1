package unknown

import (
	_ "embed"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
	_ "unsafe" // For go:linkname.

	"github.com/go-ego/gse"
)

//go:embed words.txt
var wordsFile string

// lists holds the sections of words.txt.
var lists = sync.OnceValue(func() map[string]map[string]bool {
	sections := map[string]map[string]bool{}
	for _, section := range strings.Split("\n"+wordsFile, "\n# ")[1:] {
		heading, words, _ := strings.Cut(section, "\n")
		name, _, _ := strings.Cut(heading, ":")
		sections[name] = map[string]bool{}
		for word := range strings.FieldsSeq(words) {
			sections[name][word] = true
		}
	}
	return sections
})

// simplified is gse's dictionary of simplified Chinese, one "WORD COUNT TAG" a line. Its own loader would
// link in 27 MB of other dictionaries, and load every rare word of this one.
//
//go:linkname simplified github.com/go-ego/gse.zhS
var simplified string

const (
	// Words that are rarer than leastCount, or longer than longestWord, are loaded only if they name places.
	leastCount  = 30
	longestWord = 3
	// customCount makes a word of words.txt win over others that overlap it.
	customCount = "20000"
)

// segmenter is loaded on first use. It may then be used by many at once.
var segmenter = sync.OnceValue(func() *gse.Segmenter {
	var entries strings.Builder
	// Of two entries for a word, gse keeps the first.
	for _, custom := range [][2]string{{"plain", "n"}, {"roles", "n"}, {"places", "ns"}} {
		for _, word := range slices.Sorted(maps.Keys(lists()[custom[0]])) {
			if strings.ContainsFunc(word, isHan) {
				entries.WriteString(word + " " + customCount + " " + custom[1] + "\n")
			}
		}
	}
	for line := range strings.Lines(simplified) {
		word, rest, _ := strings.Cut(line, " ")
		written, tag, _ := strings.Cut(strings.TrimSpace(rest), " ")
		count, _ := strconv.Atoi(written)
		if length := utf8.RuneCountInString(word); count >= leastCount && length <= longestWord || tag == "ns" && (count >= leastCount || length > 1 && strings.ContainsAny(word, "市县区省州")) {
			entries.WriteString(line)
		}
	}
	loaded := &gse.Segmenter{NotLoadHMM: true, SkipLog: true}
	_ = loaded.LoadDictStr(entries.String()) // It skips what it cannot read, and never fails.
	return loaded
})

// word is a piece of segmented text.
type word struct {
	length int
	// tag is its part of speech: ns for a place, and nr, nrt or nrfg for a person.
	tag string
	// share is its part of all words in use.
	share float64
}

func segment(letters []rune) (words []word) {
	loaded := segmenter()
	text := []byte(string(letters))
	for _, piece := range loaded.Segment(text) {
		token := piece.Token()
		words = append(words, word{utf8.RuneCount(text[piece.Start():piece.End()]), token.Pos(), token.Freq() / loaded.Dict.TotalFreq()})
	}
	return words
}
