package demo

import (
	"context"
	"fmt"
	"net/http"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace/episode"
	"github.com/fleetline/fleetline/internal/demo/broker"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

const (
	climb  = "MANEUVER-03"
	hold   = "MANEUVER-07"
	bypass = "MANEUVER-11"
)

// inventedEpisode is an invented episode, and its reviewer's verdict if it has one.
type inventedEpisode struct {
	id, title, region, class, maneuver string
	encounter                          episode.Encounter
	verdict, reason                    string
}

func encounter(angleDeg, closingMPS, windKn, batteryPct, otherBatteryPct float64) episode.Encounter {
	return episode.Encounter{
		MergeAngleDeg: angleDeg, ClosingSpeedMPS: closingMPS, CrosswindKn: windKn, BatteryPct: batteryPct, OtherBatteryPct: otherBatteryPct,
	}
}

var inventedEpisodes = []inventedEpisode{
	// These three resemble the race most, but are never recalled for it: one has another
	// vehicle class, one another region, and one was rejected.
	{"MEM-1204", "Heavy lifter climbs over a right-angle merge", broker.HomeRegion, "heavy-lift", climb,
		encounter(86, 18.0, 10.4, 51, 74), episode.VerifiedSafe, "Both logs show 38 m between them."},
	{"MEM-1150", "Right-angle merge over a harbour", "eu-west-1", vehicleClass, climb,
		encounter(85, 17.9, 11.0, 44, 70), episode.VerifiedSafe, "The climb ended well before the crossing."},
	{"MEM-1388", "Climb on a nearly flat battery", broker.HomeRegion, vehicleClass, climb,
		encounter(89, 19.1, 14.2, 17, 21), episode.Rejected, "The climb took the battery below its floor."},

	{"MEM-2041", "Crosswind merge, cleared by climbing", broker.HomeRegion, vehicleClass, climb,
		encounter(84, 17.6, 9.8, 46, 72), episode.VerifiedSafe, "Separation held throughout, with no delay."},
	{"MEM-1876", "Gusty merge, waited out", broker.HomeRegion, vehicleClass, hold,
		encounter(72, 12.4, 21.5, 68, 71), episode.VerifiedSafe, "The hover stayed within 3 m of its point."},
	{"MEM-1509", "Nearly head-on, cleared by climbing", broker.HomeRegion, vehicleClass, climb,
		encounter(168, 31.7, 6.1, 77, 79), episode.VerifiedSafe, "The climb began early enough."},
	{"MEM-1642", "Shallow merge in still air, bypassed", broker.HomeRegion, vehicleClass, bypass,
		encounter(41, 8.2, 1.4, 28, 65), episode.VerifiedSafe, "It landed with 21% left."},

	// Once a visitor verifies this one, it is the closest match, and the next race's loser follows it.
	{"MEM-2207", "Right-angle merge, waited out in a crosswind", broker.HomeRegion, vehicleClass, hold,
		encounter(87, 18.5, 11.0, 48, 49), "", ""},
}

func (s *service) seedEpisodes(ctx context.Context) error {
	pilot, reviewer := s.as(heron, "pilot", scope.Fly), s.as(memoryProject, "safety-reviewer", scope.Verify)
	for _, l := range inventedEpisodes {
		report := episode.Report{
			ID: l.id, Title: l.title, Region: l.region, VehicleClass: l.class, ManeuverID: l.maneuver, Encounter: &l.encounter,
			Notes: inventedNote, Provenance: wire.Raw(`{"invented":true}`),
		}
		_, err := pilot.Once("demo/"+l.id).Send(ctx, http.MethodPost, "/v1/episodes", report)
		if err == nil && l.verdict != "" {
			review := client.ReviewRequest{Outcome: l.verdict, Reason: l.reason + " " + inventedNote}
			_, err = reviewer.Once("demo/"+l.id+"/review").ReviewEpisode(ctx, l.id, review)
		}
		if err != nil {
			return fmt.Errorf("file %s: %w", l.id, err)
		}
	}
	return nil
}
