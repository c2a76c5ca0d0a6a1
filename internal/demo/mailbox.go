package demo

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"

	"github.com/emersion/go-smtp"
)

const mailboxFolder = "mailbox"

// mailbox is a mail server's session that keeps each mail as a file in a folder, and delivers nowhere.
type mailbox string

func (mailbox) Mail(string, *smtp.MailOptions) error { return nil }
func (mailbox) Rcpt(string, *smtp.RcptOptions) error { return nil }
func (mailbox) Reset()                               {}
func (mailbox) Logout() error                        { return nil }

func (m mailbox) Data(content io.Reader) error {
	file, err := os.CreateTemp(string(m), "*.eml")
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// openMailbox starts a mail server on a free loopback port, and gives its address.
func (d *Demo) openMailbox() (string, error) {
	dir := d.folder.path(mailboxFolder)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("cannot start the demo's mailbox: %w", err)
	}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return mailbox(dir), nil }))
	server.MaxMessageBytes, server.ErrorLog = maxBatchBytes, slog.NewLogLogger(d.log.Handler(), slog.LevelWarn)
	go func() { _ = server.Serve(listener) }()
	d.onClose(func() error {
		_, _ = server.Close(), listener.Close() // Either closes the listener, depending on whether Serve has begun.
		return nil
	})
	return listener.Addr().String(), nil
}
