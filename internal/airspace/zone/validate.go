package zone

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

// MaxLayerVertices bounds a layer's outline and holes together.
const MaxLayerVertices = 50_000

// A zone's size is bounded because each plan near it is tested against every layer in every period.
const (
	// MaxLayers bounds a zone's layers.
	MaxLayers      = 5000
	maxZonePeriods = 1000 // with their daily windows
	maxNameBytes   = 4096
)

const secondsPerDay = 24 * 60 * 60

// Validate checks a zone, whether a reader or a caller made it.
func (z Zone) Validate() error {
	if z.Identifier == "" {
		return errors.New("it has no identifier")
	}
	if strings.ContainsRune(z.Identifier+z.Name+z.Message+strings.Join(z.Reasons, ""), 0) {
		return errors.New("its text holds a NUL character")
	}
	if !slices.Contains([]Restriction{Prohibited, NeedsAuthorisation, Conditional, Unrestricted}, z.Restriction) {
		return UnknownRestriction(string(z.Restriction))
	}
	if len(z.Layers) == 0 {
		return errors.New("it has no geometry")
	}
	if err := z.checkSize(); err != nil {
		return err
	}
	for i, layer := range z.Layers {
		if _, err := layer.Area(); err != nil {
			return fmt.Errorf("layer %d: %w", i+1, err)
		}
		if err := layer.validateHeights(); err != nil {
			return fmt.Errorf("layer %d: %w", i+1, err)
		}
	}
	for i, period := range z.Periods {
		if err := period.validate(); err != nil {
			return fmt.Errorf("period %d: %w", i+1, err)
		}
	}
	return nil
}

func (z Zone) checkSize() error {
	periods := len(z.Periods)
	for _, period := range z.Periods {
		periods += len(period.Daily)
	}
	switch {
	case len(z.Layers) > MaxLayers:
		return ErrTooManyLayers
	case periods > maxZonePeriods:
		return fmt.Errorf("it has more than %d periods and daily windows", maxZonePeriods)
	case max(len(z.Identifier), len(z.Name)) > maxNameBytes:
		return fmt.Errorf("its identifier or name is longer than %d bytes", maxNameBytes)
	}
	return nil
}

// ErrTooManyLayers refuses a zone of more than MaxLayers.
var ErrTooManyLayers = fmt.Errorf("it has more than %d layers", MaxLayers)

// UnknownRestriction is the error for text that names no Restriction.
func UnknownRestriction(text string) error {
	return fmt.Errorf("the restriction %.40q is not PROHIBITED, REQ_AUTHORISATION, CONDITIONAL or NO_RESTRICTION", text)
}

// Area gives the ground that the layer covers, or says why it has no clear inside.
func (l Layer) Area() (geometry.Area, error) {
	if err := l.ValidateFootprint(); err != nil {
		return geometry.Area{}, err
	}
	if l.Circle != nil {
		return geometry.Area{Centre: l.Circle.Center.Ground(), RadiusMM: geometry.Millimetres(l.Circle.RadiusM)}, nil
	}
	var rings [][]geometry.Ground
	for _, points := range append([][]Point{l.Outline}, l.Holes...) {
		ring := make([]geometry.Ground, len(points))
		for i, point := range points {
			ring[i] = point.Ground()
		}
		rings = append(rings, ring)
	}
	area, err := geometry.NewPolygon(rings...)
	if err != nil {
		return geometry.Area{}, err
	}
	return area, area.CheckSimple()
}

func (l Layer) validateHeights() error {
	isAbove := func(lower, upper *float64) bool { return lower != nil && upper != nil && *lower > *upper }
	switch {
	case l.LowerM != nil && l.LowerAGLM != nil, l.UpperM != nil && l.UpperAGLM != nil:
		return errors.New("it gives one limit both as a W84 height and above the ground")
	case isAbove(l.LowerM, l.UpperM), isAbove(l.LowerAGLM, l.UpperAGLM):
		return errors.New("its lower limit is above its upper limit")
	case isAbove(new(0.0), l.CeilingAGLM):
		return errors.New("its ceiling is below the ground")
	}
	return nil
}

// ValidateFootprint checks the circle or the corners, but not whether the edges cross.
func (l Layer) ValidateFootprint() error {
	points := slices.Concat(l.Outline, slices.Concat(l.Holes...))
	switch maxRadiusM := geometry.Metres(geometry.MaxAreaRadiusMM); {
	case l.Circle != nil && len(points) > 0:
		return errors.New("it has both a circle and an outline")
	case l.Circle != nil && !(l.Circle.RadiusM > 0 && l.Circle.RadiusM <= maxRadiusM):
		return fmt.Errorf("a radius of %v m is not between 0 and %.0f km", l.Circle.RadiusM, maxRadiusM/1000)
	case l.Circle != nil:
		return l.Circle.Center.Validate()
	case len(l.Outline) < 3:
		return errors.New("its outline has fewer than three corners")
	case len(points) > MaxLayerVertices:
		return fmt.Errorf("it has more than %d corners", MaxLayerVertices)
	}
	for _, point := range points {
		if err := point.Validate(); err != nil {
			return err
		}
	}
	return nil
}

func (p Period) validate() error {
	if !p.End.IsZero() && p.End.Before(p.Start) {
		return errors.New("it ends before it starts")
	}
	for _, window := range p.Daily {
		switch {
		case slices.ContainsFunc(window.Days, func(day time.Weekday) bool { return day < time.Sunday || day > time.Saturday }):
			return errors.New("days must be from 0 (Sunday) to 6")
		case window.StartS < 0 || window.StartS > secondsPerDay || window.DurationS <= 0 || window.DurationS > secondsPerDay:
			return errors.New("a daily window must start within the day and last at most a day")
		case max(window.UTCOffsetS, -window.UTCOffsetS) > secondsPerDay:
			return errors.New("a UTC offset cannot exceed a day")
		}
	}
	return nil
}
