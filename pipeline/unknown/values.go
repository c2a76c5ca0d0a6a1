package unknown

import (
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	// A token with idDigits or more is an id, a phone, an id card or a passport, unless it is called a code.
	idDigits = 7
	// maxCodeDigits is one less than a mobile number has.
	maxCodeDigits = 10

	month    = `(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?`
	zone     = `(?:Z\b| ?[+-]\d\d:?\d\d\b)?(?: (?:UTC|GMT|[A-Z]{1,2}[SD]?T)\b)?`
	clock    = `\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?(?i:[ap]m)\b)?` + zone
	port     = `(?::\d{1,5})?`
	labelGap = `(?:[ _-]?(?:no|number|num|id|code|sn)\b\.?)?["']?[ :=#：＝]*["'(\[（【“]?`
	token    = `[A-Za-z0-9][\w-]*`
)

// valueRule masks what its pattern matches or, if that has a group, only the group.
type valueRule struct {
	// needs holds letters of which a match has at least one, to spare most rules most reasons.
	needs   string
	pattern *regexp.Regexp
	// only, if set, must agree. It gets the text before the value, too.
	only func(before, value, after string) bool
}

const digits = "0123456789"

// valueRules run in order, each on what those before it have left.
var valueRules = sync.OnceValue(func() []valueRule {
	rule := func(needs, pattern string, only func(before, value, after string) bool) valueRule {
		return valueRule{needs, regexp.MustCompile(pattern), only}
	}
	return []valueRule{
		// The login and host of a URL, and its query.
		rule("/", `://([^\s/"'<>\p{Han}，。；,;)]+)`, nil),
		rule("?", `\?(\w+=[^\s"'<>，。；]*)`, nil),
		rule("@", `[\w.%+*\p{Latin}-]+@[\w-]+(?:\.[\w-]+)*`, nil),
		rule("%", `[\w.+-]+%40[\w-]+(?:\.[\w-]+)+`, nil),
		rule("@", `'[^']*'@'[^']*'`, nil),
		rule("@", `\p{Han}{1,4}@[\w-]+(?:\.[\w-]+)+`, nil),
		rule("-", `\b[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\b`, nil),
		// What somebody has half masked already.
		rule("*＊", `\+?\w*[*＊]{2,}[\w*＊]*|\b\d{3}[ -][*＊]{4}[ -]\d{4}\b`, func(_, value, _ string) bool { return strings.Trim(value, "*＊") != "" }),
		rule("xX×", `\b\d{3}[ -]?[xX×]{4}[ -]?\d{4}\b`, nil),
		rule("０１２３４５６７８９", `[０-９][０-９－　]{5,}[０-９Ｘ]`, isNoCode),
		// Postal addresses.
		rule("址", `[地住]址[ :：=为是]+([\p{Han}\w-]*[路街道巷弄村号栋室楼][\p{Han}\w-]*?\d+(?:号|栋|幢|单元|室|楼|层)(?:\d+(?:号|栋|幢|单元|室|楼|层)?)*)`, nil),
		rule(digits, `\p{Han}{1,3}(?:路|街|大道|巷|弄)\d+号(?:\d+(?:号楼|栋|幢|单元|室|楼|层))*`, nil),
		rule(digits, `\b\d+[A-Z]? (?:\p{Lu}\p{Latin}+ ){1,3}(?:Street|Road|Avenue|Lane|Boulevard|St|Rd|Ave)\b|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b`, nil),
		// Hosts.
		rule(".", `\b\d{1,3}(?:\.\d{1,3}){3}\b`+port, nil),
		rule(":", `\[[[:xdigit:]:.]+(?:%\w+)?\]`+port+`|[[:xdigit:]]*(?::[[:xdigit:]]*){2,7}`, isIPv6),
		// Dates and times.
		rule(digits, `(?:\b(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?(?:T`+clock+`)?|\b\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d\b|\b\d\d?/\d\d?/\d\d\b|\b`+clock+`)`, nil),
		rule(digits, `\b(?:(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?,? )?(?:`+month+` +\d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th)?[ -]`+month+`)(?:(?: `+hidden+`)?,?[ -](?:19|20)\d\d)?\b`, nil),
		rule("年月日点时", `(?:\d{2,4}年)?\d\d?月(?:\d\d?[日号])?|(?:[上下中]午|晚上|凌晨)?\d\d?[点时](?:半|\d\d?分(?:\d\d?秒)?)?`, nil),
		rule(".:", `(?i)\b(?:[a-z0-9-]+\.)+(?:com|cn|net|org|io|local|internal|lan|corp|svc|example|test|cloud)\b`+port+`|\b[a-z][\w.-]*:\d{2,5}\b|\blocalhost\b`, isHost),
		rule("", `(?i)\b(?:host(?:name)?|lookup|node)[ :=]+([a-z][\w-]*[\d.-][\w.-]*\w|[a-z]+\d)\b`, nil),
		// Phones that are written in groups.
		rule(digits, `\+\d{1,3}(?:[ -]?\(?\d{1,4}\)?){2,5}\d|\(\d{2,4}\) ?\d{3,4}[ -]?\d{4}\b|\b\d{3}[ .-]\d{3,4}[ .-]\d{4}\b|\b0\d{2,3}[ -]\d{7,8}\b|\b\d{4}(?: \d{4}){3}\b`, nil),
		// Whatever is called an order, a train, a passport and the like, however short.
		rule(digits, `(?i)(?:\b(?:order|trade|ticket|booking|invoice|passport|train|flight|seat|phone|mobile|tel|card|request|trace|session|job|task|execution|exec|push|batch|package|row|line|attempt|port|amount|balance|uid|id)|`+
			`订单|单号|流水|车次|列车|航班|护照|证件|身份证|手机|电话|座位|尾号|金额|余额)(?:编?号码?)?[为是]?`+labelGap+`(`+token+`(?:\.\d+)?)`, hasDigit),
		rule(digits, `(`+token+`)(?:次|号?车厢|号座)`, hasDigit),
		// Amounts, sizes and lengths of time.
		rule(digits, `\b(?:\d+h)?(?:\d+m)?\d+(?:\.\d+)?(?:ns|µs|ms|s|m|h)\b|[¥￥$]\d[\d,]*(?:\.\d+)?|\b\d[\d,]* of \d[\d,]*\b`, nil),
		rule(digits, `\b(\d[\d,]*(?:\.\d+)?) ?(?:(?:ms|(?:milli)?seconds?|minutes?|hours?|days?|bytes|[KMG]i?B|rows|people|times|yuan)\b|%|毫?秒|分钟|小时|[天元张条个人行位笔])`, isNoCode),
		rule(digits, `\w+(?:-\w*\d\w*)*`, isID),
	}
})

