// Package failpoint names the places at which the crash test kills the server. Only a build with the
// tag "failpoints" can stop there: in any other, At is empty and the compiler removes its calls.
package failpoint

// Point is a place between two steps that a crash must be able to part.
type Point string

// The points. Those of a file are passed by picks, tag dedups, operations and uploads alike.
const (
	StoreCommitted  Point = "store.committed"
	PickClaimed     Point = "pick.claimed"
	FileSpooled     Point = "file.spooled"
	FileUploaded    Point = "file.uploaded"
	FileRenamed     Point = "file.renamed"
	FileCommitted   Point = "file.committed"
	DedupBegun      Point = "dedup.begun"
	DedupRenamed    Point = "dedup.renamed"
	OperationFilled Point = "operation.filled"
	UploadReserved  Point = "upload.reserved"
	UploadRenamed   Point = "upload.renamed"
	CleanupRemoved  Point = "cleanup.removed"
	ScheduleDue     Point = "schedule.due"
	CutPlanned      Point = "cut.planned"
	FollowPlanned   Point = "follow.planned"
	BatchJournalled Point = "batch.journalled"
	BatchAnswered   Point = "batch.answered"
	OutboxWritten   Point = "outbox.written"
	PushSent        Point = "push.sent"
)

// Points lists every Point.
func Points() []Point {
	return []Point{
		StoreCommitted, PickClaimed, FileSpooled, FileUploaded, FileRenamed, FileCommitted, DedupBegun, DedupRenamed,
		OperationFilled, UploadReserved, UploadRenamed, CleanupRemoved, ScheduleDue, CutPlanned, FollowPlanned,
		BatchJournalled, BatchAnswered, OutboxWritten, PushSent,
	}
}

// The environment variables that a build with the tag reads.
const (
	// EnvPoint is the Point to die at, and EnvSkip how often to pass it first.
	EnvPoint = "CROWDPICK_FAILPOINT"
	EnvSkip  = "CROWDPICK_FAILPOINT_SKIP"
	// EnvShift is how far the server's clock is ahead of the machine's.
	EnvShift = "CROWDPICK_FAILPOINT_SHIFT"
	// EnvStacks is the file to which SIGUSR1 writes every goroutine's stack.
	EnvStacks = "CROWDPICK_FAILPOINT_STACKS"
)

// LastWords and the Point go to standard error before the server dies there.
const LastWords = "dying at failpoint "
