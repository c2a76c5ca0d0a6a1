package model

import "fmt"

// Language is what the console is shown in.
type Language string

// The languages.
const (
	English Language = "en"
	Chinese Language = "zh"
)

// Check refuses a language that the console does not speak.
func (l Language) Check() error {
	if l != English && l != Chinese {
		return fmt.Errorf("%s is not a language of the console; use %q or %q", Quote(string(l)), English, Chinese)
	}
	return nil
}
