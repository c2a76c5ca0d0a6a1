package source

import (
	"bufio"
	"encoding/binary"
	"net"

	"crowdpick/pipeline/rows"
)

const (
	// The driver reads 4 KiB at a time, which on a large result is mostly system calls.
	readBufferBytes = 256 << 10
	// A packet begins with three bytes of length and one of sequence.
	headerBytes = 4
	// A field begins with its length, or with one of these.
	fieldNull, fieldTwoByteLength = 0xfb, 0xfc
)

// wire is the socket of a MySQL connection. The driver allocates for every value of every row, which
// was a third of a pick's work. So the plain rows that have already arrived are taken from under it.
// All else stays the driver's: waiting, errors, the end of a result, and long rows.
type wire struct {
	net.Conn
	in *bufio.Reader
	// opaque is true if TLS or compression hides the packets.
	opaque bool
	// unread is what the driver has yet to read of its packet.
	unread int
	// next is the server's next sequence number, which is ahead of the driver's by taken.
	next, taken byte
}

func newWire(conn net.Conn, opaque bool) *wire {
	return &wire{Conn: conn, in: bufio.NewReaderSize(conn, readBufferBytes), opaque: opaque}
}

func packetBytes(header []byte) int {
	return headerBytes + int(binary.LittleEndian.Uint32(header)&0xffffff)
}

// Write begins a command, and with it a new sequence.
func (w *wire) Write(data []byte) (int, error) {
	w.taken = 0
	return w.Conn.Write(data)
}

// Read never passes the end of a packet, so the driver holds no row that it has not given out.
func (w *wire) Read(into []byte) (int, error) {
	if w.opaque {
		return w.in.Read(into)
	}
	if w.unread == 0 {
		header, err := w.in.Peek(headerBytes)
		if err != nil {
			return 0, err
		}
		w.unread, w.next = packetBytes(header), header[3]+1
		header[3] -= w.taken
	}
	n, err := w.in.Read(into[:min(len(into), w.unread)])
	w.unread -= n
	return n, err
}

// takeRow fills row from the next packet, if that is buffered whole and is a row of short fields.
func (w *wire) takeRow(row rows.Row) bool {
	if w == nil || w.opaque || w.unread > 0 {
		return false
	}
	buffered, _ := w.in.Peek(w.in.Buffered())
	if len(buffered) <= headerBytes || len(buffered) < packetBytes(buffered) || buffered[3] != w.next {
		return false
	}
	rest := buffered[headerBytes:packetBytes(buffered)]
	for i := range row {
		var start, length int
		switch {
		case len(rest) == 0:
			return false
		case rest[0] < fieldNull:
			start, length = 1, int(rest[0])
		case rest[0] == fieldNull:
			row[i], rest = nil, rest[1:]
			continue
		case rest[0] == fieldTwoByteLength && len(rest) >= 3:
			start, length = 3, int(binary.LittleEndian.Uint16(rest[1:]))
		default:
			return false
		}
		if start+length > len(rest) {
			return false
		}
		row[i], rest = rest[start:start+length], rest[start+length:]
	}
	if len(rest) > 0 {
		return false
	}
	_, _ = w.in.Discard(packetBytes(buffered)) // It is buffered.
	w.next++
	w.taken++
	return true
}
