package catalog

import (
	"cmp"
	"regexp"
	"time"
	_ "time/tzdata" // A container may have no zones of its own.
)

// Period is the time after which a limit starts again.
type Period string

// A week begins on Monday, and a month on its first day.
const (
	Day   Period = "day"
	Week  Period = "week"
	Month Period = "month"
)

// Reset says when a day begins. The zero value is 00:00 UTC.
type Reset struct {
	// Minute counts from midnight, by the clocks of Zone.
	Minute int
	// Zone is empty for UTC.
	Zone string

	location *time.Location
}

// End returns the end of the period that holds a moment, in UTC. It is always later than the moment.
func (r Reset) End(per Period, moment time.Time) time.Time {
	zone := cmp.Or(r.location, time.UTC)
	year, month, day := moment.In(zone).Date()
	// Yesterday's reset is still to come if the clocks have skipped it into today.
	for day--; ; day++ {
		clock := time.Date(year, month, day, 0, r.Minute, 0, 0, time.UTC)
		if per == Week && clock.Weekday() != time.Monday || per == Month && clock.Day() != 1 {
			continue
		}
		if end := firstReading(clock, zone); end.After(moment) {
			return end
		}
	}
}

// firstReading returns when a zone's clocks first show what clock shows in UTC. If they skip that,
// it is when they would have shown it. [time.Date] promises neither.
func firstReading(clock time.Time, zone *time.Location) time.Time {
	offset := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offset(clock.AddDate(0, 0, -1)), offset(clock.AddDate(0, 0, 1))
	if offset(clock.Add(-before)) != before && offset(clock.Add(-after)) == after {
		return clock.Add(-after)
	}
	return clock.Add(-before)
}

// zoneName leaves out files such as "localtime", which differ from machine to machine.
var zoneName = regexp.MustCompile(`^[A-Z]`)

func (v value) reset() (reset Reset) {
	r := v.record("at", "zone")
	if at := r.optional("at"); !at.absent() {
		clock, err := time.Parse("15:04", at.node.Value)
		if err != nil {
			at.mustBe(`a time of day from "00:00" to "23:59"`)
		}
		reset.Minute = 60*clock.Hour() + clock.Minute()
	}
	if zone := r.optional("zone"); !zone.absent() && zone.node.Value != "UTC" {
		var err error
		reset.Zone = zone.node.Value
		if reset.location, err = time.LoadLocation(reset.Zone); err != nil || reset.Zone == "Local" || !zoneName.MatchString(reset.Zone) {
			zone.mustBe("the name of a time zone, such as Asia/Tokyo or UTC")
		}
	}
	return reset
}
