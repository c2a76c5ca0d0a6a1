package channel

import (
	"errors"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

// Open makes the Sender of a configured channel. It does not connect.
func Open(cfg *config.Config, name model.ChannelName) (Sender, error) {
	return nil, errors.ErrUnsupported
}
