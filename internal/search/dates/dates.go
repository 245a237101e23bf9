// Package dates finds the periods that an English query names, such as "8 May 2023" or "last week".
// Days begin at midnight UTC, and weeks on Monday.
package dates

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// maxMentions bounds the work that one query can ask for.
	maxMentions = 8
	// yearsBack is how many years a date without a year is looked for in.
	yearsBack = 15
)

// Period is the time from From up to, but not including, To.
type Period struct{ From, To time.Time }

// Mention is one date in a text.
type Mention struct {
	// Start and End are byte offsets in the text.
	Start, End int
	// Periods has one period, or one for each recent year if the text names no year.
	Periods []Period
	// Relative says that the date depends on when the text is read.
	Relative bool
}

const (
	month   = `(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)`
	day     = `(?P<day>\d\d?)(?:st|nd|rd|th)?`
	year    = `(?P<year>(?:19|20)\d\d)`
	count   = `(?P<count>\d{1,3}|an?|one|two|three|four|five|six|seven|eight|nine|ten|few|couple of)`
	unit    = `(?P<unit>hour|day|week|month|quarter|year)`
	weekday = `(?P<weekday>mon|tues|wednes|thurs|fri|satur|sun)day`
)

// form is one way of writing a date.
type form struct {
	pattern  *regexp.Regexp
	read     func(parts, time.Time) []Period
	relative bool
}

func written(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:` + strings.ReplaceAll(pattern, " ", `\s+`) + `)\b`)
}

// forms are tried in order, the most exact first. A bare month or year needs a word before it that
// shows it to be a date, so that "may we deploy" and "port 2022" are not.
var forms = []form{
	{written(year + `[-/](?P<month>\d\d)[-/](?P<day>\d\d)(?:T\d\d)?`), calendarDate, false},
	{written(year + `-(?P<month>0\d|1[012])`), calendarDate, false},
	{written(day + ` (?:of )?` + month + `(?:\.?,? ` + year + `)?`), calendarDate, false},
	{written(month + `\.? ` + day + `(?:(?:,| |, )` + year + `)?`), calendarDate, false},
	{written(month + `\.?,? (?:of )?` + year), calendarDate, false},
	{written(`(?P<season>spring|summer|autumn|fall|winter|q[1-4]),? (?:of )?` + year), season, false},
	{written(`(?:in|during|since|of|from|until|early|mid|late) ` + month), calendarDate, false},
	{written(`(?:in|during|since|from|until|early|mid|late) ` + year), calendarDate, false},
	{written(`(?:last|this) ` + month), latestMonth, true},
	{written(`(?:last|past|previous) ` + count + ` ` + unit + `s?`), untilNow, true},
	{written(`(?:past|(?:in|over|during) the last) ` + unit), untilNow, true},
	{written(count + ` ` + unit + `s? ago`), unitsAgo, true},
	{written(`(?P<which>this|last|previous) ` + unit), thisOrLast, true},
	{written(`(?:last|this|the) weekend`), latestWeekend, true},
	{written(`(?:last|on|since) ` + weekday), latestWeekday, true},
	{written(`day before yesterday`), daysAgo(2), true},
	{written(`yesterday|last night`), daysAgo(1), true},
	{written(`today|tonight|this (?:morning|afternoon|evening)`), daysAgo(0), true},
}

// hints are cheap to look for, and every form has one. Most queries have none, and skip the patterns.
var hints = strings.Fields(`19 20 jan feb mar apr may jun jul aug sep oct nov dec last this past previous ago day night weekend`)

// rangeWords join two dates into the period from the first to the second.
var rangeWords = regexp.MustCompile(`(?i)^\s*(to|until|through|and)\s*$`)

// Find returns the dates in a text, in order. Relative ones are counted from now.
func Find(text string, now time.Time) (mentions []Mention) {
	lower := strings.ToLower(text)
	if !slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
		return nil
	}
	now = now.UTC()
	for _, form := range forms {
		for _, at := range form.pattern.FindAllStringSubmatchIndex(text, maxMentions-len(mentions)) {
			overlaps := func(m Mention) bool { return m.Start < at[1] && at[0] < m.End }
			if periods := form.read(partsOf(form.pattern, text, at), now); len(periods) > 0 && !slices.ContainsFunc(mentions, overlaps) {
				mentions = append(mentions, Mention{at[0], at[1], periods, form.relative})
			}
		}
	}
	slices.SortFunc(mentions, func(a, b Mention) int { return a.Start - b.Start })
	for i, mention := range mentions {
		before := strings.ToLower(text[max(0, mention.Start-len("between ")):mention.End])
		last := &mention.Periods[len(mention.Periods)-1]
		switch {
		case strings.Contains(before, "since") && last.To.Before(now):
			mentions[i].Periods = []Period{{last.From, now}}
		case i+1 < len(mentions) && (strings.Contains(before, "between") || strings.Contains(before, "from")) &&
			rangeWords.MatchString(text[mention.End:mentions[i+1].Start]):
			extend(mention.Periods, mentions[i+1].Periods)
		}
	}
	return mentions
}

// extend stretches each period to the first of the ends that follows it. Where the periods
// name no year, only those within a year of an end are stretched.
func extend(periods, ends []Period) {
	for i, period := range periods {
		at := slices.IndexFunc(ends, func(end Period) bool { return end.To.After(period.To) })
		if at >= 0 && (len(periods) == 1 || ends[at].From.Before(period.From.AddDate(1, 0, 0))) {
			periods[i].To = ends[at].To
		}
	}
}

// parts holds the named groups of a match, in lower case.
type parts map[string]string

func partsOf(pattern *regexp.Regexp, text string, at []int) parts {
	found := parts{}
	for i, name := range pattern.SubexpNames() {
		if at[2*i] >= 0 {
			found[name] = strings.ToLower(text[at[2*i]:at[2*i+1]])
		}
	}
	return found
}

var numberWords = map[string]int{
	"a": 1, "an": 1, "one": 1, "two": 2, "couple of": 2, "three": 3, "few": 3,
	"four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10,
}

// number returns a part as a number, or 0 if it is absent.
func (p parts) number(name string) int {
	if number, err := strconv.Atoi(p[name]); err == nil {
		return number
	}
	return numberWords[p[name]]
}

func (p parts) month() time.Month {
	if name := p["month"]; len(name) >= len("jan") {
		parsed, _ := time.Parse("Jan", name[:3]) // the pattern admits only months
		return parsed.Month()
	}
	return time.Month(p.number("month"))
}
