package mavlink

import (
	"encoding/binary"
	"math"
	"time"
)

// Values of the common dialect.
const (
	notAnAutopilot = 8    // MAV_AUTOPILOT_INVALID: a ground station, a camera or a radio
	armedFlag      = 0x80 // MAV_MODE_FLAG_SAFETY_ARMED
	stateActive    = 4    // MAV_STATE_ACTIVE, which the failsafe states follow
	landedUnknown  = 0    // MAV_LANDED_STATE_UNDEFINED
	landedOnGround = 1    // MAV_LANDED_STATE_ON_GROUND
)

// landedStateLife is how long a landed state counts. ArduPilot sends it only while it is asked to.
const landedStateLife = 10 * time.Second

// Fix is where a vehicle was when it was heard.
type Fix struct {
	Lat, Lon float64
	AltAMSLM float64
	Time     time.Time
}

// Vehicle is what has been heard from one system's autopilot. The zero value has heard nothing.
type Vehicle struct {
	// Known means that the autopilot has sent a heartbeat. Until then other messages are ignored.
	Known bool
	Armed bool
	// InAir goes by the autopilot's landed state. Without one, it is armed and no longer standing by.
	InAir bool

	autopilot       uint8
	landedStateTime time.Time
}

// Hear takes in one of the system's messages, and gives the fix if it holds one.
func (v *Vehicle) Hear(m Message, at time.Time) (Fix, bool) {
	if m.id == heartbeat && m.payload[5] != notAnAutopilot && !v.Known {
		v.Known, v.autopilot = true, m.component
	}
	if !v.Known || m.component != v.autopilot {
		return Fix{}, false
	}
	switch m.id {
	case heartbeat:
		v.Armed = m.payload[6]&armedFlag != 0
		if at.Sub(v.landedStateTime) > landedStateLife {
			v.InAir = v.Armed && m.payload[7] >= stateActive
		}
	case extendedSysState:
		if landed := m.payload[1]; landed != landedUnknown {
			v.InAir, v.landedStateTime = landed != landedOnGround, at
		}
	case globalPositionInt:
		field := func(offset int) float64 { return float64(int32(binary.LittleEndian.Uint32(m.payload[offset:]))) }
		fix := Fix{Lat: field(4) / 1e7, Lon: field(8) / 1e7, AltAMSLM: field(12) / 1000, Time: at}
		// An autopilot that does not know where it is sends zeros, or the largest number.
		return fix, (fix.Lat != 0 || fix.Lon != 0) && math.Abs(fix.Lat) <= 90 && math.Abs(fix.Lon) <= 180
	}
	return Fix{}, false
}
