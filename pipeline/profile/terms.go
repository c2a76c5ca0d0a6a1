package profile

import (
	"bytes"

	"crowdpick/internal/model"
)

// Version changes whenever a tree that did not compile may have come to.
func (v *View) Version() uint64 { return v.version }

// EachTerm visits a text, or each item of a list. A term is good only during its visit.
func (v Value) EachTerm(visit func(term []byte)) {
	if v.Type != model.TagList {
		visit(v.text)
		return
	}
	for item := range itemsOf(v.text) {
		if bytes.IndexByte(item, '\\') >= 0 {
			visit([]byte(unquote(item)))
		} else {
			visit(item[1 : len(item)-1])
		}
	}
}
