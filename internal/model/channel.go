package model

import (
	"slices"
	"strings"
	"time"
)

// ChannelName is the name of a [channels.NAME] section.
type ChannelName string

// ChannelKind is a way to deliver.
type ChannelKind string

// The kinds of channel.
const (
	ChannelWebhook  ChannelKind = "webhook"
	ChannelFTP      ChannelKind = "ftp"
	ChannelKafka    ChannelKind = "kafka"
	ChannelRabbitMQ ChannelKind = "rabbitmq"
	ChannelSMTP     ChannelKind = "smtp"
)

// ChannelKinds lists every ChannelKind.
var ChannelKinds = []ChannelKind{ChannelWebhook, ChannelFTP, ChannelKafka, ChannelRabbitMQ, ChannelSMTP}

// Channel is what clients are told of a channel.
type Channel struct {
	Name ChannelName `json:"name"`
	Kind ChannelKind `json:"kind"`
	// Target says where it delivers, without any secret.
	Target string `json:"target"`
	// Batch is 0 for a channel that takes a push whole, and Rate, in people a second, 0 without a limit.
	Batch int     `json:"batch"`
	Rate  float64 `json:"rate"`
	// Fields is empty if it sends every column under its own name.
	Fields []MappedField `json:"fields"`
	// Policy stands before all its pushes.
	Policy PolicyName `json:"policy,omitempty"`
	// DefaultFor lists the sources whose packages go here unless another channel is named.
	DefaultFor []QuotaCode `json:"defaultFor"`
	// PausedUntil is set while a strategy has paused it.
	PausedUntil time.Time `json:"pausedUntil,omitzero"`
}

// Lacks gives the columns that the channel's Fields need, and that are not among these.
func (c Channel) Lacks(columns []string) (lacking []string) {
	for _, field := range c.Fields {
		same := func(column string) bool { return strings.EqualFold(column, field.Column) }
		if !slices.ContainsFunc(columns, same) && !slices.ContainsFunc(lacking, same) {
			lacking = append(lacking, field.Column)
		}
	}
	return lacking
}

// MappedField is a package's column, and the name under which a channel gets it.
type MappedField struct {
	Name   string `json:"name"`
	Column string `json:"column"`
}
