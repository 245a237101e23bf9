package dates_test

import (
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/search/dates"
)

// now is a Wednesday.
var now = time.Date(2027, time.March, 31, 15, 30, 0, 0, time.UTC)

func TestEachWayOfWritingADate(t *testing.T) {
	for text, want := range map[string]string{
		"the outage of 2023-05-08":               "2023-05-08 2023-05-09",
		"logs at 2023-05-08T10:00:00Z":           "2023-05-08 2023-05-09",
		"invoices 2023-05":                       "2023-05-01 2023-06-01",
		"on 8 May, 2023?":                        "2023-05-08 2023-05-09",
		"the 8th of may 2023":                    "2023-05-08 2023-05-09",
		"on May 8, 2023":                         "2023-05-08 2023-05-09",
		"Sept. 3rd":                              "2026-09-03 2026-09-04",
		"in December 2023":                       "2023-12-01 2024-01-01",
		"what broke in June":                     "2026-06-01 2026-07-01",
		"last June":                              "2026-06-01 2026-07-01",
		"plans in 2021":                          "2021-01-01 2022-01-01",
		"summer of 2022":                         "2022-06-01 2022-09-01",
		"Q4 2022":                                "2022-10-01 2023-01-01",
		"between 3 May 2021 and 9 June 2023":     "2021-05-03 2023-06-10",
		"İ from 2023-05-08 to 2023-05-10":        "2023-05-08 2023-05-11",
		"since 2027-03-02":                       "2027-03-02 2027-03-31",
		"Today":                                  "2027-03-31 2027-04-01",
		"what failed yesterday?":                 "2027-03-30 2027-03-31",
		"the day before yesterday":               "2027-03-29 2027-03-30",
		"this week":                              "2027-03-29 2027-04-05",
		"last  week's deploy":                    "2027-03-22 2027-03-29",
		"last month":                             "2027-02-01 2027-03-01",
		"last quarter":                           "2026-10-01 2027-01-01",
		"last year":                              "2026-01-01 2027-01-01",
		"in the last week":                       "2027-03-24 2027-03-31",
		"the past 3 days":                        "2027-03-28 2027-03-31",
		"two weeks ago":                          "2027-03-15 2027-03-22",
		"on Monday":                              "2027-03-29 2027-03-30",
		"last Wednesday":                         "2027-03-24 2027-03-25",
		"over the weekend":                       "2027-03-27 2027-03-29",
		"may we deploy on port 2022, or v2.14.3": "",
		"the last release":                       "",
		"2023-13-45":                             "",
	} {
		got := ""
		if mentions := dates.Find(text, now); len(mentions) > 0 {
			latest := mentions[0].Periods[len(mentions[0].Periods)-1]
			got = latest.From.Format(time.DateOnly) + " " + latest.To.Format(time.DateOnly)
		}
		if got != want {
			t.Errorf("%q is %q, want %q", text, got, want)
		}
	}
}

func TestADateWithoutAYearIsLookedForInEachRecentYear(t *testing.T) {
	periods := dates.Find("on 29 February", now)[0].Periods
	if len(periods) != 4 || periods[0].From.Year() != 2012 || periods[3].From.Year() != 2024 {
		t.Errorf("got %v", periods)
	}
}
