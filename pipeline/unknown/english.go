package unknown

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

var englishRules = sync.OnceValue(func() []valueRule {
	const (
		account = `(?i:\b(?:user|account|login|member|customer|nick)(?:[ _]?(?:name|id))?\b|用户名?|[账帐][号户]|昵称|会员|微信号?|QQ号?)`
		name    = `[A-Za-z0-9][\w.-]*\w`
		capital = `\p{Lu}[\p{Latin}'’]*(?:[-/]\p{Latin}+)*`
	)
	return []valueRule{
		{pattern: regexp.MustCompile(`(?:` + account + `|(?i:\b(?:passenger|contact|recipient|(?:first|last|full|real)[ _]?name))|姓名)["']?[ :=：]*["'“「]([^"'”」]{1,64})["'”」]`), only: isQuotedName},
		{pattern: regexp.MustCompile(account + `[ :=：(\[]*(` + name + `)`), only: isUserName},
		{pattern: regexp.MustCompile(`(?i:\b(?:(?:first|last|full|real)[ _]?)?name|passenger|recipient)=(` + name + `)`)},
		// "Surname, Given", and a surname that is known with a given name in lower case.
		{pattern: regexp.MustCompile(`(?i:\b(?:passenger|customer|recipient|name)):? ` + hidden + `, (` + capital + `)`), only: isUncommon},
		{pattern: regexp.MustCompile(`(?i:\b(?:for|by|to|passenger|customer|recipient|name)):? ([a-z]+ [a-z]+)\b`), only: isLowerCaseName},
		{pattern: regexp.MustCompile(`\bfrom (` + capital + `) to (?:` + hidden + `|\p{Lu})`), only: isUncommon},
		{pattern: regexp.MustCompile(`\bfrom ` + hidden + ` to (` + capital + `)`), only: isUncommon},
		{pattern: regexp.MustCompile(`\b(?:Mr|Mrs|Ms|Miss|Dr)\.? ` + capital)},
	}
})

var capitalised = sync.OnceValue(func() *regexp.Regexp {
	const word = `\p{Lu}(?:[\p{Latin}'’]+(?:-\p{Latin}+)*|\.)`
	return regexp.MustCompile(word + `(?:[ /](?:(?:van|von|de|der|da) )*` + word + `)*`)
})

// isQuotedName refuses the gap between two quoted texts of JSON.
func isQuotedName(_, value, _ string) bool { return strings.Trim(value, " :,") != "" }

func isUncommon(_, value, _ string) bool { return !isCommon(value) }

func isLowerCaseName(_, value, _ string) bool {
	first, second, _ := strings.Cut(value, " ")
	return lists()["names"][first] && !isCommon(second)
}

// isUserName tells "user alice not found" from "user quota exceeded".
func isUserName(before, value, after string) bool {
	gap := strings.TrimRight(before, " ")
	last, _ := utf8.DecodeLastRuneInString(gap)
	switch {
	case strings.ToUpper(value) == value && strings.Contains(value, "_") && !strings.ContainsAny(value, digits):
		return false // A constant, such as NOT_FOUND.
	case strings.ContainsAny(value, digits+"_."), last == '=', isKnownName(value):
		return true
	case isCommon(value):
		return false
	case last > unicode.MaxASCII:
		return strings.ToUpper(value) != value
	}
	next, _, _ := strings.Cut(strings.TrimLeft(after, " "), " ")
	lower := strings.ToLower(gap[max(len(gap)-len("unknown user"), 0):])
	return strings.ContainsRune(":([", last) || lists()["verbs"][next] ||
		slices.ContainsFunc([]string{"for user", "by user", "unknown user", "invalid user", "such user"}, func(cue string) bool { return strings.HasSuffix(lower, cue) })
}

// isCommon reports whether a word is one of those that failures are told in.
func isCommon(word string) bool {
	word = strings.ToLower(word)
	common := lists()["common"]
	return common[word] || common[strings.TrimSuffix(word, "s")] || lists()["verbs"][word] || lists()["roles"][word] || len(word) > 5 &&
		slices.ContainsFunc([]string{"ed", "ing", "ion", "ment", "ble", "ity", "ive", "ure", "ness", "error"}, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

func isKnownName(word string) bool {
	word = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(word), "'s"), "’s")
	return lists()["names"][word] || lists()["places"][word]
}

// maskEnglish masks user names, and the names of people and places in Latin letters.
func maskEnglish(text string) string {
	text = maskProperNames(text)
	for _, rule := range englishRules() {
		text = rule.apply(text)
	}
	return text
}

// maskProperNames looks at each run of capitalised words, which words of failures divide into candidates.
func maskProperNames(text string) string {
	var masked strings.Builder
	done := 0
	for _, run := range capitalised().FindAllStringIndex(text, -1) {
		if isJoined(text[:run[0]], text[run[1]:]) {
			continue
		}
		if lists()["places"][strings.ToLower(strings.ReplaceAll(text[run[0]:run[1]], " ", "-"))] {
			masked.WriteString(text[done:run[0]] + hidden)
			done = run[1]
			continue
		}
		for from, to := range candidates(text, run[0], run[1]) {
			if isProperName(text[:from], text[from:to]) {
				masked.WriteString(text[done:from] + hidden)
				done = to
			}
		}
	}
	return masked.String() + text[done:]
}

// isJoined reports whether the words between two texts are part of an identifier.
func isJoined(before, after string) bool {
	return strings.TrimRightFunc(before[max(len(before)-1, 0):], isWordLetter) != before[max(len(before)-1, 0):] ||
		strings.HasSuffix(before, "_") || strings.IndexAny(after[:min(len(after), 1)], digits+"_") == 0
}

func isNameGap(letter rune) bool { return letter == ' ' || letter == '/' }

func candidates(text string, from, to int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		start, end, at := -1, from, from
		for word := range strings.FieldsFuncSeq(text[from:to], isNameGap) {
			if isKnownName(word) || !isCommon(word) {
				if end = at + len(word); start < 0 {
					start = at
				}
			} else if start >= 0 {
				if !yield(start, end) {
					return
				}
				start = -1
			}
			at += len(word) + 1
		}
		if start >= 0 {
			yield(start, end)
		}
	}
}

// isProperName judges capitalised words by the lists, and by the word before them.
func isProperName(before, candidate string) bool {
	const reach = 24
	words := strings.FieldsFunc(candidate, isNameGap)
	if slices.ContainsFunc(words, isKnownName) {
		return true
	}
	cue := strings.ToLower(strings.TrimRight(before[max(len(before)-reach, 0):], ` :="'(`))
	cue = cue[strings.LastIndexAny(cue, ` "'(,;`)+1:]
	shouts := strings.ToUpper(candidate) == candidate
	if lists()["roles"][cue] || followsRole(strings.ToValidUTF8(before[max(len(before)-reach, 0):], "")) {
		return len(words) > 1 || !shouts
	}
	return len(words) > 1 && !shouts && slices.Contains([]string{"for", "by", "to"}, cue)
}
