package cli

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"crowdpick/internal/strictjson"
)

// maxRuleFileMiB bounds a file that holds one rule, policy, route or condition.
const maxRuleFileMiB = 8

// openInput opens a file, or standard input for "-".
func openInput(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(os.Stdin), nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; name a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the file: %w", err)
	}
	return file, nil
}

// readLimited reads a text file, or standard input for "-". The limit is for what advice begins with.
func readLimited(path string, limitMiB int, advice string) (text []byte, err error) {
	file, err := openInput(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err = io.ReadAll(io.LimitReader(withoutBOM(file), int64(limitMiB)<<20+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the file: %w", err)
	}
	if len(text) > limitMiB<<20 {
		return nil, fmt.Errorf("%s is over the limit of %d MiB for %s", fileTitle(path), limitMiB, advice)
	}
	return text, nil
}

// withoutBOM also reads UTF-16 that has one.
func withoutBOM(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

func fileTitle(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// readJSON decodes what readLimited reads.
func readJSON[T any](path, advice string) (value T, err error) {
	text, err := readLimited(path, maxRuleFileMiB, advice)
	if err != nil {
		return value, err
	}
	if err := strictjson.Decode("", text, &value); err != nil {
		return value, fmt.Errorf("%s: %w", fileTitle(path), err)
	}
	return value, nil
}
