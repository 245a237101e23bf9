package episode

import "testing"

func cosine(a, b Encounter) (dot float32) {
	theirs := b.Features().Values
	for i, value := range a.Features().Values {
		dot += value * theirs[i]
	}
	return dot
}

func TestLikenessFallsAsAnyOneFeatureDeparts(t *testing.T) {
	base := Encounter{MergeAngleDeg: 84, ClosingSpeedMPS: 18, CrosswindKn: 10, BatteryPct: 40, OtherBatteryPct: 40}
	if self := cosine(base, base); self < 0.9999 || self > 1.0001 {
		t.Fatalf("an encounter's likeness to itself is %v", self)
	}
	for name, depart := range map[string]func(*Encounter){
		"angle":           func(e *Encounter) { e.MergeAngleDeg += 9 },
		"closing speed":   func(e *Encounter) { e.ClosingSpeedMPS += 5 },
		"crosswind":       func(e *Encounter) { e.CrosswindKn += 4 },
		"battery":         func(e *Encounter) { e.BatteryPct += 6 },
		"other battery":   func(e *Encounter) { e.OtherBatteryPct += 6 },
		"vertical offset": func(e *Encounter) { e.VerticalOffsetM += 3 },
	} {
		other := base
		for range 10 {
			before := cosine(base, other)
			depart(&other)
			if after := cosine(base, other); after >= before {
				t.Errorf("%s: likeness went from %v to %v at %+v", name, before, after, other)
			}
		}
	}
}
