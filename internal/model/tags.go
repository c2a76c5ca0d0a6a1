package model

import (
	"slices"
	"strings"
)

// TagKey is what a tag is known by: a tag keeps its spelling, and matches in any case.
func TagKey(tag string) string { return strings.ToLower(tag) }

// HasTag reports whether a tag is among some, in any case.
func HasTag(tags []string, tag string) bool {
	return slices.ContainsFunc(tags, func(own string) bool { return TagKey(own) == TagKey(tag) })
}

// WithTags gives a sorted copy of tags, with those of added that it lacks.
func WithTags(tags, added []string) []string {
	tags = slices.Clone(tags)
	for _, tag := range added {
		if !HasTag(tags, tag) {
			tags = append(tags, tag)
		}
	}
	slices.Sort(tags)
	return tags
}
