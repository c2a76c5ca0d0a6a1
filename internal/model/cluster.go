package model

// FlowName is the name of an Azkaban flow, and of its queue.
type FlowName string

// ExecID is Azkaban's number for one run of a flow.
type ExecID int64

// Engine is what runs a payload's SQL.
type Engine string

// The engines. SQLite stands in for Spark in the demo and in tests.
const (
	EngineSpark  Engine = "spark"
	EngineSQLite Engine = "sqlite"
)

// Execution is an attempt's run on the cluster.
type Execution struct {
	Flow    FlowName `json:"flow"`
	Project string   `json:"project"`
	// Token is submitted with it, so that it can be found again if Azkaban's reply is lost.
	Token string `json:"token"`
	// ExecID is 0 until Azkaban is known to have accepted it.
	ExecID ExecID `json:"execId,omitempty"`
	// FTPPath is where the executor puts its file, and Lists is how many lists lie beside it.
	FTPPath string `json:"ftpPath"`
	Lists   int    `json:"lists,omitempty"`
	// Report is how it ended. With a report of success the slot is free, and the file is being checked.
	Report *Callback `json:"report,omitempty"`
}

// Callback is an executor's report of how an attempt ended.
type Callback struct {
	PackageCode PackageCode `json:"packageCode"`
	// Attempt is 0 for the current one.
	Attempt      int    `json:"attempt,omitempty"`
	Success      *bool  `json:"success"`
	FTPPath      string `json:"ftpPath,omitempty"`
	PeopleNumber *int64 `json:"peopleNumber,omitempty"`
	Remark       string `json:"remark,omitempty"`
}

// Succeeded reports whether there is a report, and it is of success.
func (c *Callback) Succeeded() bool { return c != nil && c.Success != nil && *c.Success }

// SameOutcome reports whether two reports agree in all that both say.
func (c *Callback) SameOutcome(other Callback) bool {
	return c.Succeeded() == other.Succeeded() && (c.PeopleNumber == nil || other.PeopleNumber == nil || *c.PeopleNumber == *other.PeopleNumber)
}

// The names of the flow parameters that are submitted.
const (
	// PayloadParameter holds the Payload, as Base64 of its JSON.
	PayloadParameter = "extra_param"
	TokenParameter   = "crowdpick_token"
)

// CodeView is the view under which a Payload's SQL reads the value of its Code.
const CodeView = "crowdpick_code"

// Payload tells an executor what to do. Anyone who can read the project sees it, so it holds no secret.
type Payload struct {
	PackageCode   PackageCode   `json:"packageCode"`
	Attempt       int           `json:"attempt"`
	ConditionType ConditionType `json:"conditionType"`
	Engine        Engine        `json:"engine"`
	// Timezone is the session's: an IANA name, or an offset such as "+08:00".
	Timezone string `json:"timezone"`
	// Lists and Code are made into views first.
	Lists []PayloadList `json:"lists,omitempty"`
	Code  string        `json:"code,omitempty"`
	// SQL gives the file's records, in order. Its columns are SelectFields.
	SQL          string   `json:"sql"`
	SelectFields []string `json:"selectFields"`
	// DistinctFields is what SQL has deduplicated by.
	DistinctFields []string `json:"distinctFields"`
	HasHead        bool     `json:"hasHead"`
	FTPPath        string   `json:"ftpPath"`
	// DropsSQL gives the key, the reason and the matched value of those whom SQL leaves out. Its file has no header.
	DropsSQL    string `json:"dropsSql,omitempty"`
	DropsPath   string `json:"dropsPath,omitempty"`
	CallbackURL string `json:"callbackUrl"`
}

// PayloadList is a CSV file of one column and no header, to be read as a view with the text column "value".
type PayloadList struct {
	View    string `json:"view"`
	FTPPath string `json:"ftpPath"`
	// Values is how many records the file has.
	Values int64 `json:"values"`
}

// LogRequest names an attempt of a package, or with 0 its latest.
type LogRequest struct {
	PackageRef
	Attempt int `query:"attempt"`
}

// JobLog is the end of an execution's log, with personal values masked.
type JobLog struct {
	Attempt int    `json:"attempt"`
	ExecID  ExecID `json:"execId"`
	// Status is Azkaban's word, such as "RUNNING".
	Status string `json:"status"`
	Text   string `json:"text"`
}
