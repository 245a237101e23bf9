package mavlink

import (
	"errors"
	"fmt"
	"net"
	"sync"
	"time"
)

const (
	// Autopilots send their state each second, so after rollCall all have been heard, and whether they are in the air.
	rollCall = 1500 * time.Millisecond
	// fixInterval thins a fast stream to five fixes a second.
	fixInterval = 190 * time.Millisecond
)

// Heard is what a stream has told of one vehicle.
type Heard struct {
	Vehicle
	System uint8
	// Since is when InAir last changed.
	Since time.Time
	Last  Fix
	// Fixes are those that have not been taken yet.
	Fixes []Fix
}

// Stream follows one vehicle among the datagrams that reach a socket. A fix has the time of its arrival.
type Stream struct {
	mu      sync.Mutex
	systems [256]Heard
	// system is the one that is followed, or 0 until that is known.
	system       uint8
	firstHeardAt time.Time
}

// Listen reads a socket until it is closed. System 0 stands for the only vehicle that is heard.
func Listen(socket net.PacketConn, system uint8) *Stream {
	s := &Stream{system: system}
	go func() {
		datagram := make([]byte, 1<<16)
		for {
			size, _, err := socket.ReadFrom(datagram)
			if errors.Is(err, net.ErrClosed) {
				return
			}
			s.hear(datagram[:size], time.Now())
		}
	}()
	return s
}

func (s *Stream) hear(datagram []byte, at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, message := range Messages(datagram) {
		if s.system != 0 && message.System != s.system {
			continue
		}
		heard := &s.systems[message.System]
		wasInAir := heard.InAir
		fix, placed := heard.Hear(message, at)
		if heard.System = message.System; heard.InAir != wasInAir {
			heard.Since = at
		}
		if heard.Known && s.firstHeardAt.IsZero() {
			s.firstHeardAt = at
		}
		if placed && at.Sub(heard.Last.Time) >= fixInterval {
			heard.Last, heard.Fixes = fix, append(heard.Fixes, fix)
		}
	}
}

// Take gives what is known of the vehicle, with its new fixes. It fails if there are several to choose from.
func (s *Stream) Take(now time.Time) (Heard, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.firstHeardAt.IsZero() || now.Sub(s.firstHeardAt) < rollCall {
		return Heard{}, nil
	}
	if s.system == 0 {
		var known []int
		for system, heard := range s.systems {
			if heard.Known {
				known = append(known, system)
			}
		}
		if len(known) > 1 {
			return Heard{}, fmt.Errorf("the stream has several vehicles, with the system ids %v", known)
		}
		s.system = uint8(known[0])
	}
	heard := s.systems[s.system]
	s.systems[s.system].Fixes = nil
	return heard, nil
}
