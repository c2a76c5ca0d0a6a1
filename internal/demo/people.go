package demo

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

const (
	peopleCount = 30_000
	orderCount  = 40_000
	eventCount  = 12_000
	// One account in so many is on the blacklist, and one person in so many is the carrier's customer.
	blacklistedEvery = 83
	carriedEvery     = 7
	// One person in so many was called at the fair.
	calledEvery = 31
)

var (
	chineseFamilies = []string{"王", "李", "张", "刘", "陈", "杨", "黄", "赵", "周", "吴", "欧阳"}
	chineseGivens   = []string{"伟", "芳", "娜", "敏", "静", "磊", "洋", "子涵", "欣怡", "浩然", "雨桐", "思远"}
	latinGivens     = []string{"Ann", "Björn", "Chloé", "Diego", "Emma", "Farid", "Grace", "Zoë", "Test"}
	latinFamilies   = []string{"Smith", "O'Brien", "Müller", "García", "Nguyen", "Rossi", "Lee, Jr."}
	cities          = []string{"北京", "北京", "上海", "上海", "深圳", "杭州", "成都", "Singapore", "Paris"}
	products        = []string{"green tea", "green tea", "black tea", "oolong tea", "teapot", "teapot", "kettle", "月饼礼盒"}
	interests       = []string{"tea", "pottery", "travel", "cooking", "书法"}
	eventNames      = []string{"open", "open", "search", "view", "view", "add_to_cart", "add_to_cart", "checkout"}
	platforms       = []string{"android", "android", "ios", "小程序"}
	banReasons      = []string{"asked not to be contacted", "complaint", "fraud"}
	callOutcomes    = []string{"interested", "no answer", "call back"}
	orderStatuses   = []string{"paid", "paid", "paid", "shipped", "shipped", "shipped", "refunded", "cancelled"}
)

// row holds one table row as the database driver takes it.
type row []any

// dice makes the same choices on every run.
type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, seed))} }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

func (d dice) oneOf(choices []string) string { return choices[d.IntN(len(choices))] }

func (d dice) orNull(percent int, value any) any {
	if d.chance(percent) {
		return nil
	}
	return value
}

func (d dice) within(days int64, before time.Time) string {
	return before.Add(-time.Duration(d.Int64N(days*24*60*60)) * time.Second).Format(time.DateTime)
}

func (d dice) decimal(below int) string { return fmt.Sprintf("%d.%02d", d.IntN(below), d.IntN(100)) }

func (d dice) name() string {
	if d.chance(80) {
		return d.oneOf(chineseFamilies) + d.oneOf(chineseGivens)
	}
	return d.oneOf(latinGivens) + " " + d.oneOf(latinFamilies)
}

// mobileOf reaches nobody: China gives out no mobile numbers that begin with 100.
func mobileOf(owner int) string { return fmt.Sprintf("100%08d", owner*7919%100_000_000) }

// mobile spells a number in one of the ways that people type them.
func (d dice) mobile(owner int) string {
	digits := mobileOf(owner)
	switch d.IntN(25) {
	case 0:
		return "+86" + digits
	case 1:
		return "+86 " + digits[:3] + " " + digits[3:7] + " " + digits[7:]
	case 2:
		return digits[:3] + "-" + digits[3:7] + "-" + digits[7:]
	}
	return digits
}

func (d dice) email(owner int) string {
	address := fmt.Sprintf("member%d@example.com", owner)
	if d.chance(5) {
		return strings.ToUpper(address)
	}
	return address
}

// interests gives a JSON array.
func (d dice) interests() string {
	var some []string
	for _, interest := range interests {
		if d.chance(30) {
			some = append(some, strconv.Quote(interest))
		}
	}
	return "[" + strings.Join(some, ",") + "]"
}

// encrypter gives what stores a value as a field with aes_mode = "gcm" holds it.
func encrypter(key []byte) (func(string) string, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	return func(text string) string {
		return base64.StdEncoding.EncodeToString(gcm.Seal(nil, nil, []byte(text), nil))
	}, err
}

// people makes up the rows of user_info. Every tenth is the second account of an earlier person.
func people(now time.Time, encrypt func(string) string) []row {
	d := newDice(1)
	rows := make([]row, 0, peopleCount)
	optedOut := make([]int, peopleCount+1)
	for id := 1; id <= peopleCount; id++ {
		owner := id
		if id%10 == 0 {
			owner = id - 1 - d.IntN(9)
		} else if d.chance(4) {
			optedOut[id] = 1
		}
		years := 18 + d.IntN(55)
		var age, born any
		if !d.chance(5) {
			age, born = years, now.AddDate(-years, 0, -d.IntN(365)).Format(time.DateOnly)
		}
		rows = append(rows, row{
			id, d.name(), d.orNull(3, d.mobile(owner)), d.orNull(12, d.email(owner)), d.orNull(2, d.oneOf(cities)),
			age, d.decimal(1000), optedOut[owner], d.orNull(4, d.within(180, now)),
			born, d.orNull(10, d.interests()), d.orNull(60, encrypt(fmt.Sprintf("CARD-%06d", owner))),
		})
	}
	return rows
}

// orders makes up the rows of orders. A few belong to accounts that user_info no longer has.
func orders(now time.Time) []row {
	d := newDice(2)
	rows := make([]row, 0, orderCount)
	for id := 1; id <= orderCount; id++ {
		buyer := 1 + d.IntN(peopleCount+peopleCount/200)
		rows = append(rows, row{id, buyer, d.oneOf(products), d.decimal(500), d.oneOf(orderStatuses), d.orNull(3, d.within(120, now))})
	}
	return rows
}

// appEvents makes up the rows of app_events. One account in ten uses the app.
func appEvents(now time.Time) []row {
	d := newDice(4)
	rows := make([]row, 0, eventCount)
	for id := 1; id <= eventCount; id++ {
		rows = append(rows, row{id, 1 + d.IntN(peopleCount/10), d.oneOf(eventNames), d.oneOf(products), d.oneOf(platforms), d.within(30, now)})
	}
	return rows
}

// blacklist makes up its rows. Some of these people have a second account, which is not on it.
func blacklist() (rows []row) {
	d := newDice(3)
	for id := blacklistedEvery; id <= peopleCount; id += blacklistedEvery {
		rows = append(rows, row{id, d.oneOf(banReasons)})
	}
	return rows
}

// carrierList is a CSV file of the numbers that a carrier knows as its own.
func carrierList() string {
	var list strings.Builder
	list.WriteString("mobile\n")
	for owner := carriedEvery; owner <= peopleCount; owner += carriedEvery {
		list.WriteString(mobileOf(owner) + "\n")
	}
	return list.String()
}

// callList is a file as a spreadsheet saves it: a byte order mark, semicolons, CRLF and phones as they were typed.
func callList() string {
	d := newDice(5)
	var list strings.Builder
	list.WriteString("\ufeffmobile;outcome\r\n")
	for owner := calledEvery; owner <= peopleCount; owner += calledEvery {
		list.WriteString(d.mobile(owner) + ";" + d.oneOf(callOutcomes) + "\r\n")
	}
	return list.String()
}
