package zonefile

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/zone"
)

const secondsPerDay = 24 * 60 * 60

// applicability is a period as ED-269 and ED-318 write it.
type applicability struct {
	Permanent                  geofile.Scalar
	StartDateTime, EndDateTime geofile.Scalar
	Schedule, DailyPeriod      geofile.List[dailyPeriod]
}

type dailyPeriod struct {
	Day                  geofile.List[geofile.Scalar]
	StartTime, EndTime   geofile.Scalar
	StartEvent, EndEvent geofile.Scalar
}

// periods gives none, which means always, if any of the filed periods is permanent.
func (r *zoneReader) periods(filed []applicability) ([]zone.Period, error) {
	var periods []zone.Period
	isPermanent := false
	for i, entry := range filed {
		period, err := r.period(entry)
		if err != nil {
			return nil, fmt.Errorf("period %d: %w", i+1, err)
		}
		periods = append(periods, period)
		isPermanent = isPermanent || entry.Permanent.Upper() == "YES" || entry.Permanent == "true"
	}
	if isPermanent {
		return nil, nil
	}
	return periods, nil
}

func (r *zoneReader) period(filed applicability) (period zone.Period, err error) {
	if period.Start, err = geofile.ParseOptionalTime(string(filed.StartDateTime)); err != nil {
		return period, fmt.Errorf("start: %w", err)
	}
	if period.End, err = geofile.ParseOptionalTime(string(filed.EndDateTime)); err != nil {
		return period, fmt.Errorf("end: %w", err)
	}
	for _, daily := range slices.Concat(filed.Schedule, filed.DailyPeriod) {
		if daily.StartEvent != "" || daily.EndEvent != "" {
			r.warn(sunSchedule)
			daily = dailyPeriod{}
		}
		window, err := daily.asWindow()
		if err != nil {
			return period, fmt.Errorf("schedule: %w", err)
		}
		period.Daily = append(period.Daily, window)
	}
	return period, nil
}

func (d dailyPeriod) asWindow() (window zone.DailyWindow, err error) {
	if window.Days, err = parseDays(d.Day); err != nil {
		return window, err
	}
	if d.StartTime == "" && d.EndTime == "" {
		window.DurationS = secondsPerDay
		return window, nil
	}
	if window.StartS, window.UTCOffsetS, err = parseTimeOfDay(d.StartTime); err != nil {
		return window, err
	}
	endS, endOffsetS, err := parseTimeOfDay(d.EndTime)
	if err != nil {
		return window, err
	}
	// Publishers write 23:59 for the end of the day, and do not mean to open its last minute.
	if endS >= secondsPerDay-60 {
		endS = secondsPerDay
	}
	window.DurationS = ((endS - endOffsetS) - (window.StartS - window.UTCOffsetS)) % secondsPerDay
	if window.DurationS <= 0 {
		window.DurationS += secondsPerDay
	}
	return window, nil
}

// parseDays gives none for every day.
func parseDays(names []geofile.Scalar) ([]time.Weekday, error) {
	var days []time.Weekday
	for _, name := range names {
		if name.Upper() == "ANY" {
			return nil, nil
		}
		index := slices.IndexFunc([]time.Weekday{0, 1, 2, 3, 4, 5, 6}, func(day time.Weekday) bool {
			return len(name.Upper()) >= 3 && strings.HasPrefix(strings.ToUpper(day.String()), name.Upper())
		})
		if index < 0 {
			return nil, fmt.Errorf("%.40q is not a day such as MON or ANY", name)
		}
		days = append(days, time.Weekday(index))
	}
	return days, nil
}

func parseTimeOfDay(text geofile.Scalar) (secondsAfterMidnight, utcOffsetS int, err error) {
	clock := text.Upper()
	rest, isEndOfDay := strings.CutPrefix(clock, "24")
	if isEndOfDay {
		clock, secondsAfterMidnight = "00"+rest, secondsPerDay
	}
	for _, layout := range []string{"15:04:05Z07:00", "15:04Z07:00", "15:04:05Z0700", "1504Z0700", "15:04:05Z07"} {
		if at, err := time.Parse(layout, clock); err == nil {
			_, utcOffsetS = at.Zone()
			return secondsAfterMidnight + at.Hour()*3600 + at.Minute()*60 + at.Second(), utcOffsetS, nil
		}
	}
	return 0, 0, fmt.Errorf("%.40q is not a time of day with a UTC offset, such as 16:00:00Z", text)
}
