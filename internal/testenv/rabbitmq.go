package testenv

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

// rabbitScript is not the wrapper on PATH, which turns to the system's account and folders.
const rabbitScript = "/usr/lib/rabbitmq/bin/rabbitmq-server"

// RabbitServer is a running RabbitMQ.
type RabbitServer struct {
	Addr     string
	password string
}

// RabbitMQ runs a server for the length of the test. It takes seconds to start, so share it among subtests.
func RabbitMQ(t testing.TB) *RabbitServer {
	t.Helper()
	_, noScript := findProgram(rabbitScript, "rabbitmq-server")
	epmd, noEpmd := findProgram("epmd", "rabbitmq-server")
	requireStarted(t, cmp.Or(noScript, noEpmd))
	dir := t.TempDir()
	// Erlang's port mapper would otherwise be one daemon for the whole machine, and outlive the test.
	mapper, mapperAddr, err := serve(filepath.Join(dir, "epmd.log"), func(port string) (*exec.Cmd, error) {
		return exec.Command(epmd, "-address", loopback, "-port", port), nil
	}, accepts)
	requireStarted(t, err)
	t.Cleanup(func() { mapper.stop(syscall.SIGKILL) })
	_, mapperPort, _ := net.SplitHostPort(mapperAddr)

	s := &RabbitServer{password: rand.Text()}
	command := func(port string) (*exec.Cmd, error) { return s.command(dir, port, mapperPort) }
	server, addr, err := serve(filepath.Join(dir, "server.log"), command, s.logIn)
	requireStarted(t, err)
	t.Cleanup(func() { server.stop(syscall.SIGKILL) })
	s.Addr = addr
	return s
}

func (s *RabbitServer) command(dir, port, mapperPort string) (*exec.Cmd, error) {
	nodePort, err := freePort()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(rabbitScript)
	cmd.Dir, cmd.Env = dir, []string{
		"PATH=" + os.Getenv("PATH"),
		"LANG=C.UTF-8",
		"HOME=" + dir,
		"ERL_EPMD_ADDRESS=" + loopback,
		"ERL_EPMD_PORT=" + mapperPort,
		"ERL_FLAGS=-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
		// The script then becomes the server in place of starting it, so the server dies with the test binary.
		"RABBITMQ_ALLOW_INPUT=true",
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=-noinput",
		"RABBITMQ_SCHEDULER_BIND_TYPE=u",
		"RABBITMQ_NODENAME=rabbit@localhost",
		"RABBITMQ_NODE_IP_ADDRESS=" + loopback,
		"RABBITMQ_NODE_PORT=" + port,
		"RABBITMQ_DIST_PORT=" + nodePort,
		"RABBITMQ_LOGS=-",
	}
	for key, name := range map[string]string{
		"MNESIA_BASE": "data", "LOG_BASE": "log", "ENABLED_PLUGINS_FILE": "plugins",
		"CONF_ENV_FILE": "env.conf", "CONFIG_FILE": "rabbitmq.conf", "ADVANCED_CONFIG_FILE": "advanced.config",
	} {
		cmd.Env = append(cmd.Env, "RABBITMQ_"+key+"="+filepath.Join(dir, name))
	}
	return cmd, os.WriteFile(filepath.Join(dir, "rabbitmq.conf"), []byte("default_user = crowdpick\ndefault_pass = "+s.password+"\n"), 0o600)
}

func (s *RabbitServer) logIn(addr string) error {
	conn, err := amqp.Dial(s.URLVia(addr))
	if err != nil {
		return err
	}
	return conn.Close()
}

// URLVia is the server's URL through an address, its own or a Proxy's.
func (s *RabbitServer) URLVia(addr string) string {
	return "amqp://crowdpick:" + s.password + "@" + addr + "/"
}

// Broker is the server as a config has it.
func (s *RabbitServer) Broker() config.Broker {
	return config.Broker{Kind: model.ChannelRabbitMQ, URL: config.Secret(s.URLVia(s.Addr))}
}

// TOML is the [brokers.NAME] section of a config.toml that uses the server.
func (s *RabbitServer) TOML(name config.BrokerName) string {
	return fmt.Sprintf("[brokers.%s]\nkind = \"rabbitmq\"\nurl = %q\n", name, s.URLVia(s.Addr))
}

// Channel is a connection of the test's own, to publish and read by.
func (s *RabbitServer) Channel(t testing.TB) *amqp.Channel {
	t.Helper()
	conn, err := amqp.Dial(s.URLVia(s.Addr))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	channel, err := conn.Channel()
	if err != nil {
		t.Fatal(err)
	}
	return channel
}
