package ledger

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
)

// A journal has one entry a line: the CRC-32 of its JSON in eight hex digits, a space, and the JSON.
const sumLength = 9

// entry is one atomic step. It holds what happened, and not what was asked, so replaying decides nothing.
type entry struct {
	At time.Time `json:"at"`
	// Attempt begins an attempt, for whose automatic retry the people of Moves are charged unless it is ByHand.
	Attempt int  `json:"attempt,omitempty"`
	ByHand  bool `json:"byHand,omitempty"`
	// Sent is the number of a batch that is about to leave, with People if it is new.
	Sent   int     `json:"sent,omitempty"`
	People *people `json:"people,omitempty"`
	// Untaken is a batch whose last sending certainly reached nobody. Done batches are never sent again.
	Untaken int    `json:"untaken,omitempty"`
	Done    []int  `json:"done,omitempty"`
	Moves   []move `json:"moves,omitempty"`
	// Late is true if Moves come from late results.
	Late bool `json:"late,omitempty"`
	// Heard have had a result of their own, which no answer to a batch that is still open overrules.
	Heard *people `json:"heard,omitempty"`
	// Doubted have failed by a result that may be the repeat of an earlier one.
	Doubted *people `json:"doubted,omitempty"`
	// Owed and Ignored are what the strategies made of those whom Moves fails.
	Owed    []promise `json:"owed,omitempty"`
	Ignored []people  `json:"ignored,omitempty"`
}

type move struct {
	To     state  `json:"to"`
	Reason string `json:"reason,omitempty"`
	People people `json:"people"`
}

// people is a set of rows, written in Roaring's portable format.
type people struct{ *roaring.Bitmap }

func (p people) MarshalText() ([]byte, error) {
	p.RunOptimize()
	text, err := p.ToBase64()
	return []byte(text), err
}

func (p *people) UnmarshalText(text []byte) error {
	p.Bitmap = roaring.New()
	_, err := p.FromBase64(string(text))
	return err
}

type journal struct {
	file *os.File
	// size is where the last whole entry ends.
	size int64
}

const codeDamaged model.FailureCode = "ledger.damaged"

// IsDamaged reports whether a fault is in one ledger's files, so that waiting will not mend it.
func IsDamaged(err error) bool {
	failure, ok := errors.AsType[*model.Failure](err)
	return ok && failure.Code == codeDamaged
}

func diskFailure(err error) error {
	if err == nil {
		return nil
	}
	return files.LocalFailure("ledger", err)
}

// append writes an entry. What a failed write leaves is cut off, or else overwritten by the next.
func (j *journal) append(next entry) error {
	data, err := json.Marshal(next)
	if err != nil {
		return err
	}
	line := fmt.Appendf(nil, "%08x %s\n", crc32.ChecksumIEEE(data), data)
	if _, err := j.file.WriteAt(line, j.size); err != nil {
		return diskFailure(errors.Join(err, j.file.Truncate(j.size)))
	}
	j.size += int64(len(line))
	return nil
}

const wholeFile = 1 << 62

// replay hands use the entries in the first so many bytes, and says where they end. A crash can
// spoil only entries that were not synced, which no whole one follows; any other damage is an error.
func replay(file *os.File, size int64, use func(entry)) (end int64, _ error) {
	lines, spoilt := bufio.NewReader(io.NewSectionReader(file, 0, size)), false
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return end, nil
		} else if err != nil {
			return end, diskFailure(err)
		}
		var next entry
		data := line[min(sumLength, len(line)-1) : len(line)-1]
		switch {
		case string(line[:len(line)-1-len(data)]) != fmt.Sprintf("%08x ", crc32.ChecksumIEEE(data)) || json.Unmarshal(data, &next) != nil:
			spoilt = true
		case spoilt:
			return end, model.Lasting(codeDamaged, fmt.Errorf("%s is damaged at byte %d, so who was reached cannot be told; %s", file.Name(), end, remedyDamaged))
		default:
			use(next)
			end += int64(len(line))
		}
	}
}
