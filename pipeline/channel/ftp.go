package channel

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"

	"crowdpick/internal/config"
	"crowdpick/internal/failpoint"
	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/rows"
)

const partSuffix = ".part"

// ftpKeys finds the keys of [ftp] in the remedies of package files.
var ftpKeys = regexp.MustCompile(` ftp\.(addr|user|password|tls|ca_file|timeout)\b`)

// folder is an ftp channel.
type folder struct {
	settings config.Channel
	name     model.ChannelName
	store    files.Store
	target   string
}

// manifest is the content of a .done file.
type manifest struct {
	PushID  model.PushID  `json:"pushId"`
	BatchID model.BatchID `json:"batchId"`
	File    string        `json:"file"`
	Count   int           `json:"count"`
	SHA256  string        `json:"sha256"`
}

func openFolder(cfg *config.Config, name model.ChannelName) (Sender, error) {
	settings := cfg.Channels[name]
	f := &folder{settings: settings, name: name, target: filepath.Join(cfg.Server.DataDir, "files", settings.Dir)}
	if err := files.CheckPath(settings.Dir); err != nil {
		return nil, err
	}
	server := settings.OwnFTP()
	if server == nil && cfg.FTP != nil {
		server = new(*cfg.FTP)
		server.Timeout = settings.Timeout
	}
	if server != nil {
		f.target = "ftp://" + server.Addr + settings.Dir
	}
	var err error
	if f.store, err = files.New(&config.Config{Server: cfg.Server, FTP: server}); err != nil {
		return nil, f.failure(err)
	}
	return f, nil
}

func (f *folder) Accepts(fields []model.Column) error {
	if f.settings.LateResults {
		return refuseNames(fields, model.DeliveryIDField)
	}
	return nil
}

func (f *folder) Repeatable() bool { return true }

func (f *folder) Target() string { return f.target }

func (f *folder) Close() {}

func (f *folder) Ping(ctx context.Context) error {
	if err := f.store.Ping(ctx); err != nil {
		return f.failure(err)
	}
	return nil
}

func (f *folder) Send(ctx context.Context, batch Batch) (Receipt, error) {
	receipt := Receipt{Later: f.settings.LateResults}
	stem := f.settings.Dir + "/" + string(batch.ID)
	if err := files.CheckPath(stem); err != nil {
		return Receipt{}, untaken(err)
	}
	file, done := path.Clean(stem+".csv"), path.Clean(stem+".done")
	if _, err := f.store.Size(ctx, done); err == nil {
		return receipt, nil
	} else if !errors.Is(err, fs.ErrNotExist) {
		return Receipt{}, untaken(f.failure(err))
	}
	written, err := f.publish(ctx, file, batch)
	if err != nil {
		return Receipt{}, err
	}
	failpoint.At(failpoint.OutboxWritten)
	text, err := json.Marshal(written)
	if err == nil {
		err = files.Publish(ctx, f.store, done+partSuffix, done, bytes.NewReader(append(text, '\n')))
	}
	if err != nil {
		return Receipt{}, f.failure(err)
	}
	return receipt, nil
}

// renameWatch notes whether a file may have got its final name.
type renameWatch struct {
	files.Store
	asked bool
}

func (w *renameWatch) Rename(ctx context.Context, from, to string) error {
	w.asked = true
	return w.Store.Rename(ctx, from, to)
}

func (f *folder) publish(ctx context.Context, file string, batch Batch) (manifest, error) {
	content, feed := io.Pipe()
	sum, counted := sha256.New(), make(chan int)
	go func() {
		count, err := f.write(io.MultiWriter(sum, feed), batch)
		_ = feed.CloseWithError(err)
		counted <- count
	}()
	watch := &renameWatch{Store: f.store}
	err := files.Publish(ctx, watch, file+partSuffix, file, content)
	_ = content.Close()
	count := <-counted
	if err != nil && !watch.asked {
		return manifest{}, untaken(f.failure(err))
	} else if err != nil {
		return manifest{}, f.failure(err)
	}
	return manifest{batch.PushID, batch.ID, path.Base(file), count, hex.EncodeToString(sum.Sum(nil))}, nil
}

func (f *folder) write(out io.Writer, batch Batch) (count int, err error) {
	writer := rows.NewWriter(out)
	var widened rows.Row
	record := func(deliveryID []byte, row rows.Row) error {
		if !f.settings.LateResults {
			return writer.Write(row)
		}
		widened = append(append(widened[:0], deliveryID), row...)
		return writer.Write(widened)
	}
	if batch.HasHead {
		if err := record([]byte(model.DeliveryIDField), rows.FromStrings(namesOf(batch.Fields))); err != nil {
			return 0, err
		}
	}
	err = batch.People(func(deliveryID []byte, row rows.Row) error {
		count++
		return record(deliveryID, row)
	})
	if err != nil {
		return 0, asFailure(err) // A bare io.EOF would pass for the file's end.
	}
	return count, writer.Flush()
}

// failure points the remedy at the channel's keys, if it has a server of its own.
func (f *folder) failure(err error) *model.Failure {
	failure := *asFailure(err)
	if text := failure.Cause.Error(); f.settings.Addr != "" && ftpKeys.MatchString(text) {
		failure.Cause = errors.New(ftpKeys.ReplaceAllStringFunc(text, func(key string) string {
			return " channels." + string(f.name) + key[len(" ftp"):]
		}))
	}
	return &failure
}

func namesOf(fields []model.Column) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}
