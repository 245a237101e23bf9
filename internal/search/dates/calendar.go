package dates

import (
	"slices"
	"time"
)

func midnight(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// add moves a time by a number of units.
func add(t time.Time, count int, unit string) time.Time {
	switch unit {
	case "hour":
		return t.Add(time.Duration(count) * time.Hour)
	case "day":
		return t.AddDate(0, 0, count)
	case "week":
		return t.AddDate(0, 0, 7*count)
	case "month":
		return t.AddDate(0, count, 0)
	case "quarter":
		return t.AddDate(0, 3*count, 0)
	}
	return t.AddDate(count, 0, 0)
}

// unitsBefore returns the whole day, week or other unit that lies count of them before the one holding t.
func unitsBefore(t time.Time, count int, unit string) []Period {
	year, month, day := t.Date()
	start := map[string]time.Time{
		"hour":    t.Truncate(time.Hour),
		"day":     midnight(year, month, day),
		"week":    midnight(year, month, day-(int(t.Weekday())+6)%7),
		"month":   midnight(year, month, 1),
		"quarter": midnight(year, month-(month-1)%3, 1),
		"year":    midnight(year, time.January, 1),
	}[unit]
	return []Period{{add(start, -count, unit), add(start, 1-count, unit)}}
}

// calendarDate reads a year, a month or a day. It returns nothing for a day that does not exist.
func calendarDate(p parts, now time.Time) (periods []Period) {
	unit, month, day := "day", p.month(), p.number("day")
	if p["day"] == "" {
		unit, day = "month", 1
	}
	if p["month"] == "" {
		unit, month = "year", time.January
	}
	first, last := p.number("year"), p.number("year")
	if first == 0 {
		first, last = now.Year()-yearsBack, now.Year()
	}
	for year := first; year <= last; year++ {
		from := midnight(year, month, day)
		if from.Month() == month && from.Day() == day && (first == last || from.Before(now)) {
			periods = append(periods, Period{from, add(from, 1, unit)})
		}
	}
	return periods
}

// season reads a quarter, or a season of the northern hemisphere.
func season(p parts, _ time.Time) []Period {
	firstMonth := map[string]time.Month{
		"q1": 1, "q2": 4, "q3": 7, "q4": 10, "spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12,
	}[p["season"]]
	from := midnight(p.number("year"), firstMonth, 1)
	period := Period{from, add(from, 1, "quarter")}
	if p["season"] == "winter" { // a year has a winter at each end
		return []Period{{add(period.From, -1, "year"), add(period.To, -1, "year")}, period}
	}
	return []Period{period}
}

func latestMonth(p parts, now time.Time) []Period {
	months := calendarDate(p, now)
	return months[len(months)-1:]
}

func untilNow(p parts, now time.Time) []Period {
	return []Period{{add(now, -max(1, p.number("count")), p["unit"]), now}}
}

func unitsAgo(p parts, now time.Time) []Period { return unitsBefore(now, p.number("count"), p["unit"]) }

func thisOrLast(p parts, now time.Time) []Period {
	if p["which"] == "this" {
		return unitsBefore(now, 0, p["unit"])
	}
	return unitsBefore(now, 1, p["unit"])
}

func daysAgo(count int) func(parts, time.Time) []Period {
	return func(_ parts, now time.Time) []Period { return unitsBefore(now, count, "day") }
}

// latestBefore returns the last such weekday before today.
func latestBefore(now time.Time, weekday time.Weekday) []Period {
	return unitsBefore(now, 1+(int(now.Weekday()-weekday)+6)%7, "day")
}

func latestWeekday(p parts, now time.Time) []Period {
	return latestBefore(now, time.Weekday(slices.Index([]string{"sun", "mon", "tues", "wednes", "thurs", "fri", "satur"}, p["weekday"])))
}

func latestWeekend(_ parts, now time.Time) []Period {
	saturday := latestBefore(now, time.Saturday)[0]
	return []Period{{saturday.From, add(saturday.To, 1, "day")}}
}
