package unknown

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

const (
	// window is how many letters are segmented to judge the word that they begin with.
	window = 10
	// These are in bits, as the cost of a word is: a usual letter of a given name is about as likely as a common word.
	usualLetterCost = 8
	rareLetterCost  = 17
)

func isHan(letter rune) bool { return unicode.Is(unicode.Han, letter) }

func isNameLetter(letter rune) bool { return isHan(letter) || strings.ContainsRune("*＊·", letter) }

// maskChinese masks the names of people and places. Text without Chinese never loads the dictionary.
func maskChinese(text string) string {
	if !strings.ContainsFunc(text, isHan) {
		return text
	}
	letters := []rune(text)
	var masked strings.Builder
	for at := 0; at < len(letters); {
		length, personal := 1, false
		if isHan(letters[at]) {
			ahead := letters[at:min(at+window, len(letters))]
			if end := slices.IndexFunc(ahead, func(letter rune) bool { return !isNameLetter(letter) }); end >= 0 {
				ahead = ahead[:end]
			}
			length, personal = nextWord(string(letters[max(at-window, 0):at]), ahead)
		}
		if personal {
			masked.WriteString(hidden)
		} else {
			masked.WriteString(string(letters[at : at+length]))
		}
		at += length
	}
	return masked.String()
}

// nextWord gives the length of the word that ahead begins with, and whether that names a person or a place.
func nextWord(before string, ahead []rune) (length int, personal bool) {
	first := segment(ahead)[0]
	if lists()["plain"][string(ahead[:first.length])] {
		return first.length, false
	}
	afterRole := followsRole(before)
	length = personLength(afterRole, ahead, first)
	if dot := slices.Index(ahead, '·'); afterRole && dot > 0 && dot+1 < len(ahead) {
		length = max(length, dottedLength(ahead, dot))
	}
	if first.tag == "ns" && first.length > max(length-1, 1) || lists()["places"][string(ahead[:first.length])] {
		length = max(length, placeLength(ahead, first.length))
	}
	if length = max(length, foreignLength(ahead, first)); length > 0 {
		return length, true
	}
	return first.length, false
}

func followsRole(before string) bool {
	letters := []rune(strings.TrimRight(before, " :：=[(（【“\"'为是"))
	for length := 2; length <= min(3, len(letters)); length++ {
		if lists()["roles"][string(letters[len(letters)-length:])] {
			return true
		}
	}
	return strings.HasSuffix(before, hidden+"、")
}

func in(list string, letters ...rune) bool { return lists()[list][string(letters)] }

// personLength finds a surname with a given name. The dictionary knows only famous people, and takes 余额 and 周期 for words.
func personLength(afterRole bool, ahead []rune, first word) int {
	surname := 1
	if len(ahead) > 2 && in("surnames", ahead[:2]...) {
		surname = 2
	}
	sure, given := in("surnames", ahead[:surname]...), ahead[surname:]
	if len(given) == 0 || !sure && !in("ambiguous", ahead[0]) {
		return 0
	}
	if stars := len(given) - len([]rune(strings.TrimLeft(string(given), "*＊某"))); stars > 1 {
		return surname + stars
	} else if len(given) > 1 && in("titles", given[:2]...) {
		return surname + 2
	}
	usual := in("given", given[0]) || strings.ContainsRune("*＊某", given[0])
	twoUsual := usual && len(given) > 1 && in("given", given[1]) && takesSecond(given[1:])
	switch tagged := strings.HasPrefix(first.tag, "nr") && first.length > 1; {
	case tagged && first.length == surname+2:
		return first.length
	case twoUsual:
		return surname + 2
	case tagged && first.length <= surname+1, usual && (sure || afterRole || first.length == 1 && len(given) == 1):
	case usual && first.length == 1 && segment(given)[0].length == 1:
	case sure && afterRole && !in("particles", given[0]):
	default:
		return 0
	}
	if len(given) > 1 && takesSecond(given[1:]) {
		return surname + 2
	}
	return surname + 1
}

// takesSecond reports whether the first letter of rest more likely ends a given name than begins what follows it.
func takesSecond(rest []rune) bool {
	if in("particles", rest[0]) {
		return false
	} else if in("given", rest[0]) {
		return usualLetterCost+cost(rest[1:]) < cost(rest) || segment(rest)[0].length == 1
	}
	return rareLetterCost+cost(rest[1:]) < cost(rest) || len(rest) == 1
}

func cost(letters []rune) (bits float64) {
	for _, word := range segment(letters) {
		bits += math.Log2(1 / word.share)
	}
	return bits
}

// placeLength takes in what follows a place's name, as in 北京南站.
func placeLength(ahead []rune, length int) int {
	for length < len(ahead) {
		rest := ahead[length:]
		next := segment(rest)[0].length
		if !in("suffixes", rest[:next]...) {
			// A direction binds to the station, and not to a 至 or 到 behind it.
			if next = 1; !strings.ContainsRune("东南西北", rest[0]) || len(rest) > 1 && !in("particles", rest[1]) {
				break
			}
		}
		length += next
	}
	return length
}

// foreignLength finds a name that is spelt by sound, as 约翰·史密斯 is.
func foreignLength(ahead []rune, first word) int {
	length := 0
	for length < len(ahead) && (in("sounds", ahead[length]) || length > 0 && ahead[length] == '·') {
		length++
	}
	if length >= first.length && first.length > 1 && strings.HasPrefix(first.tag, "nr") {
		return length
	}
	return 0
}

// dottedLength takes a name in two parts, as 买买提·艾力 is, up to the word that follows it.
func dottedLength(ahead []rune, dot int) int {
	length := dot + 2
	for length < len(ahead) && !in("particles", ahead[length]) && (in("sounds", ahead[length]) || segment(ahead[length:])[0].length == 1) {
		length++
	}
	return length
}
