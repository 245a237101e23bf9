package memory

import (
	"math/big"
	"regexp"
	"strings"
)

var (
	amountWithUnit = regexp.MustCompile(`([0-9]{1,30}(?:\.[0-9]{1,30})?) ?(%|[\p{L}]+)`)
	quantityText   = regexp.MustCompile(`^(?:` + amountWithUnit.String() + ` ?)+$`)
	sizeUnit       = regexp.MustCompile(`^(?:([kmgtp])(i?)|(kilo|mega|giga|tera|peta)|(kibi|mebi|gibi|tebi|pebi))?(?:b|bytes?)?$`)
	// bitUnit is Mb or Gb, which is not MB or GB in another case.
	bitUnit = regexp.MustCompile(`^[MGT]b$`)

	unitSeconds = map[string]*big.Rat{}
)

func init() {
	for names, seconds := range map[string]string{
		"ns nanosecond nanoseconds":              "1e-9",
		"us μs microsecond microseconds":         "1e-6",
		"ms msec msecs millisecond milliseconds": "1e-3",
		"s sec secs second seconds":              "1",
		"m min mins minute minutes":              "60",
		"h hr hrs hour hours":                    "3600",
		"d day days":                             "86400",
		"w wk week weeks":                        "604800",
	} {
		for name := range strings.FieldsSeq(names) {
			unitSeconds[name] = exactly(seconds)
		}
	}
}

// quantityMeaning reads a duration such as "1h 30m", a size such as "512 MiB", or a percentage.
func quantityMeaning(text string) (quantity meaning, ok bool) {
	if !quantityText.MatchString(text) {
		return quantity, false
	}
	terms := amountWithUnit.FindAllStringSubmatch(text, -1)
	quantity = durationMeaning(terms)
	if len(terms) > 1 {
		return quantity, quantity.forms != nil
	}
	// Without more to go on, 512m may be either minutes or megabytes.
	amount, unit := exactly(terms[0][1]), terms[0][2]
	size := sizeMeaning(amount, unit)
	quantity.forms, quantity.figures = append(quantity.forms, size.forms...), append(quantity.figures, size.figures...)
	switch {
	case unit == "%", strings.EqualFold(unit, "percent"):
		quantity = meaning{forms: []string{"percent " + amount.RatString()}, figures: []string{figure(amount, "0.01")}}
	case bitUnit.MatchString(unit):
		quantity = meaning{forms: []string{unit + " " + amount.RatString()}}
	}
	quantity.figures = append(quantity.figures, figure(amount, "1"))
	return quantity, quantity.forms != nil
}

// durationMeaning has no forms unless every term has a unit of time. A bare number may count seconds or milliseconds.
func durationMeaning(terms [][]string) meaning {
	seconds := new(big.Rat)
	for _, term := range terms {
		unit, known := unitSeconds[strings.ToLower(term[2])]
		if !known {
			return meaning{}
		}
		seconds.Add(seconds, new(big.Rat).Mul(exactly(term[1]), unit))
	}
	return meaning{forms: []string{"seconds " + seconds.RatString()}, figures: []string{figure(seconds, "1"), figure(seconds, "1000")}}
}

// sizeMeaning has no forms unless the unit is one of size. People write KB for both 1,000 and 1,024
// bytes, so it has a form for each, and agrees with KiB in neither.
func sizeMeaning(amount *big.Rat, unit string) (size meaning) {
	match := sizeUnit.FindStringSubmatch(strings.ToLower(unit))
	if match == nil {
		return size
	}
	prefix, isBinary := match[1]+match[3]+match[4], match[2]+match[4] != ""
	power := 0
	if prefix != "" {
		power = 1 + strings.IndexByte("kmgtp", prefix[0])
	}
	add := func(reading string, base int64) {
		bytes := new(big.Rat).Mul(amount, new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(base), big.NewInt(int64(power)), nil)))
		size.forms, size.figures = append(size.forms, reading+" "+bytes.RatString()), append(size.figures, figure(bytes, "1"))
	}
	if isBinary || power == 0 {
		add("binary bytes", 1024)
	}
	if !isBinary {
		add("decimal bytes", 1000)
		add("customary bytes", 1024)
	}
	return size
}

// figure is the form of the bare number amount × factor.
func figure(amount *big.Rat, factor string) string {
	const maxDecimals = 45
	return "number " + normalNumber(new(big.Rat).Mul(amount, exactly(factor)).FloatString(maxDecimals))
}

func exactly(decimal string) *big.Rat {
	number, _ := new(big.Rat).SetString(decimal) // the callers' patterns admit only decimals
	return number
}
