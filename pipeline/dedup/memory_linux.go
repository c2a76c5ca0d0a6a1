package dedup

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// mappedSlots is the size from which slots are kept outside Go's heap. On the heap, the collector
// would let as much garbage pile up again, and every lookup would miss the TLB for want of huge pages.
const mappedSlots = 4096

// Allocate gives zeroed slots of a type without pointers.
func Allocate[T any](slots int) ([]T, error) {
	if slots < mappedSlots {
		return make([]T, slots), nil
	}
	var slot T
	region, err := unix.Mmap(-1, 0, slots*int(unsafe.Sizeof(slot)), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, err
	}
	_ = unix.Madvise(region, unix.MADV_HUGEPAGE) // Small pages are only slower.
	return unsafe.Slice((*T)(unsafe.Pointer(&region[0])), slots), nil
}

// Release gives back all of what Allocate gave.
func Release[T any](slots []T) {
	if len(slots) >= mappedSlots {
		_ = unix.Munmap(unsafe.Slice((*byte)(unsafe.Pointer(&slots[0])), len(slots)*int(unsafe.Sizeof(slots[0])))) // It fails only for what was never mapped.
	}
}
