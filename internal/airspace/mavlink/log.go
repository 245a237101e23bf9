package mavlink

import (
	"encoding/binary"
	"errors"
	"slices"
	"time"
)

// stampBytes is the size of what precedes each frame in a log: Unix microseconds, big-endian.
const stampBytes = 8

// A stamp outside these years is damaged, or from a clock that was never set. No checksum covers it.
const firstYear, lastYear = 2009, 2200

// Flight is one vehicle's time in the air, from take-off to landing.
type Flight struct {
	System uint8
	// Fixes are in rising time, to the millisecond.
	Fixes []Fix
}

// ReadLog finds the flights in a ground station's telemetry log, a .tlog file, in the order of their take-offs.
func ReadLog(data []byte) ([]Flight, error) {
	var flights []Flight
	var systems [256]struct {
		Vehicle
		// flying counts from 1 in flights, and is 0 on the ground.
		flying int
	}
	heard := false
	for offset, message := range Messages(data) {
		at, stamped := stampBefore(data, offset)
		if !stamped {
			continue
		}
		system := &systems[message.System]
		fix, placed := system.Hear(message, at)
		heard = heard || system.Known
		switch {
		case system.Known && !system.InAir:
			system.flying = 0
		case placed:
			if system.flying == 0 {
				flights = append(flights, Flight{System: message.System})
				system.flying = len(flights)
			}
			flights[system.flying-1].Fixes = append(flights[system.flying-1].Fixes, fix)
		}
	}
	for i := range flights {
		slices.SortStableFunc(flights[i].Fixes, func(a, b Fix) int { return a.Time.Compare(b.Time) })
		flights[i].Fixes = slices.CompactFunc(flights[i].Fixes, func(a, b Fix) bool { return a.Time.Equal(b.Time) })
	}
	switch {
	case !heard:
		return nil, errors.New("not a telemetry log: it has no dated MAVLink heartbeat from an autopilot")
	case len(flights) == 0:
		return nil, errors.New("the log has no flight: no vehicle in it sent GLOBAL_POSITION_INT while in the air")
	}
	return flights, nil
}

func stampBefore(data []byte, offset int) (time.Time, bool) {
	if offset < stampBytes {
		return time.Time{}, false
	}
	at := time.UnixMilli(int64(binary.BigEndian.Uint64(data[offset-stampBytes:]) / 1000)).UTC()
	return at, at.Year() >= firstYear && at.Year() <= lastYear
}
