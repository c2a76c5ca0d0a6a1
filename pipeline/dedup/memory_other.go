//go:build !linux

package dedup

func allocate(slots int) ([]Hash, error) { return make([]Hash, slots), nil }

func release([]Hash) {}
