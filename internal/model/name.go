package model

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxNameLength bounds the names of rules, packages and operators, in letters.
const MaxNameLength = 200

// CleanName trims a name, and refuses one that is empty, too long or holds a control character.
func CleanName(field, name string) (string, error) {
	name = strings.TrimSpace(name)
	switch {
	case name == "":
		return "", Invalid(field, "is missing; give a name")
	case utf8.RuneCountInString(name) > MaxNameLength:
		return "", Invalid(field, "is longer than %d letters; shorten it", MaxNameLength)
	case strings.ContainsFunc(name, unicode.IsControl):
		return "", Invalid(field, "%s holds a control character; remove it", Quote(name))
	}
	return name, nil
}

// CleanTags gives tags trimmed, in order and each once.
func CleanTags(field string, tags []string) (clean []string, err error) {
	if len(tags) > MaxTags {
		return nil, Invalid(field, "has over %d tags, which is the limit; give fewer", MaxTags)
	}
	for _, tag := range tags {
		if tag, err = CleanName(field, tag); err != nil {
			return nil, err
		}
		clean = append(clean, tag)
	}
	return WithTags(nil, clean), nil
}
