package unsubscribe

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
	"golang.org/x/text/width"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/selection"
	"crowdpick/pipeline/sheet"
)

// minPhoneDigits keeps a key such as 12-3 from being taken for the phone 123.
const minPhoneDigits = 5

var seed = rand.Uint64()

// mark stands for one spelling of a value, unsubscribed from one type.
type mark = xxh3.Uint128

// speller knows the ways in which a value may be written. It is not safe for concurrent use.
type speller struct {
	normalizer          dedup.Normalizer
	normal, digest, all []byte
	found               [][]byte
}

// spellings gives a value as it is written, as a phone or email, and as an integer. The last is the one that
// all ways of writing it share. They are valid until the next call.
func (s *speller) spellings(value []byte) [][]byte {
	if value = bytes.TrimSpace(value); len(value) == 0 {
		return nil
	}
	s.found = append(s.found[:0], value)
	add := func(spelling []byte) {
		if !bytes.Equal(spelling, s.found[len(s.found)-1]) {
			s.found = append(s.found, spelling)
		}
	}
	// A Chinese keyboard types digits and @ at full width.
	if slices.ContainsFunc(value, func(letter byte) bool { return letter >= utf8.RuneSelf }) {
		value = width.Fold.Bytes(value)
		add(value)
	}
	value = undress(value)
	if add(value); bytes.IndexByte(value, '@') >= 0 {
		s.normal = s.normalizer.Append(s.normal[:0], model.KindEmail, value)
		add(s.normal)
		return s.found
	}
	if sheet.IsDigits(value) {
		add(dedup.WholeNumber(value))
	}
	s.normal = s.normalizer.Append(s.normal[:0], model.KindPhone, value)
	if digits := bytes.TrimPrefix(s.normal, []byte("+")); len(digits) >= minPhoneDigits && sheet.IsDigits(digits) {
		add(s.normal)
		add(dedup.WholeNumber(s.normal))
	}
	return s.found
}

// person gives the spelling under which a value is kept.
func (s *speller) person(value string) string {
	spellings := s.spellings([]byte(value))
	return string(spellings[len(spellings)-1])
}

func (s *speller) mark(spelling []byte, kind model.MessageType) mark {
	s.all = append(append(append(s.all[:0], kind...), 0), spelling...)
	return xxh3.Hash128Seed(s.all, seed)
}

// set is what one origin holds. Its map has no pointers for the collector to follow.
type set struct {
	model.UnsubscribeSource
	marks map[mark]struct{}
	kinds map[model.MessageType]bool
	// hashes are those by which the values are known too.
	hashes []model.HashName
}

func newSet(source model.UnsubscribeSource, hashes []model.HashName) *set {
	marks := make(map[mark]struct{}, source.Values)
	source.Values, source.Types = 0, nil
	return &set{UnsubscribeSource: source, marks: marks, kinds: map[model.MessageType]bool{}, hashes: hashes}
}

func (s *set) add(speller *speller, value []byte, kind model.MessageType) {
	spellings := speller.spellings(value)
	if len(spellings) > 0 {
		s.Count(kind)
		s.kinds[kind] = true
	}
	for _, spelling := range spellings {
		s.marks[speller.mark(spelling, kind)] = struct{}{}
		for _, hash := range s.hashes {
			speller.digest = selection.AppendDigest(speller.digest[:0], hash, spelling)
			s.marks[speller.mark(speller.digest, kind)] = struct{}{}
		}
	}
}

func (s *set) has(speller *speller, spelling []byte, kind model.MessageType) bool {
	if !s.kinds[kind] {
		return false
	}
	_, found := s.marks[speller.mark(spelling, kind)]
	return found
}
