package profile

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"path/filepath"
	"slices"
	"time"

	"crowdpick/internal/disk"
)

const (
	snapshotName = "snapshot"
	diskFormat   = 1
)

// snapshotHead is a snapshot's first frame. The second has everyone, and each other a page.
type snapshotHead struct {
	Format int
	// Segment is the first of the log that the snapshot does not hold.
	Segment int
	Seq     uint64
	Next    Ordinal
	Tags    []spec
	Cursors map[string]uint64
	Pages   int
}

func (s *state) columns() []*column {
	columns := []*column{&s.users, &s.devices}
	for _, t := range s.tags {
		columns = append(columns, &t.column)
	}
	return append(columns, &s.heirs)
}

// writeSnapshot puts a frozen state in place, whole or not at all, and gives its size.
func writeSnapshot(ctx context.Context, dir string, s *state, segment int) (size int64, _ error) {
	err := disk.WriteWhole(filepath.Join(dir, snapshotName), func(file io.Writer) error {
		to := bufio.NewWriterSize(file, 1<<20)
		var framed []byte
		err := s.encode(segment, func(payload []byte) error {
			framed = appendFrame(framed[:0], payload)
			size += int64(len(framed))
			_, err := to.Write(framed)
			return errors.Join(err, ctx.Err())
		})
		return errors.Join(err, to.Flush())
	})
	return size, err
}

func (s *state) encode(segment int, write func(payload []byte) error) error {
	head := snapshotHead{Format: diskFormat, Segment: segment, Seq: s.seq, Next: s.next, Cursors: s.cursors}
	for _, t := range s.tags {
		head.Tags = append(head.Tags, t.spec)
	}
	for _, c := range s.columns() {
		head.Pages += len(slices.DeleteFunc(slices.Clone(c.pages), func(p *page) bool { return p == nil }))
	}
	payload, headErr := json.Marshal(head)
	everyone, err := s.everyone.ToBytes()
	err = errors.Join(headErr, err, write(payload), write(everyone))
	for i, c := range s.columns() {
		for n := 0; n < len(c.pages) && err == nil; n++ {
			if c.pages[n] != nil {
				payload = binary.AppendUvarint(binary.AppendUvarint(payload[:0], uint64(i)), uint64(n))
				payload = c.appendPage(payload, c.pages[n])
				err = write(payload)
			}
		}
	}
	return err
}

// appendPage leaves out the text that no cell names, which may be an erased person's.
func (c *column) appendPage(dst []byte, p *page) []byte {
	for i := range pageWords {
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, p.present[i]), p.fraction[i])
	}
	for _, stamp := range p.stamps {
		dst = binary.AppendUvarint(dst, uint64(stamp))
	}
	for _, cell := range p.cells {
		if c.isText {
			cell &= math.MaxUint32
		}
		dst = binary.AppendUvarint(dst, uint64(cell))
	}
	for i := 0; c.isText && i < len(p.cells); i++ {
		dst = append(dst, p.textOf(p.cells[i])...)
	}
	return dst
}

func (c *column) readPage(d *decoder) error {
	n, p, people := int(d.uint()), &page{oldest: math.MaxUint32}, 0
	for i := range pageWords {
		p.present[i], p.fraction[i] = d.uint(), d.uint()
		people += bits.OnesCount64(p.present[i])
	}
	if p.cells = make([]int64, people); c.stamped {
		p.stamps = make([]uint32, people)
	}
	for i := range p.stamps {
		p.stamps[i] = uint32(d.uint())
		p.oldest = min(p.oldest, p.stamps[i])
	}
	var offset int64
	for i := range p.cells {
		if p.cells[i] = int64(d.uint()); c.isText {
			p.cells[i], offset = offset<<32|p.cells[i], offset+p.cells[i]
		}
	}
	if d.err != nil || offset != int64(len(d.rest)) || n < len(c.pages) || n > math.MaxUint32/pagePeople {
		return errMalformed
	}
	p.text = append([]byte{}, d.rest...)
	c.pages = append(append(c.pages, make([]*page, n-len(c.pages))...), p)
	c.count += int64(people)
	return nil
}

// readSnapshot fills an empty state or, if that is nil, only verifies the file.
func readSnapshot(dir string, s *state) (head snapshotHead, size int64, err error) {
	path, frames := filepath.Join(dir, snapshotName), 0
	var columns []*column
	size, err = eachFrame(path, func(payload []byte) error {
		switch frames++; {
		case frames == 1:
			if err := json.Unmarshal(payload, &head); err != nil || head.Format == diskFormat {
				return err
			}
			return fmt.Errorf("its format is %d, which a newer crowdpick wrote; run that one", head.Format)
		case s == nil:
			return nil
		case frames == 2:
			s.seq, s.next, s.cursors = head.Seq, head.Next, head.Cursors
			for _, defined := range head.Tags {
				s.define(defined, time.Time{})
			}
			columns = s.columns()
			return s.everyone.UnmarshalBinary(payload)
		}
		d := &decoder{rest: payload}
		if at := d.uint(); at < uint64(len(columns)) {
			return columns[at].readPage(d)
		}
		return errMalformed
	})
	if err == nil && frames != head.Pages+2 {
		err = fmt.Errorf("%s is damaged: %w", path, errTorn)
	}
	if err == nil && s != nil {
		s.indexIDs()
	}
	return head, size, err
}

func (s *state) indexIDs() {
	s.byUser.reserve(int(s.users.count))
	s.users.each(func(who Ordinal, user datum) bool {
		s.byUser.add(user.text, who)
		return true
	})
	s.byDevice.reserve(int(s.devices.count))
	s.devices.each(func(who Ordinal, _ datum) bool {
		for _, device := range s.devicesOf(who) {
			s.byDevice.add(device, who)
		}
		return true
	})
}
