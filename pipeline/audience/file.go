package audience

import (
	"bufio"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/zeebo/xxh3"

	"crowdpick/internal/disk"
	"crowdpick/pipeline/files"
	"crowdpick/store"
)

// Folder is where the data folder keeps the people of fixed audiences.
const Folder = "audiences"

// A file is the mark, the seed, the number of hashes, the hashes and a roaring bitmap. Numbers are little-endian.
const (
	fileMark  = "cpaud001"
	headBytes = len(fileMark) + 16
	hashBytes = 16
)

func (m *members) encode(to io.Writer) error {
	out, order := bufio.NewWriter(to), binary.LittleEndian
	_, _ = out.Write(order.AppendUint64(order.AppendUint64([]byte(fileMark), m.seed), uint64(len(m.hashes)))) // Flush tells of it.
	for _, hash := range m.hashes {
		_, _ = out.Write(order.AppendUint64(order.AppendUint64(out.AvailableBuffer(), hash.Hi), hash.Lo))
	}
	if _, err := m.numbers.WriteTo(out); err != nil {
		return err
	}
	return out.Flush()
}

func decodeMembers(data []byte) (*members, error) {
	order := binary.LittleEndian
	if len(data) < headBytes || string(data[:len(fileMark)]) != fileMark {
		return nil, errors.New("it is not an audience's file")
	}
	m, count, rest := &members{numbers: roaring.New(), seed: order.Uint64(data[len(fileMark):])}, order.Uint64(data[headBytes-8:]), data[headBytes:]
	if count > uint64(len(rest)/hashBytes) {
		return nil, errors.New("it is cut short")
	}
	m.hashes = make([]xxh3.Uint128, count)
	for i := range m.hashes {
		m.hashes[i], rest = xxh3.Uint128{Hi: order.Uint64(rest), Lo: order.Uint64(rest[8:])}, rest[hashBytes:]
	}
	if err := m.numbers.UnmarshalBinary(rest); err != nil {
		return nil, err
	}
	return m, m.numbers.Validate()
}

// save writes the members durably under a new name, which it notes in the record.
func (m *members) save(dir string, record *store.Audience) error {
	name, sum := rand.Text()+".ids", sha256.New()
	err := disk.WriteWhole(filepath.Join(dir, name), func(to io.Writer) error { return m.encode(io.MultiWriter(to, sum)) })
	if err != nil {
		return files.LocalFailure("audience", err)
	}
	record.File, record.SHA256 = name, hex.EncodeToString(sum.Sum(nil))
	return nil
}

func readMembers(dir string, record store.Audience) (*members, error) {
	path := filepath.Join(dir, record.File)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if sum := sha256.Sum256(data); hex.EncodeToString(sum[:]) != record.SHA256 {
		return nil, fmt.Errorf("%s does not match its checksum", path)
	}
	return decodeMembers(data)
}

// CheckFile verifies the file of a fixed audience.
func CheckFile(dataDir string, record store.Audience) error {
	_, err := readMembers(filepath.Join(dataDir, Folder), record)
	return err
}
