package ftpd

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/jlaffaye/ftp"
	goftp "goftp.io/server/v2"
)

const (
	// dataPortKey holds, in a session's Data, the listener of its next transfer.
	dataPortKey = "dataPort"
	// dataPortLife is how long a data port waits for its transfer.
	dataPortLife = time.Minute
	// pacedStepsPerSecond keeps a paced transfer moving evenly.
	pacedStepsPerSecond = 20
)

// commands has transfers of our own, because the library opens its data ports on every interface, and a SIZE of our
// own, because the library's writes to the standard log and answers a missing file with a passing error.
func (s *Server) commands() map[string]goftp.Command {
	commands := map[string]goftp.Command{
		"EPSV": command(s.openDataPort),
		"STOR": command(s.store),
		"RETR": command(s.retrieve),
		"SIZE": command(s.size),
	}
	for _, name := range []string{"USER", "PASS", "FEAT", "OPTS", "TYPE", "PWD", "CWD", "MKD", "DELE", "RNFR", "RNTO", "QUIT"} {
		commands[name] = goftp.DefaultCommands()[name]
	}
	return commands
}

// command needs a login, and gives its last reply.
type command func(session *goftp.Session, param string) (code int, text string)

func (command) IsExtend() bool     { return false }
func (command) RequireParam() bool { return false }
func (command) RequireAuth() bool  { return true }

func (c command) Execute(session *goftp.Session, param string) {
	session.WriteMessage(c(session, param))
}

func (s *Server) localPath(session *goftp.Session, param string) string {
	return filepath.Join(s.options.Root, session.BuildPath(param))
}

func (s *Server) size(session *goftp.Session, param string) (int, string) {
	info, err := os.Stat(s.localPath(session, param))
	if err != nil || info.IsDir() {
		return ftp.StatusFileUnavailable, "No such file"
	}
	return ftp.StatusFile, strconv.FormatInt(info.Size(), 10)
}

func (s *Server) store(session *goftp.Session, param string) (int, string) {
	if s.options.RefuseUpload != nil {
		if err := s.options.RefuseUpload(session.BuildPath(param)); err != nil {
			return ftp.StatusFileActionIgnored, err.Error()
		}
	}
	file, err := os.OpenFile(s.localPath(session, param), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return ftp.StatusBadFileName, err.Error()
	}
	defer file.Close()
	return s.transfer(session, func(data net.Conn) error { return s.copyPaced(file, data) })
}

func (s *Server) retrieve(session *goftp.Session, param string) (int, string) {
	file, err := os.Open(s.localPath(session, param))
	if err != nil {
		return ftp.StatusFileUnavailable, err.Error()
	}
	defer file.Close()
	return s.transfer(session, func(data net.Conn) error { return s.copyPaced(data, file) })
}

func (s *Server) openDataPort(session *goftp.Session, _ string) (int, string) {
	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return ftp.StatusCanNotOpenDataConnection, err.Error()
	}
	life, end := context.WithTimeout(s.open, dataPortLife)
	context.AfterFunc(life, func() {
		end()
		_ = listener.Close()
	})
	session.Data[dataPortKey] = listener
	return ftp.StatusExtendedPassiveMode, fmt.Sprintf("Entering Extended Passive Mode (|||%d|)", listener.Addr().(*net.TCPAddr).Port)
}

func (s *Server) transfer(session *goftp.Session, move func(data net.Conn) error) (int, string) {
	listener, ok := session.Data[dataPortKey].(net.Listener)
	if !ok {
		return ftp.StatusCanNotOpenDataConnection, "Send EPSV first"
	}
	data, err := listener.Accept()
	_ = listener.Close()
	if err != nil {
		return ftp.StatusCanNotOpenDataConnection, err.Error()
	}
	defer data.Close()
	defer context.AfterFunc(s.open, func() { _ = data.Close() })()
	session.WriteMessage(ftp.StatusAboutToSend, "Transfer starting")
	if err := move(data); err != nil {
		return ftp.StatusTransfertAborted, err.Error()
	}
	return ftp.StatusClosingDataConnection, "Transfer complete"
}

func (s *Server) copyPaced(to io.Writer, from io.Reader) error {
	if s.options.BytesPerSecond == 0 {
		_, err := io.Copy(to, from)
		return err
	}
	step := max(s.options.BytesPerSecond/pacedStepsPerSecond, 1)
	ticks := time.Tick(time.Duration(step) * time.Second / time.Duration(s.options.BytesPerSecond))
	for {
		if n, err := io.Copy(to, io.LimitReader(from, step)); err != nil || n < step {
			return err
		}
		select {
		case <-ticks:
		case <-s.open.Done():
			return net.ErrClosed
		}
	}
}
