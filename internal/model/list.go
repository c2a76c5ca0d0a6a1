package model

import (
	"cmp"
	"strconv"
)

// The bounds of a page.
const (
	DefaultPageSize = 100
	MaxPageSize     = 1000
)

// Page asks for part of a list. Cursor is the Next of the page before.
type Page struct {
	Limit  int    `query:"limit"`
	Cursor string `query:"cursor"`
}

// Size gives how many items the page may hold.
func (p Page) Size() (int, error) {
	switch {
	case p.Limit == 0:
		return DefaultPageSize, nil
	case p.Limit < 0 || p.Limit > MaxPageSize:
		return 0, Invalid("limit", "%d is out of range; ask for 1 to %d and follow \"next\" for more", p.Limit, MaxPageSize)
	}
	return p.Limit, nil
}

// Number reads a cursor that is a whole number, up to most. The first page's is 0.
func (p Page) Number(most int) (int, error) {
	number, err := strconv.ParseUint(cmp.Or(p.Cursor, "0"), 10, 64)
	if err != nil || number > uint64(most) {
		return 0, Invalid("cursor", "%s is not a cursor; pass the \"next\" of the page before", Quote(p.Cursor))
	}
	return int(number), nil
}

// List is one page of a list, newest first unless it is sorted. Next is empty on the last page.
type List[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next"`
}
