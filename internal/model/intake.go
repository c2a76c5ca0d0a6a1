package model

import "time"

// MaxUploadBytes bounds an uploaded file.
const MaxUploadBytes = 2 << 30

// UploadID names a file that has been uploaded and is not yet a package.
type UploadID string

// UploadOptions are the fields beside "file" in an upload's form.
type UploadOptions struct {
	Encoding string `query:"encoding"`
	Sheet    string `query:"sheet"`
	// HasHead is "true" or "false" to say whether the file has a header, and "" to let crowdpick judge.
	HasHead string `query:"hasHead"`
	// With a PackageName the upload is saved at once, as SaveUpload would.
	PackageName  string `query:"packageName"`
	KeyField     string `query:"keyField"`
	Operator     string `query:"operator"`
	SkipProblems bool   `query:"skipProblems"`
}

// Upload is what crowdpick makes of an uploaded file. An upload with a packageName is answered with its Package instead.
type Upload struct {
	UploadID UploadID `json:"uploadId"`
	FileName string   `json:"fileName"`
	// Columns and KeyField are proposed, and can be changed on saving.
	Columns  []Column `json:"columns"`
	KeyField string   `json:"keyField"`
	// HasHead says whether a header was found.
	HasHead bool `json:"hasHead"`
	// Records counts the lines that can be read.
	Records int64 `json:"records"`
	// Duplicates counts those of the Records that KeyField would drop.
	Duplicates int64  `json:"duplicates"`
	Sample     Sample `json:"sample"`
	// Problems holds the first of ProblemCount.
	Problems     []Problem `json:"problems"`
	ProblemCount int64     `json:"problemCount"`
	ExpiresAt    time.Time `json:"expiresAt"`
}

// Problem is a line of a file that cannot be read.
type Problem struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// SaidPlain asks for a plain column, where KindPlain leaves the kind to the config. It is never stored.
const SaidPlain FieldKind = "plain"

// SaveUpload makes a package of an upload.
type SaveUpload struct {
	UploadID    UploadID `json:"uploadId"`
	PackageName string   `json:"packageName"`
	// Columns, if given, has one entry for each of the upload's, with the name and kind that it is to have.
	Columns []Column `json:"columns,omitempty"`
	// KeyField is nil for the proposed one, and "" for none.
	KeyField *string `json:"keyField,omitempty"`
	// DistinctFields defaults to the key.
	DistinctFields []string `json:"distinctFields,omitempty"`
	// SkipProblems drops the lines that cannot be read. Without it, one such line refuses the file.
	SkipProblems bool     `json:"skipProblems,omitempty"`
	Tags         []string `json:"tags,omitempty"`
	Operator     string   `json:"operator,omitempty"`
}

// Receive makes a package of a file that another system has put on the FTP server.
type Receive struct {
	PackageName  string   `json:"packageName"`
	FTPPath      string   `json:"ftpPath"`
	PeopleNumber *int64   `json:"peopleNumber"`
	Columns      []Column `json:"columns,omitempty"`
	KeyField     string   `json:"keyField,omitempty"`
	HasHead      *bool    `json:"hasHead,omitempty"`
	Encoding     string   `json:"encoding,omitempty"`
	Tags         []string `json:"tags,omitempty"`
	Operator     string   `json:"operator,omitempty"`
}

// MaxBatch bounds the packages of one OutGenerate.
const MaxBatch = 1000

// OutGenerate asks for a batch of packages from one rule, all or none.
type OutGenerate struct {
	RuleID RuleID `json:"ruleId"`
	// RequestID makes a repeat harmless: it gives the same packages again.
	RequestID string         `json:"requestId"`
	Packages  []BatchPackage `json:"packages"`
	Queueing
}

// BatchPackage is one package of an OutGenerate.
type BatchPackage struct {
	PackageName string `json:"packageName"`
	// Values replaces the value of each of the rule's conditions that has the same operator and field.
	Values ConditionMap `json:"values,omitempty"`
	// MatchFile keeps only those whose MatchField is in that file on the FTP server. MatchField defaults to the source's one phone field.
	MatchFile  string `json:"matchFile,omitempty"`
	MatchField string `json:"matchField,omitempty"`
	// Cut takes the place of the rule's.
	Cut *Cut `json:"cut,omitempty"`
}
