package broker

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

const (
	codeKafkaConfig  model.FailureCode = "kafka.config"
	codeKafkaConnect model.FailureCode = "kafka.connect"
	codeKafkaLogin   model.FailureCode = "kafka.login"
	codeKafkaTLS     model.FailureCode = "kafka.tls"
	codeKafkaTopic   model.FailureCode = "kafka.topic"
)

// NewKafka makes a client of a Kafka cluster, with further options. It does not connect.
func NewKafka(settings config.Broker, more ...kgo.Opt) (*kgo.Client, error) {
	options := []kgo.Opt{kgo.SeedBrokers(settings.Addrs...), kgo.ClientID(clientName), kgo.DisableClientMetrics()}
	if settings.TLS {
		trust, err := config.Trusting(settings.CAFile)
		if err != nil {
			return nil, model.Lasting(codeKafkaTLS, err)
		}
		options = append(options, kgo.DialTLSConfig(trust))
	}
	if settings.User != "" {
		options = append(options, kgo.SASL(mechanism(settings)))
	}
	client, err := kgo.NewClient(append(options, more...)...)
	if err != nil {
		return nil, model.Lasting(codeKafkaConfig, fmt.Errorf("%w; check the broker's addrs", err))
	}
	return client, nil
}

func mechanism(settings config.Broker) sasl.Mechanism {
	salted := scram.Auth{User: settings.User, Pass: string(settings.Password)}
	switch settings.SASL {
	case config.SASLScram256:
		return salted.AsSha256Mechanism()
	case config.SASLScram512:
		return salted.AsSha512Mechanism()
	default:
		return plain.Auth{User: settings.User, Pass: string(settings.Password)}.AsMechanism()
	}
}

// FindTopic checks that the cluster answers and has a topic. It creates none.
func FindTopic(ctx context.Context, client *kgo.Client, settings config.Broker, topic string) error {
	request, wanted := kmsg.NewPtrMetadataRequest(), kmsg.NewMetadataRequestTopic()
	wanted.Topic = &topic
	request.Topics = append(request.Topics, wanted)
	response, err := request.RequestWith(ctx, client)
	switch address := Address(settings); {
	case errors.Is(err, kerr.SaslAuthenticationFailed), errors.Is(err, kerr.UnsupportedSaslMechanism):
		return model.Lasting(codeKafkaLogin, fmt.Errorf("%s: %w; check the broker's sasl, user and password", address, err))
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return model.Lasting(codeKafkaTLS, fmt.Errorf("%s: %w; check the broker's addrs and ca_file", address, err))
	case err != nil:
		return model.Passing(codeKafkaConnect, fmt.Errorf("%s: %w; check the broker's addrs, tls and login, and that it is running", address, err))
	}
	for _, found := range response.Topics {
		err = cmp.Or(err, kerr.ErrorForCode(found.ErrorCode))
	}
	if err != nil {
		return &model.Failure{
			Code: codeKafkaTopic, Passing: errors.Is(err, kerr.LeaderNotAvailable),
			Cause: fmt.Errorf("topic %s on %s: %w; create it, and let the broker's user use it", model.Quote(topic), Address(settings), err),
		}
	}
	return nil
}
