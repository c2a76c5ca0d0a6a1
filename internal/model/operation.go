package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Origin says how a package came to be.
type Origin string

// The origins. OriginPush is some people of a push, and the last four are operations on other packages.
const (
	OriginRule     Origin = "rule"
	OriginSchedule Origin = "schedule"
	OriginRequest  Origin = "request"
	OriginUpload   Origin = "upload"
	OriginReceived Origin = "received"
	OriginPush     Origin = "push"
	OriginCut      Origin = "cut"
	OriginMerge    Origin = "merge"
	OriginExclude  Origin = "exclude"
	OriginDistinct Origin = "distinct"
)

// OperationsQueue is where operations on packages wait.
const OperationsQueue QueueName = "operations"

// The limits of operations.
const (
	MaxInputs = 100
	MaxParts  = 1000
	MaxTags   = 50
)

// Operation is the work that makes one or more packages from others. Its defaults are filled in.
type Operation struct {
	Kind   Origin        `json:"kind"`
	Inputs []PackageCode `json:"inputs"`
	// Without holds the packages whose people an exclusion takes out.
	Without []PackageCode `json:"without,omitempty"`
	// Fields are those by which people are compared.
	Fields []string `json:"fields,omitempty"`
	Cut    *Cut     `json:"cut,omitempty"`
	// First is the first package that it makes, which its others share. Output says which one this is, from 0, of Outputs.
	First   PackageCode `json:"first"`
	Output  int         `json:"output"`
	Outputs int         `json:"outputs"`
}

// Reads lists every package that the operation reads.
func (o Operation) Reads() []PackageCode { return slices.Concat(o.Inputs, o.Without) }

// CutBy is a way to cut a package.
type CutBy string

// The ways to cut.
const (
	CutBySize    CutBy = "size"
	CutByParts   CutBy = "parts"
	CutByPercent CutBy = "percent"
	CutByField   CutBy = "field"
)

// EmptyPart is the remark of a part that has no people.
const EmptyPart = "this part is empty; cut into fewer or larger parts"

// CutWays lists every CutBy.
var CutWays = []CutBy{CutBySize, CutByParts, CutByPercent, CutByField}

// Cut says how a package is divided.
type Cut struct {
	By       CutBy     `json:"by"`
	Size     int64     `json:"size,omitempty"`
	Parts    int       `json:"parts,omitempty"`
	Percents []float64 `json:"percents,omitempty"`
	// Salt defaults to the rule's code, so that a person stays in one group over all its packages.
	Salt string `json:"salt,omitempty"`
	// Field is what a cut by field goes by, and what identifies the person in a cut by percent.
	Field string `json:"field,omitempty"`
}

// TagExclusion drops the people who are in other finished packages with any of the tags.
type TagExclusion struct {
	Tags []string `json:"tags"`
	// WithinDays is 0 for packages of any age.
	WithinDays int      `json:"withinDays,omitempty"`
	Fields     []string `json:"fields,omitempty"`
}

// Queueing is what every request for a queued package may say.
type Queueing struct {
	Priority *Priority `json:"priority,omitempty"`
	Operator string    `json:"operator,omitempty"`
}

// CutRequest asks for a package's parts.
type CutRequest struct {
	PackageCode PackageCode `json:"packageCode"`
	Cut
	Queueing
}

// DistinctRequest asks for a copy of each package without the people of those before it.
type DistinctRequest struct {
	PackageCodes []PackageCode `json:"packageCodes"`
	Fields       []string      `json:"fields,omitempty"`
	Queueing
}

// MergeRequest asks for one package of the people of several.
type MergeRequest struct {
	DistinctRequest
	PackageName string `json:"packageName"`
}

// ExcludeRequest asks for a package without the people of others.
type ExcludeRequest struct {
	PackageCode PackageCode  `json:"packageCode"`
	Without     PackageCodes `json:"without"`
	PackageName string       `json:"packageName"`
	Fields      []string     `json:"fields,omitempty"`
	Queueing
}

// OverlapRequest asks how many people some packages share.
type OverlapRequest struct {
	PackageCodes []PackageCode `json:"packageCodes"`
	Fields       []string      `json:"fields,omitempty"`
}

// Overlap counts different people, by Fields. Rows in which those are all empty are not counted.
type Overlap struct {
	Fields []string `json:"fields"`
	// Union is the people in any of the packages, and Intersection those in all.
	Union        int64          `json:"union"`
	Intersection int64          `json:"intersection"`
	Items        []OverlapCount `json:"items"`
}

// OverlapCount is one package's part in an Overlap.
type OverlapCount struct {
	PackageCode PackageCode `json:"packageCode"`
	PackageName string      `json:"packageName"`
	People      int64       `json:"people"`
	// Only counts those who are in none of the others.
	Only int64 `json:"only"`
}

// TagRequest changes the tags of packages, all or none. Tags are added, and Remove taken off.
type TagRequest struct {
	PackageCodes []PackageCode `json:"packageCodes"`
	Tags         []string      `json:"tags,omitempty"`
	Remove       []string      `json:"remove,omitempty"`
}

// TransferRequest gives packages, all or none, to another operator.
type TransferRequest struct {
	PackageCode  PackageCode   `json:"packageCode,omitempty"`
	PackageCodes []PackageCode `json:"packageCodes,omitempty"`
	Operator     string        `json:"operator"`
}

// FileFormat is a form in which a package can be downloaded.
type FileFormat string

// The formats.
const (
	FormatCSV  FileFormat = "csv"
	FormatXLSX FileFormat = "xlsx"
)

// DownloadRequest asks for a package's people. Format defaults to CSV.
type DownloadRequest struct {
	PackageRef
	Format FileFormat `query:"format"`
}

// Apply checks the request's priority and owner, and gives them to a draft. The owner defaults to the caller.
func (q Queueing) Apply(draft *Package, caller Caller) (err error) {
	if draft.Priority = DefaultPriority; q.Priority != nil {
		draft.Priority = *q.Priority
	}
	if draft.Operator, err = CleanName("operator", cmp.Or(q.Operator, caller.Name)); err != nil {
		return err
	}
	return draft.Priority.Check()
}

// InBatch makes a refusal say which package of a batch it is about. Any other error stays as it is.
func InBatch(index int, err error) error {
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	place := fmt.Sprintf("packages[%d]", index)
	return &Error{Code: refusal.Code, Field: place, Message: place + ": " + refusal.Message}
}
