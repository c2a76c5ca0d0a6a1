package sheet

import (
	"bytes"
	"regexp"
	"slices"

	"crowdpick/internal/model"
)

var (
	// commonName matches, once folded, what columns are often called and people are not.
	commonName = regexp.MustCompile(`^(?:(?:first|last|full|sur|nick|given|family|user|customer|member|client|contact|account|card|phone|mobile|email|zip|post)?` +
		`(?:name|number|code|address|login|account|customer|member|client|user|phone|mobile|email)s?|(?:user|customer|member|client|account|card)no|` +
		`age|gender|city|country|region|status|note|date|amount|姓名|名字|昵称|性别|年龄|城市|地址|备注|序号|账号|卡号|号码|用户名?|客户|会员号?)$`)
	// noValue is what people write for a gap, besides the placeholders.
	noValue = regexp.MustCompile(`(?i)^(?:unknown|missing|tbd|\?+|未知|不详|暂无)$`)
)

func isCommonName(cell []byte) bool { return commonName.MatchString(FoldName(string(cell))) }

// doubt says why a table that was told nothing about its header may have been misread, or is nil.
func (r *Reader) doubt() *Problem {
	if r.HeaderLine > 0 {
		if len(r.ahead) == 0 || r.isSurelyHeader() {
			return nil
		}
		return problemAt(r.HeaderLine, "it could be a header or the first person; set hasHead (--has-head) to true or false")
	}
	kind := r.Columns[0].Kind
	if len(r.Columns) > 1 && isContact(kind) && !slices.ContainsFunc(r.Columns, func(other model.Column) bool { return other.Kind != kind }) {
		return problemAt(r.ahead[0].line, "it has several %ss and nothing else; write one person a line, or set hasHead (--has-head) to false if each line is one person", kind)
	}
	return nil
}

// isSurelyHeader looks for a cell that is a known name, or a word where everybody has a number or a contact.
func (r *Reader) isSurelyHeader() bool {
	var contrasts, blends bool
	for at, column := range r.Columns {
		cell := []byte(r.nameAt(r.first + at))
		var values, figures, repeats int
		for _, row := range r.ahead {
			value := row.cell(r.first + at)
			if len(value) == 0 || isPlaceholder(value) || slices.EqualFunc(row.cells, r.header, bytes.Equal) {
				continue
			}
			if values++; number.Match(value) || dateOrTime.Match(value) {
				figures++
			}
			if bytes.Equal(value, cell) {
				repeats++
			}
		}
		contact := isContact(column.Kind)
		if repeats == 0 && (isCommonName(cell) || idName.Match(cell) || contact && isKnownName(cell)) {
			return true
		}
		// Above a bare list of numbers, a word could be one more id.
		typed := contact || values > 0 && figures == values && len(r.Columns) > 1
		isWord := shapeOf(cell).letter && !isPlaceholder(cell) && !noValue.Match(cell) && !bytes.ContainsRune(cell, '.')
		contrasts, blends = contrasts || typed && isWord, blends || repeats > 0 || contact && !isWord
	}
	return contrasts && !blends
}
