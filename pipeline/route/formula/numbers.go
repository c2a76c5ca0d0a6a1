package formula

import (
	"cmp"
	"encoding/json"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// maxDigits bounds the integers that are computed with. Longer ones can still be compared and passed on.
const maxDigits = 200

func number(text string) any {
	if !strings.ContainsAny(text, ".eE") {
		if small, err := strconv.Atoi(text); err == nil {
			return small
		}
	}
	return json.Number(strings.Clone(text))
}

// digitsOf writes an integer of any size.
func digitsOf(value any) (digits string, whole bool) {
	switch value := value.(type) {
	case int:
		return strconv.Itoa(value), true
	case json.Number:
		return string(value), !strings.ContainsAny(string(value), ".eE")
	}
	return "", false
}

func floatOf(value any) (_ float64, isNumber bool) {
	switch value := value.(type) {
	case int:
		return float64(value), true
	case float64:
		return value, true
	case json.Number:
		near, _ := value.Float64() // Out of range, it is an infinity.
		return near, true
	}
	return 0, false
}

// compareNumbers is exact between integers.
func (r *run) compareNumbers(a, b any) (order int, areNumbers bool) {
	if x, small := a.(int); small {
		if y, small := b.(int); small {
			return cmp.Compare(x, y), true
		}
	}
	r.spend(size(a) + size(b))
	x, first := floatOf(a)
	y, second := floatOf(b)
	if !first || !second || x != y {
		return cmp.Compare(x, y), first && second
	}
	p, first := digitsOf(a)
	q, second := digitsOf(b)
	if !first || !second {
		return 0, true
	}
	if order = cmp.Or(cmp.Compare(len(p), len(q)), cmp.Compare(p, q)); x < 0 {
		order = -order
	}
	return order, true
}

var exactly = map[string]func(z, x, y *big.Int) *big.Int{"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "%": (*big.Int).Rem}

// compute does arithmetic, in which integers never overflow. It gives nil unless both are numbers.
func (r *run) compute(operator string, a, b any) any {
	r.spend(callCost + size(a) + size(b))
	x, first := floatOf(a)
	y, second := floatOf(b)
	if !first || !second {
		return nil
	} else if y == 0 && (operator == "/" || operator == "%") {
		fail("divides by zero")
	}
	p, first := digitsOf(a)
	q, second := digitsOf(b)
	if exact := exactly[operator]; exact != nil && first && second {
		if len(p)+len(q) > maxDigits {
			fail("computes with over %d digits", maxDigits)
		}
		m, _ := new(big.Int).SetString(p, 10)
		n, _ := new(big.Int).SetString(q, 10)
		return number(exact(m, m, n).String())
	}
	switch operator {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "%":
		return math.Mod(x, y)
	}
	return math.Pow(x, y)
}
