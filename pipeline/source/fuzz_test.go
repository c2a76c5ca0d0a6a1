package source

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"reflect"
	"testing"

	"crowdpick/pipeline/rows"
)

// fieldsOfPacket reads a text row as the protocol describes it, or gives nil.
func fieldsOfPacket(body []byte) (row rows.Row) {
	for len(body) > 0 {
		length, lengthBytes := uint64(body[0]), map[byte]int{0xfc: 2, 0xfd: 3, 0xfe: 8}[body[0]]
		if body = body[1:]; length == 0xfb {
			row = append(row, nil)
			continue
		} else if length == 0xff || lengthBytes > len(body) {
			return nil
		} else if lengthBytes > 0 {
			var padded [8]byte
			copy(padded[:], body[:lengthBytes])
			length, body = binary.LittleEndian.Uint64(padded[:]), body[lengthBytes:]
		}
		if length > uint64(len(body)) {
			return nil
		}
		row, body = append(row, body[:length]), body[length:]
	}
	return row
}

// A packet is either taken as the row that it is, or left whole for the driver.
func FuzzTakeRow(f *testing.F) {
	for _, seed := range []string{"\x01a\xfb", "\x00\xfc\x01\x00b", "\xfe\x00\x00\x02\x00", "\xff\x15\x04#28000", "\x05ab"} {
		f.Add([]byte(seed), uint8(1), uint8(0))
	}
	f.Fuzz(func(t *testing.T, body []byte, columns, missing uint8) {
		packet := append(binary.LittleEndian.AppendUint32(nil, uint32(len(body))), body...)
		arrived := packet[:max(len(packet)-int(missing), 0)]
		w, row := &wire{in: bufio.NewReader(bytes.NewReader(arrived))}, make(rows.Row, 1+columns%4)
		_, _ = w.in.Peek(1) // It fills the buffer.
		if w.takeRow(row) {
			if want := fieldsOfPacket(body); missing > 0 || !reflect.DeepEqual(row, want) || w.in.Buffered() > 0 {
				t.Fatalf("got %q, want %q", row, want)
			}
		} else if left, _ := io.ReadAll(w); len(arrived) >= headerBytes && !bytes.Equal(left, arrived) {
			t.Fatalf("the driver gets %q of %q", left, arrived)
		}
	})
}
