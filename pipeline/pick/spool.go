package pick

import (
	"errors"
	"fmt"
	"io"
	"os"

	"crowdpick/internal/disk"
	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/rows"
)

var dropsHeader = []string{"key", "reason", "value"}

// spool is the selection.Sink of a pick. It writes to the local disk, so that the FTP server's
// speed never paces the query.
type spool struct {
	*meter
	people              *growing
	drops               *os.File
	peopleCSV, dropsCSV *rows.Writer
	dropped             rows.Row
}

func newSpool(dir string, meter *meter, bufferSize int) (*spool, error) {
	people, peopleErr := os.CreateTemp(dir, "people-*.csv")
	drops, dropsErr := os.CreateTemp(dir, "drops-*.csv")
	s := &spool{meter: meter, people: newGrowing(people), drops: drops, dropped: make(rows.Row, len(dropsHeader))}
	if err := errors.Join(peopleErr, dropsErr); err != nil {
		s.close()
		return nil, spoolFailure(err)
	}
	s.peopleCSV, s.dropsCSV = rows.NewWriterSize(s.people, bufferSize), rows.NewWriterSize(drops, bufferSize)
	return s, spoolFailure(s.dropsCSV.Write(rows.FromStrings(dropsHeader)))
}

func spoolFailure(err error) error {
	if err == nil {
		return nil
	}
	return files.LocalFailure("spool", err)
}

// continueDrops makes the side file go on from an earlier one, in place of a header of its own.
func (s *spool) continueDrops(earlier io.Reader) error {
	s.dropsCSV = rows.NewWriter(s.drops)
	_, err := io.Copy(s.drops, earlier)
	return spoolFailure(err)
}

// begin writes the header, if the file has one.
func (s *spool) begin(file model.PackageFile) error {
	if !file.HasHead {
		return nil
	}
	header := make(rows.Row, len(file.Columns))
	for i, column := range file.Columns {
		header[i] = []byte(column.Name)
	}
	return s.Keep(header)
}

func (s *spool) Keep(row rows.Row) error { return spoolFailure(s.peopleCSV.Write(row)) }

func (s *spool) KeepLine(line []byte) error { return spoolFailure(s.peopleCSV.WriteLine(line)) }

func (s *spool) Drop(key []byte, reason model.DropReason, value []byte) error {
	s.dropped[0], s.dropped[1], s.dropped[2] = key, append(s.dropped[1][:0], reason...), value
	return spoolFailure(s.dropsCSV.Write(s.dropped))
}

// finish writes the rest out, and gives the size of the people's file.
func (s *spool) finish() (size int64, err error) {
	if err = errors.Join(s.peopleCSV.Flush(), s.dropsCSV.Flush()); err == nil {
		size = s.people.finish()
	}
	return size, spoolFailure(err)
}

// keepDrops moves the side file to its lasting place.
func (s *spool) keepDrops(path string) error {
	return spoolFailure(disk.PutInPlace(s.drops.Name(), path))
}

// close has nothing to report: what matters has been synced, or read back by the upload.
func (s *spool) close() { _, _ = s.people.file.Close(), s.drops.Close() }

// EachDrop hands use the key, reason and matched value of everyone whom a ready package left out.
func (p *Picker) EachDrop(pkg model.Package, use func(rows.Row) error) error {
	return ReadDrops(p.layout.drops(pkg.FTPPath), use)
}

// ReadDrops is EachDrop on the side file at a path.
func ReadDrops(path string, use func(rows.Row) error) error {
	file, err := os.Open(path)
	if err != nil {
		return spoolFailure(err)
	}
	defer file.Close()
	for drops, header := rows.NewReader(file), true; ; header = false {
		row, err := drops.Read()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil || len(row) != len(dropsHeader):
			return spoolFailure(fmt.Errorf("%s is damaged", file.Name()))
		case header:
			continue
		}
		if err := use(row); err != nil {
			return err
		}
	}
}
