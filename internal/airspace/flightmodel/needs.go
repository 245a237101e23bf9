package flightmodel

import (
	"fmt"
	"slices"
	"strings"
)

// IncompleteError says that a file can be flown once some options are given.
type IncompleteError struct {
	Needs []Need
}

// Need is one thing that a file does not say.
type Need struct {
	// Option is the name of the flag or query parameter that supplies it.
	Option  string   `json:"option"`
	Cause   string   `json:"cause"`
	Choices []string `json:"choices,omitempty"`
}

func (e *IncompleteError) Error() string {
	sentences := make([]string, len(e.Needs))
	for i, need := range e.Needs {
		sentences[i] = fmt.Sprintf("%s: give --%s", need.Cause, strings.ReplaceAll(need.Option, "_", "-"))
		if len(need.Choices) > 0 {
			sentences[i] += ` "` + strings.Join(need.Choices, `" or "`) + `"`
		}
	}
	return strings.Join(sentences, "; ")
}

// ask records a need. The flight goes on with a stand-in value, so that all needs are found at once.
func (f *flyer) ask(option, cause string, choices ...string) {
	if !slices.ContainsFunc(f.needs, func(need Need) bool { return need.Option == option }) {
		f.needs = append(f.needs, Need{option, cause, choices})
	}
}

func (f *flyer) note(format string, values ...any) {
	if note := fmt.Sprintf(format, values...); !slices.Contains(f.notes, note) {
		f.notes = append(f.notes, note)
	}
}
