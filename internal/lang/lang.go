// Package lang translates the console's texts. The English text is the key, and zh/ holds the Chinese, one file an area.
//
// A process has one terminal, so it has one language. Only the console sets it, and so commands print English.
package lang

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pelletier/go-toml/v2"

	"crowdpick/internal/model"
)

//go:embed zh/*.toml
var files embed.FS

var inChinese atomic.Bool

var chinese = sync.OnceValue(func() map[string]string {
	// The files are read as one document, so that a text which two of them translate is an error.
	var all []byte
	names, _ := fs.Glob(files, "zh/*.toml")
	for _, name := range names {
		text, _ := files.ReadFile(name)
		all = append(append(all, text...), '\n')
	}
	var catalogue map[string]string
	if err := toml.Unmarshal(all, &catalogue); err != nil {
		panic(fmt.Errorf("the Chinese catalogue: %w", err))
	}
	return catalogue
})

// Use sets the language. Screens keep some of their texts, so it is called before any is made.
func Use(language model.Language) { inChinese.Store(language == model.Chinese) }

// Current gives the language in use.
func Current() model.Language {
	if inChinese.Load() {
		return model.Chinese
	}
	return model.English
}

// T translates one of the console's own texts. Users' data must never be passed to it.
func T(text string) string {
	if inChinese.Load() {
		if translated, known := chinese()[text]; known {
			return translated
		}
	}
	return text
}

// F translates a format and fills it in. The arguments are not translated.
func F(format string, args ...any) string { return fmt.Sprintf(T(format), args...) }

// Originals gives the English texts that T turns into this one.
func Originals(translated string) (texts []string) {
	if !inChinese.Load() {
		return nil
	}
	for text, translation := range chinese() {
		if translation == translated {
			texts = append(texts, text)
		}
	}
	slices.Sort(texts)
	return texts
}
