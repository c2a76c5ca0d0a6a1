package profile

import (
	"bytes"
	"slices"
	"strconv"

	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
)

func numberOf(column *query.Column, value query.Value) number {
	if column.Type.HasDayAndTime() {
		return number{bits: value.Instant.UnixMicro()}
	}
	read, _ := readNumber([]byte(value.Text)) // It is a number, and one beyond 64 bits still compares.
	return read
}

// compared is text as conditions see it: an email in lower case.
func compared(column *query.Column, text []byte) []byte {
	if column.Kind == model.KindEmail && bytes.ContainsFunc(text, func(letter rune) bool { return letter > 'z' || 'A' <= letter && letter <= 'Z' }) {
		return bytes.ToLower(text)
	}
	return text
}

func (v *View) in(node query.In) test {
	if node.Column.Type == model.TypeText {
		wanted, normalizer := map[string]bool{}, v.options.Normalizer
		for _, value := range node.Values {
			wanted[value.Text] = true
		}
		return v.leaf(node.Column, func(value datum) bool {
			if node.Normal {
				var room [64]byte
				return wanted[string(normalizer.Append(room[:0], node.Column.Kind, value.text))]
			}
			return wanted[string(compared(node.Column, value.text))]
		})
	}
	var wanted []number
	for _, value := range node.Values {
		wanted = append(wanted, numberOf(node.Column, value))
	}
	slices.SortFunc(wanted, number.compare)
	made := v.leaf(node.Column, func(value datum) bool {
		_, found := slices.BinarySearchFunc(wanted, value.number, number.compare)
		return found
	})
	made.spans = func(least, most number) reach {
		switch at, found := slices.BinarySearchFunc(wanted, least, number.compare); {
		case found && least == most:
			return reachesAll
		case at < len(wanted) && wanted[at].compare(most) <= 0:
			return reachesSome
		}
		return reachesNone
	}
	return made
}

// orders says which of less, equal and greater each relation takes.
var orders = map[query.Relation][3]bool{
	query.Below: {true, false, false}, query.AtMost: {true, true, false},
	query.Above: {false, false, true}, query.AtLeast: {false, true, true},
}

func (v *View) compare(node query.Compare) test {
	takes := orders[node.Relation]
	if node.Column.Type == model.TypeText {
		bound := []byte(node.Value.Text)
		return v.leaf(node.Column, func(value datum) bool { return takes[1+bytes.Compare(compared(node.Column, value.text), bound)] })
	}
	bound := numberOf(node.Column, node.Value)
	made := v.leaf(node.Column, func(value datum) bool { return takes[1+value.compare(bound)] })
	made.spans = func(least, most number) reach {
		switch low, high := takes[1+least.compare(bound)], takes[1+most.compare(bound)]; {
		case low && high:
			return reachesAll
		case low || high:
			return reachesSome
		}
		return reachesNone
	}
	return made
}

func (v *View) like(node query.Like) test {
	if node.Column.Type == model.TypeText {
		return v.leaf(node.Column, func(value datum) bool { return node.Matches(value.text) })
	}
	return v.leaf(node.Column, func(value datum) bool { return node.Matches(strconv.AppendInt(nil, value.bits, 10)) })
}

func (v *View) contains(node query.Contains) test {
	wanted := map[string]int{}
	var items []string
	for _, value := range node.Values {
		item := string(appendQuoted(nil, value))
		if _, again := wanted[item]; !again {
			wanted[item], items = len(items), append(items, item)
		}
	}
	if node.Column.Declared != string(model.TagList) {
		return v.leaf(node.Column, func(value datum) bool { return bytes.Contains(value.text, []byte("[")) && node.Holds(value.text) })
	}
	if node.All && len(items) > model.MaxProfileListItems {
		return either{}
	}
	made := v.leaf(node.Column, func(value datum) bool {
		var seen [model.MaxProfileListItems]bool
		missing := len(items)
		for item := range itemsOf(value.text) {
			if at, ok := wanted[string(item)]; ok && !node.All {
				return true
			} else if ok && !seen[at] {
				seen[at], missing = true, missing-1
			}
		}
		return missing == 0
	})
	made.items, made.each = items, node.All
	return made
}
