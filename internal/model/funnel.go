package model

import "strings"

// PolicyStage is a step of a policy. The reason of everyone whom it stops begins with it and a colon.
type PolicyStage string

// The stages that stop people.
const (
	StageMalformed    PolicyStage = "malformed"
	StageUnsubscribed PolicyStage = "unsubscribed"
	StageQuiet        PolicyStage = "quietPeriod"
	StageRead         PolicyStage = "alreadyRead"
	StageAway         PolicyStage = "notAway"
	StageCap          PolicyStage = "cap"
	StageRank         PolicyStage = "rank"
	StageBestHour     PolicyStage = "bestHour"
	StageTemplate     PolicyStage = "template"
	StageWindow       PolicyStage = "window"
	// StageOther holds those who were skipped by no policy, as for an exclusion list.
	StageOther PolicyStage = "other"
)

// Stages lists every PolicyStage, in order.
var Stages = []PolicyStage{
	StageMalformed, StageUnsubscribed, StageQuiet, StageRead, StageAway, StageCap, StageRank, StageBestHour, StageTemplate, StageWindow, StageOther,
}

// Reason gives the reason of somebody whom the stage stops.
func (s PolicyStage) Reason(why string) string { return string(s) + ": " + why }

// StageOf gives the stage that a skipped person's reason names.
func StageOf(reason string) PolicyStage {
	for _, stage := range Stages {
		if strings.HasPrefix(reason, stage.Reason("")) {
			return stage
		}
	}
	return StageOther
}

// StageCount is how many people a stage stopped, and how many were left after it.
type StageCount struct {
	Stage   PolicyStage `json:"stage"`
	Stopped int64       `json:"stopped"`
	Left    int64       `json:"left"`
}

// PolicyFunnel counts people through all Stages. People is Passed plus all who were stopped.
type PolicyFunnel struct {
	People int64        `json:"people"`
	Stages []StageCount `json:"stages"`
	// Passed have not been stopped. Until a push is over, some of them may still be.
	Passed int64 `json:"passed"`
}

// NewFunnel counts so many people through the stages, by the reasons of the skipped.
func NewFunnel(people int64, reasons []ReasonCount) *PolicyFunnel {
	stopped := map[PolicyStage]int64{}
	for _, reason := range reasons {
		if reason.Outcome == OutcomeSkipped {
			stopped[StageOf(reason.Reason)] += reason.People
		}
	}
	funnel := &PolicyFunnel{People: people, Passed: people}
	for _, stage := range Stages {
		funnel.Passed -= stopped[stage]
		funnel.Stages = append(funnel.Stages, StageCount{stage, stopped[stage], funnel.Passed})
	}
	return funnel
}

// Stopped gives the count of one stage.
func (f PolicyFunnel) Stopped(stage PolicyStage) int64 {
	for _, count := range f.Stages {
		if count.Stage == stage {
			return count.Stopped
		}
	}
	return 0
}

// Messaging is what a push tells its policies.
type Messaging struct {
	// Policy applies beside the channel's.
	Policy PolicyName `json:"policy,omitempty"`
	// Type is that of every row, unless TypeColumn gives each its own.
	Type       MessageType `json:"type,omitempty"`
	TypeColumn string      `json:"typeColumn,omitempty"`
	// NoWait skips those who would have to wait for a window or their best hour.
	NoWait bool `json:"noWait,omitempty"`
}

// DryRunRequest asks what a push of a package would do now under Policy, or under Draft in its place.
type DryRunRequest struct {
	PackageCode PackageCode `json:"packageCode"`
	// Messaging's Policy defaults to the draft's name.
	Messaging
	Draft *PolicySpec `json:"draft,omitempty"`
	// Channel adds its policy.
	Channel ChannelName `json:"channel,omitempty"`
	// Reveal needs an operator and is audited.
	Reveal bool `json:"reveal,omitempty"`
}

// MaxDryRunExamples is how many of the gained, and of the lost, a DryRun shows.
const MaxDryRunExamples = 100

// DryRun is the answer to a DryRunRequest.
type DryRun struct {
	Funnel  PolicyFunnel  `json:"funnel"`
	Reasons []ReasonCount `json:"reasons"`
	// Waiting counts those of the passed who would wait for a window or their best hour.
	Waiting int64 `json:"waiting"`
	// Present is the funnel without the draft, if there is one. Gained pass only with it, and Lost only without.
	Present  *PolicyFunnel `json:"present,omitempty"`
	Gained   Difference    `json:"gained"`
	Lost     Difference    `json:"lost"`
	Columns  []Column      `json:"columns"`
	Revealed bool          `json:"revealed"`
}

// Difference is the people whom only one of two policies lets pass.
type Difference struct {
	People   int64           `json:"people"`
	Examples []StoppedPerson `json:"examples"`
}

// StoppedPerson is a row, and why the other policy stops it.
type StoppedPerson struct {
	Row    []string `json:"row"`
	Reason string   `json:"reason"`
}