func maskValues(text string) string {
	for _, rule := range valueRules() {
		if rule.needs == "" || strings.ContainsAny(text, rule.needs) {
			text = rule.apply(text)
		}
	}
	return text
}

func (r valueRule) apply(text string) string {
	var masked strings.Builder
	done := 0
	for _, found := range r.pattern.FindAllStringSubmatchIndex(text, -1) {
		from, to := found[len(found)-2], found[len(found)-1]
		if r.only == nil || r.only(text[:from], text[from:to], text[to:]) {
			masked.WriteString(text[done:from] + hidden)
			done = to
		}
	}
	if done == 0 {
		return text
	}
	return masked.String() + text[done:]
}

func hasDigit(_, value, _ string) bool { return strings.ContainsAny(value, digits) }

func isIPv6(before, value, _ string) bool {
	if address, err := netip.ParseAddrPort(value); err == nil {
		return address.Addr().Is6()
	}
	_, err := netip.ParseAddr(strings.Trim(value, "[]"))
	// "std::bad" is a name in a program.
	return err == nil && strings.ContainsAny(value, digits) && strings.TrimRightFunc(before, isWordLetter) == before
}

func isWordLetter(letter rune) bool { return letter < unicode.MaxASCII && unicode.IsLetter(letter) }

// isHost tells a host from a class such as java.net.SocketException, a line of source code and "code:404".
func isHost(_, value, after string) bool {
	name, _, hasPort := strings.Cut(value, ":")
	if !hasPort {
		return len(after) < 2 || after[0] != '.' || !isWordLetter(rune(after[1]))
	}
	switch path.Ext(name) {
	case ".java", ".scala", ".go", ".py", ".js":
		return false
	}
	return !calledCode(name) && (strings.ContainsAny(name, digits+".-") || name == "localhost")
}

var codeLabels = []string{"code", "error", "err", "errno", "status", "state", "http", "ret", "hresult", "错误码", "代码", "状态码", "返回码", "响应码", "异常码", "错误"}

// calledCode reports whether a text ends by announcing a code.
func calledCode(before string) bool {
	const reach = 32
	label := strings.ToLower(strings.TrimRight(before[max(len(before)-reach, 0):], ` :=#"'([-：＝（【为是`))
	return slices.ContainsFunc(codeLabels, func(ending string) bool { return strings.HasSuffix(label, ending) }) &&
		!slices.ContainsFunc([]string{"verification code", "zip code", "secret"}, func(ending string) bool { return strings.HasSuffix(label, ending) })
}

func isNoCode(before, _, _ string) bool { return !calledCode(before) }

// isID tells an id or a train's number from a word or an error code.
func isID(before, value, after string) bool {
	count := 0
	for _, letter := range value {
		if unicode.IsDigit(letter) {
			count++
		}
	}
	const hashLetters = 16
	prefix, _, _ := strings.Cut(strings.ReplaceAll(value, "_", "-"), "-")
	switch {
	case count == 0:
		return false
	case count <= maxCodeDigits && len(value) < hashLetters && (calledCode(before) || calledCode(prefix) || strings.HasPrefix(value, "0x")):
		return false
	case count >= idDigits, len(value) >= hashLetters && count > 2 && strings.ToUpper(value) != value && !strings.Contains(value, "_"):
		return true
	}
	opens := strings.Trim(before, "[(") == "" && strings.IndexAny(after, ":：])") == 0
	return !opens && count == len(value)-1 && count <= 4 && strings.ContainsAny(value[:1], "GDCZTK")
}
