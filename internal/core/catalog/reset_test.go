package catalog_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/catalog"
)

func resetAt(t *testing.T, at, zone string) catalog.Reset {
	return parse(t, fmt.Sprintf("reset: {at: %s, zone: %s}", at, zone)).Reset
}

func TestWhenAPeriodEnds(t *testing.T) {
	for _, c := range [][5]string{
		{"00:00", "UTC", "day", "2028-12-31T00:00:00Z", "2029-01-01T00:00:00Z"},
		{"04:00", "Asia/Tokyo", "day", "2026-05-01T03:59:59+09:00", "2026-05-01T04:00:00+09:00"},
		{"04:00", "Asia/Tokyo", "day", "2026-05-01T04:00:00+09:00", "2026-05-02T04:00:00+09:00"},
		{"04:00", "Asia/Tokyo", "week", "2026-05-04T03:00:00+09:00", "2026-05-04T04:00:00+09:00"},
		{"04:00", "Asia/Tokyo", "week", "2026-05-04T04:00:00+09:00", "2026-05-11T04:00:00+09:00"},
		{"04:00", "Asia/Tokyo", "month", "2028-02-01T04:00:00+09:00", "2028-03-01T04:00:00+09:00"},
		// Days of 23 and 25 hours.
		{"04:00", "America/New_York", "day", "2026-03-07T04:00:00-05:00", "2026-03-08T04:00:00-04:00"},
		{"04:00", "America/New_York", "day", "2026-10-31T04:00:00-04:00", "2026-11-01T04:00:00-05:00"},
		// A time that the clocks skip.
		{"02:30", "America/New_York", "day", "2026-03-08T01:00:00-05:00", "2026-03-08T03:30:00-04:00"},
		{"02:30", "Europe/Berlin", "day", "2026-03-29T01:00:00+01:00", "2026-03-29T03:30:00+02:00"},
		{"23:30", "America/Nuuk", "day", "2026-03-29T00:10:00-01:00", "2026-03-29T00:30:00-01:00"},
		// A time that they show twice.
		{"02:30", "Europe/Berlin", "day", "2026-10-25T02:00:00+02:00", "2026-10-25T02:30:00+02:00"},
		{"02:30", "Europe/Berlin", "day", "2026-10-25T02:00:00+01:00", "2026-10-26T02:30:00+01:00"},
	} {
		moment, err := time.Parse(time.RFC3339, c[3])
		require.NoError(t, err)
		want, err := time.Parse(time.RFC3339, c[4])
		require.NoError(t, err)
		assert.Equal(t, want.UTC(), resetAt(t, c[0], c[1]).End(catalog.Period(c[2]), moment), c)
	}
}

func TestAYearHasOneResetADay(t *testing.T) {
	for _, zone := range []string{"America/Santiago", "America/Havana", "America/Nuuk", "Australia/Lord_Howe", "Europe/London", "Pacific/Kiritimati"} {
		for _, at := range []string{"00:00", "01:30", "02:15", "23:30"} {
			reset := resetAt(t, at, zone)
			start := reset.End(catalog.Day, time.Date(2040, 1, 1, 12, 0, 0, 0, time.UTC))
			end := start
			for range 366 {
				next := reset.End(catalog.Day, end)
				require.InDelta(t, 24, next.Sub(end).Hours(), 1, "%s %s %s", zone, at, end)
				require.Equal(t, next, reset.End(catalog.Day, next.Add(-time.Nanosecond)))
				end = next
			}
			assert.Equal(t, start.AddDate(1, 0, 0), end, "%s %s", zone, at)
		}
	}
}
