package policy

import (
	"strings"
	"testing"
)

func TestValidateNamesTheField(t *testing.T) {
	if err := Default().Validate(); err != nil {
		t.Fatal(err)
	}
	for field, spoil := range map[string]func(*Policy){
		"policy.horizontal_separation_m": func(p *Policy) { p.HorizontalSeparationM = 0 },
		"policy.late_departure_s":        func(p *Policy) { p.LateDepartureS = MaxLateDeparture.Seconds() + 1 },
		"policy.maneuvers[1].id":         func(p *Policy) { p.Maneuvers[1].ID = p.Maneuvers[0].ID },
		"policy.maneuvers[0] changes":    func(p *Policy) { p.Maneuvers[0].ClimbM = 0 },
		"policy.maneuvers[2].delay_s":    func(p *Policy) { p.Maneuvers[2].DelayS = -1 },
	} {
		spoiled := Default()
		spoil(&spoiled)
		if err := spoiled.Validate(); err == nil || !strings.HasPrefix(err.Error(), field) {
			t.Errorf("want an error about %s, got %v", field, err)
		}
	}
}
