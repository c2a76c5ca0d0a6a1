package profile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
)

// Both the log and the snapshot are runs of frames: a length, its checksum, the payload's checksum, the payload.
const frameHeadBytes = 12

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	// errTorn is the end of a file whose last write was cut short.
	errTorn     = errors.New("it is cut short")
	errChecksum = errors.New("a checksum does not match")
)

func appendFrame(dst, payload []byte) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(payload)))
	dst = binary.LittleEndian.AppendUint32(dst, crc32.Checksum(dst[len(dst)-4:], castagnoli))
	return append(binary.LittleEndian.AppendUint32(dst, crc32.Checksum(payload, castagnoli)), payload...)
}

// frameReader reads the frames of a file from an offset up to a size.
type frameReader struct {
	from *bufio.Reader
	// offset is the end of the last whole frame.
	offset, size int64
	payload      []byte
}

func newFrameReader(file *os.File, offset, size int64) *frameReader {
	return &frameReader{from: bufio.NewReaderSize(io.NewSectionReader(file, offset, size-offset), 64<<10), offset: offset, size: size}
}

// next gives a payload that is good until the next call, or io.EOF.
func (r *frameReader) next() ([]byte, error) {
	var head [frameHeadBytes]byte
	if r.offset == r.size {
		return nil, io.EOF
	} else if r.size-r.offset < frameHeadBytes {
		return nil, errTorn
	} else if _, err := io.ReadFull(r.from, head[:]); err != nil {
		return nil, cutShort(err)
	}
	length := int64(binary.LittleEndian.Uint32(head[:]))
	switch {
	case head == [frameHeadBytes]byte{} && r.onlyZeros():
		// A power cut can leave a file longer than what reached it.
		return nil, errTorn
	case crc32.Checksum(head[:4], castagnoli) != binary.LittleEndian.Uint32(head[4:]):
		return nil, errChecksum
	case r.offset+frameHeadBytes+length > r.size:
		return nil, errTorn
	}
	r.payload = slices.Grow(r.payload[:0], int(length))[:length]
	if _, err := io.ReadFull(r.from, r.payload); err != nil {
		return nil, cutShort(err)
	}
	if crc32.Checksum(r.payload, castagnoli) != binary.LittleEndian.Uint32(head[8:]) {
		return nil, errChecksum
	}
	r.offset += frameHeadBytes + length
	return r.payload, nil
}

// cutShort keeps a file that shrank from passing for one that ended.
func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (r *frameReader) onlyZeros() bool {
	for {
		if b, err := r.from.ReadByte(); err != nil || b != 0 {
			return errors.Is(err, io.EOF)
		}
	}
}

// eachFrame reads a whole file, and gives the end of its last good frame.
func eachFrame(path string, use func(payload []byte) error) (end int64, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	for frames := newFrameReader(file, 0, info.Size()); ; end = frames.offset {
		payload, err := frames.next()
		if errors.Is(err, io.EOF) {
			return end, nil
		} else if err == nil {
			err = use(payload)
		}
		if err != nil {
			return end, fmt.Errorf("%s is damaged after %d bytes: %w", path, end, err)
		}
	}
}
