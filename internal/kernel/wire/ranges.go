package wire

import "github.com/fleetline/fleetline/internal/kernel/fault"

// Range is a numeric field and the closed interval that it must lie in.
type Range struct {
	field            string
	value, low, high float64
}

// Between describes a Range.
func Between(field string, value, low, high float64) Range {
	return Range{field, value, low, high}
}

// CheckRanges reports the first field that is out of its range, with prefix before its name.
func CheckRanges(prefix string, ranges ...Range) error {
	for _, r := range ranges {
		if inside := r.value >= r.low && r.value <= r.high; !inside {
			return fault.Field(prefix+r.field, "is %.10g; it must be from %.10g to %.10g", r.value, r.low, r.high)
		}
	}
	return nil
}

// BetweenIfGiven describes the Range of an optional field.
func BetweenIfGiven(field string, value *float64, low, high float64) Range {
	if value == nil {
		return Range{}
	}
	return Between(field, *value, low, high)
}
