//go:build !linux

package dedup

// Allocate gives zeroed slots of a type without pointers.
func Allocate[T any](slots int) ([]T, error) { return make([]T, slots), nil }

// Release gives back all of what Allocate gave.
func Release[T any]([]T) {}
