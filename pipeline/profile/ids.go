package profile

import (
	"bytes"
	"hash/maphash"
)

// idTable finds people by an id. A slot has 32 bits of the id's hash and the ordinal + 1; the id
// itself is in a column, where a match is confirmed.
type idTable struct {
	slots []uint64
	used  int
}

var idSeed = maphash.MakeSeed()

func hashID(id []byte) uint64 { return maphash.Bytes(idSeed, id) >> 32 }

func (t *idTable) find(id []byte, has func(Ordinal) bool) (Ordinal, bool) {
	if t.used == 0 || len(id) == 0 {
		return 0, false
	}
	hash, wrap := hashID(id), uint64(len(t.slots)-1)
	for at := hash & wrap; t.slots[at] != 0; at = (at + 1) & wrap {
		if slot := t.slots[at]; slot>>32 == hash && has(Ordinal(slot)-1) {
			return Ordinal(slot) - 1, true
		}
	}
	return 0, false
}

// reserve makes room for so many ids in all.
func (t *idTable) reserve(ids int) {
	size := max(len(t.slots), 16)
	for ids > size/4*3 {
		size *= 2
	}
	if size == len(t.slots) {
		return
	}
	old := t.slots
	t.slots = make([]uint64, size)
	for _, slot := range old {
		if slot != 0 {
			t.place(slot)
		}
	}
}

func (t *idTable) place(slot uint64) {
	wrap := uint64(len(t.slots) - 1)
	at := slot >> 32 & wrap
	for t.slots[at] != 0 {
		at = (at + 1) & wrap
	}
	t.slots[at] = slot
}

func (t *idTable) add(id []byte, who Ordinal) {
	t.used++
	t.reserve(t.used)
	t.place(hashID(id)<<32 | uint64(who+1))
}

// remove takes out an id that was added, and moves up the slots that had to pass its own.
func (t *idTable) remove(id []byte, who Ordinal) {
	hash, wrap := hashID(id), uint64(len(t.slots)-1)
	hole := hash & wrap
	for t.slots[hole] != hash<<32|uint64(who+1) {
		hole = (hole + 1) & wrap
	}
	for at := (hole + 1) & wrap; t.slots[at] != 0; at = (at + 1) & wrap {
		if home := t.slots[at] >> 32; (at-home)&wrap >= (at-hole)&wrap {
			t.slots[hole], hole = t.slots[at], at
		}
	}
	t.slots[hole] = 0
	t.used--
}

// A person's devices are one text, with this between them.
var deviceSeparator = []byte{'\n'}

func (s *state) devicesOf(who Ordinal) [][]byte {
	if joined := s.devices.textOf(who); joined != nil {
		return bytes.Split(joined, deviceSeparator)
	}
	return nil
}

func lastDevice(joined []byte) []byte { return joined[bytes.LastIndex(joined, deviceSeparator)+1:] }

func (s *state) findUser(id []byte) (Ordinal, bool) {
	return s.byUser.find(id, func(who Ordinal) bool { return bytes.Equal(s.users.textOf(who), id) })
}

func (s *state) findDevice(id []byte) (Ordinal, bool) {
	return s.byDevice.find(id, func(who Ordinal) bool {
		for device := range bytes.SplitSeq(s.devices.textOf(who), deviceSeparator) {
			if bytes.Equal(device, id) {
				return true
			}
		}
		return false
	})
}

// link gives a device to a person, and takes it from whoever had it. One too many pushes out the oldest.
func (s *state) link(who Ordinal, device []byte, limit int) {
	if before, ok := s.findDevice(device); ok {
		s.unlink(before, device)
	}
	if had := s.devicesOf(who); len(had) >= limit {
		s.unlink(who, had[0])
	}
	s.devices.set(who, datum{text: bytes.Join(append(s.devicesOf(who), device), deviceSeparator)}, 0)
	s.byDevice.add(device, who)
}

func (s *state) unlink(who Ordinal, device []byte) {
	var left [][]byte
	for _, other := range s.devicesOf(who) {
		if !bytes.Equal(other, device) {
			left = append(left, other)
		}
	}
	s.byDevice.remove(device, who)
	if left == nil {
		s.devices.remove(who)
	} else {
		s.devices.set(who, datum{text: bytes.Join(left, deviceSeparator)}, 0)
	}
}
