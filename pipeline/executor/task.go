package executor

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/rows"
)

// dropsColumns are the key, the reason and the matched value.
const dropsColumns = 3

// task is an engine's share of a payload, from local files to local files. runner.scala reads it as JSON.
type task struct {
	Timezone string      `json:"timezone"`
	Lists    []taskList  `json:"lists"`
	Code     string      `json:"-"`
	CodeView string      `json:"codeView"`
	Queries  []taskQuery `json:"queries"`
}

// taskList is a view whose File has a JSON string on each line.
type taskList struct {
	View string `json:"view"`
	File string `json:"file"`
}

// taskQuery is a statement whose records go to File, as a package file without a header.
type taskQuery struct {
	SQL  string `json:"sql"`
	File string `json:"file"`

	columns int
	header  []string
	ftpPath string
}

func newTask(dir string, payload model.Payload) task {
	work := task{Timezone: payload.Timezone, Code: payload.Code, CodeView: model.CodeView}
	for i, list := range payload.Lists {
		work.Lists = append(work.Lists, taskList{View: list.View, File: filepath.Join(dir, "list-"+strconv.Itoa(i))})
	}
	if payload.DropsSQL != "" {
		work.Queries = append(work.Queries, taskQuery{SQL: payload.DropsSQL, File: filepath.Join(dir, "drops.csv"), columns: dropsColumns, ftpPath: payload.DropsPath})
	}
	people := taskQuery{SQL: payload.SQL, File: filepath.Join(dir, "people.csv"), columns: len(payload.SelectFields), ftpPath: payload.FTPPath}
	if payload.HasHead {
		people.header = payload.SelectFields
	}
	work.Queries = append(work.Queries, people)
	return work
}

// writeFile keeps the disk's failures apart from those of fill, which need not check its writes.
func writeFile(path string, fill func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return diskFailure(err)
	}
	out := bufio.NewWriter(file)
	filled := fill(out)
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		return diskFailure(err)
	}
	return filled
}

// eachRecord hands on the records of a package file, and counts them.
func eachRecord(in io.Reader, use func(rows.Row) error) (count int64, err error) {
	for reader := rows.NewReader(in); ; count++ {
		row, err := reader.Read()
		if err == io.EOF { //nolint:errorlint // Wrapped, it reports a cut.
			return count, nil
		}
		if err == nil {
			err = use(row)
		}
		if err != nil {
			return count, err
		}
	}
}

// download fails unless the list is whole: a short exclusion list would let people through.
func download(ctx context.Context, store files.Store, list model.PayloadList, path string) error {
	content, err := store.Open(ctx, list.FTPPath)
	if err != nil {
		return err
	}
	defer content.Close()
	return writeFile(path, func(out io.Writer) error {
		values := json.NewEncoder(out)
		count, err := eachRecord(content, func(row rows.Row) error {
			if len(row) != 1 {
				return fmt.Errorf("a record has %d fields in place of 1", len(row))
			}
			return values.Encode(string(row[0]))
		})
		if failure, ours := errors.AsType[*model.Failure](err); ours {
			return failure
		}
		if err == nil && count != list.Values {
			err = fmt.Errorf("it has %d values in place of %d", count, list.Values)
		}
		if err != nil {
			return model.Lasting(codeList, fmt.Errorf("%s is not the list that the server sent: %w; generate the package again", list.FTPPath, err))
		}
		return nil
	})
}

// upload counts a query's records and publishes them.
func upload(ctx context.Context, store files.Store, query taskQuery) (int64, error) {
	file, err := os.Open(query.File)
	if err != nil {
		return 0, diskFailure(err)
	}
	defer file.Close()
	count, err := eachRecord(file, func(row rows.Row) error {
		if len(row) != query.columns {
			return fmt.Errorf("the query gives %d columns in place of %d; check the rule's selectFields", len(row), query.columns)
		}
		return ctx.Err()
	})
	if err != nil {
		return 0, model.Lasting(codeColumns, err)
	}
	var header bytes.Buffer
	writer := rows.NewWriter(&header)
	if query.header != nil {
		err = writer.Write(rows.FromStrings(query.header))
	}
	_, rewound := file.Seek(0, io.SeekStart)
	if err := errors.Join(err, writer.Flush(), rewound); err != nil {
		return 0, diskFailure(err)
	}
	return count, files.Publish(ctx, store, query.ftpPath+".part", query.ftpPath, io.MultiReader(&header, file))
}
