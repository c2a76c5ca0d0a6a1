package dedup

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// mappedSlots is the size from which slots are kept outside Go's heap. On the heap, the collector
// would let as much garbage pile up again, and every lookup would miss the TLB for want of huge pages.
const mappedSlots = 4096

func allocate(slots int) ([]Hash, error) {
	if slots < mappedSlots {
		return make([]Hash, slots), nil
	}
	region, err := unix.Mmap(-1, 0, slots*hashBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, err
	}
	_ = unix.Madvise(region, unix.MADV_HUGEPAGE) // Small pages are only slower.
	return unsafe.Slice((*Hash)(unsafe.Pointer(&region[0])), slots), nil
}

func release(slots []Hash) {
	if len(slots) >= mappedSlots {
		_ = unix.Munmap(unsafe.Slice((*byte)(unsafe.Pointer(&slots[0])), len(slots)*hashBytes)) // It fails only for what was never mapped.
	}
}
