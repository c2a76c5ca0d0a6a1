package model

// ColumnType decides which values a column takes and how they are compared.
type ColumnType string

// The column types.
const (
	TypeText    ColumnType = "text"
	TypeInteger ColumnType = "integer"
	TypeDecimal ColumnType = "decimal"
	// TypeFloat has single precision.
	TypeFloat  ColumnType = "float"
	TypeDouble ColumnType = "double"
	TypeDate   ColumnType = "date"
	// TypeDateTime is a reading of the clock in the database's zone.
	TypeDateTime ColumnType = "datetime"
	// TypeTimestamp is an instant, which the database shows in a zone of its choice.
	TypeTimestamp ColumnType = "timestamp"
	TypeTime      ColumnType = "time"
)

// HasDayAndTime reports whether values of the type have a date and a time of day.
func (t ColumnType) HasDayAndTime() bool { return t == TypeDateTime || t == TypeTimestamp }

// HasDay reports whether values of the type have a date.
func (t ColumnType) HasDay() bool { return t == TypeDate || t.HasDayAndTime() }

// IsNumber reports whether values of the type can be added up.
func (t ColumnType) IsNumber() bool {
	return t == TypeInteger || t == TypeDecimal || t == TypeFloat || t == TypeDouble
}

// Source describes a table of people.
type Source struct {
	QuotaCode QuotaCode `json:"quotaCode"`
	Database  string    `json:"database,omitempty"`
	// Flow is set if the source is picked on the cluster. It then has no common values.
	Flow  FlowName `json:"flow,omitempty"`
	Table string   `json:"table"`
	Key   string   `json:"key"`
	// EstimatedRows is 0 if the database does not say.
	EstimatedRows int64          `json:"estimatedRows"`
	Columns       []SourceColumn `json:"columns"`
	// Sampled is how many rows the CommonValues were counted in. A list has none.
	Sampled int64 `json:"sampled,omitempty"`
	// Error says, in a list, why the source has no Columns now.
	Error string `json:"error,omitempty"`
}

// SourceColumn describes a column of a Source.
type SourceColumn struct {
	Name string     `json:"name"`
	Type ColumnType `json:"type"`
	// Declared is the type in the database's words.
	Declared  string    `json:"declared"`
	Kind      FieldKind `json:"kind"`
	Nullable  bool      `json:"nullable"`
	Indexed   bool      `json:"indexed"`
	Encrypted bool      `json:"encrypted"`
	// CommonValues holds the most frequent first. Keys and personal fields have none.
	CommonValues []CommonValue `json:"commonValues,omitempty"`
}

// CommonValue is a value with how many of the sampled rows hold it.
type CommonValue struct {
	Value string `json:"value"`
	Count int64  `json:"count"`
}

// SourceRef names a source in a request.
type SourceRef struct {
	QuotaCode QuotaCode `query:"quotaCode"`
}

// ExclusionList describes a standing list of people who are not to be picked.
type ExclusionList struct {
	Name   ExcludeName `json:"name"`
	Source QuotaCode   `json:"source,omitempty"`
	File   string      `json:"file,omitempty"`
	Field  string      `json:"field"`
	// Always is true if the list applies to every pick, unasked.
	Always bool `json:"always"`
}
