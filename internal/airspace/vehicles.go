package airspace

import (
	"cmp"
	"context"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// VehicleProfile is what a project has said of one of its vehicles, so that its plans need not.
type VehicleProfile struct {
	ID               string   `json:"id"`
	Class            string   `json:"class,omitempty"`
	BatteryPctPerMin *float64 `json:"battery_pct_per_min,omitzero"`
	flight.Profile
}

// VehicleRequest sets the fields that it gives, and keeps the rest of the vehicle's profile.
type VehicleRequest struct {
	VehicleProfile
	Replace bool `json:"replace,omitzero" doc:"Forgets the fields that are left out."`
}

// VehicleSaved is the whole profile after a VehicleRequest.
type VehicleSaved struct {
	VehicleProfile
	once.Flag
}

// VehicleList is a page of profiles, by id.
type VehicleList struct {
	Vehicles []VehicleProfile `json:"vehicles"`
	Cursor   string           `json:"cursor,omitempty"`
}

// or fills in what the profile leaves out from another.
func (p VehicleProfile) or(other VehicleProfile) VehicleProfile {
	p.Class, p.BatteryPctPerMin = cmp.Or(p.Class, other.Class), cmp.Or(p.BatteryPctPerMin, other.BatteryPctPerMin)
	p.Profile = p.Or(other.Profile)
	return p
}

// complete fills in what a plan leaves out of its vehicle.
func (p VehicleProfile) complete(v flight.Vehicle) (flight.Vehicle, error) {
	both := VehicleProfile{Class: v.Class, BatteryPctPerMin: v.BatteryPctPerMin, Profile: v.Profile}.or(p)
	v.Class, v.BatteryPctPerMin, v.Profile = both.Class, both.BatteryPctPerMin, both.Profile
	if v.Class == "" {
		return v, fault.Field("vehicle.class", "is required, unless the vehicle's profile has one")
	}
	return v, checkCruise("vehicle.", v.Profile)
}

// checkCruise is for a whole profile, whose two speeds may have been given at different times.
func checkCruise(prefix string, p flight.Profile) error {
	if p.MaxSpeedMPS > 0 && p.CruiseSpeedMPS > p.MaxSpeedMPS {
		return fault.Field(prefix+"cruise_speed_mps", "would be %g, which is above the vehicle's max_speed_mps of %g", p.CruiseSpeedMPS, p.MaxSpeedMPS)
	}
	return nil
}

func (p VehicleProfile) checked() (checked VehicleProfile, err error) {
	if p.ID, err = wire.Label("id", p.ID, flight.MaxNameBytes); err != nil {
		return p, err
	}
	if p.Class, err = wire.OptionalLabel("class", p.Class, flight.MaxNameBytes); err != nil {
		return p, err
	}
	return p, cmp.Or(p.Check(""), wire.CheckRanges("", wire.BetweenIfGiven("battery_pct_per_min", p.BatteryPctPerMin, 0, 100)))
}

// SaveVehicle adds or changes a vehicle's profile. Routes that are already booked keep the one that
// they were proved with.
func (s *Service) SaveVehicle(ctx context.Context, caller scope.Caller, key string, request VehicleRequest) (VehicleSaved, error) {
	call, err := beginWrite(caller, scope.Fly, key, "vehicles.save", request)
	if err != nil {
		return VehicleSaved{}, err
	}
	given, err := request.checked()
	if err != nil {
		return VehicleSaved{}, err
	}
	return write(ctx, s, call, func(tx Tx) (VehicleSaved, error) {
		stored, err := tx.Vehicle(ctx, caller.Tenant, caller.Project, given.ID)
		if err != nil {
			return VehicleSaved{}, err
		}
		profile := given
		if stored != nil && !request.Replace {
			profile = given.or(*stored)
		}
		if err := checkCruise("", profile.Profile); err != nil {
			return VehicleSaved{}, err
		}
		return VehicleSaved{VehicleProfile: profile}, tx.PutVehicle(profile, event.New(caller, "vehicle.saved", profile.ID, s.Now()))
	})
}

// RemoveVehicle forgets a vehicle's profile.
func (s *Service) RemoveVehicle(ctx context.Context, caller scope.Caller, key, id string) (Removed, error) {
	call, err := beginWrite(caller, scope.Fly, key, "vehicles.remove", id)
	if err != nil {
		return Removed{}, err
	}
	return write(ctx, s, call, func(tx Tx) (Removed, error) {
		if _, err := ownVehicle(ctx, tx, caller, id); err != nil {
			return Removed{}, err
		}
		return Removed{ID: id}, tx.DeleteVehicle(id, event.New(caller, "vehicle.removed", id, s.Now()))
	})
}

// Vehicle returns the profile of one of the project's vehicles.
func (s *Service) Vehicle(ctx context.Context, caller scope.Caller, id string) (VehicleProfile, error) {
	if err := caller.Require(scope.Read); err != nil {
		return VehicleProfile{}, err
	}
	return ownVehicle(ctx, s.Store, caller, id)
}

func ownVehicle(ctx context.Context, from VehicleReader, caller scope.Caller, id string) (VehicleProfile, error) {
	profile, err := from.Vehicle(ctx, caller.Tenant, caller.Project, id)
	if err != nil {
		return VehicleProfile{}, err
	}
	if profile == nil {
		return VehicleProfile{}, fault.Missing("vehicle %q", id)
	}
	return *profile, nil
}

// Vehicles lists the project's profiles.
func (s *Service) Vehicles(ctx context.Context, caller scope.Caller, page Page) (VehicleList, error) {
	if err := caller.Require(scope.Read); err != nil {
		return VehicleList{}, err
	}
	profiles, more, err := s.Store.Vehicles(ctx, caller.Tenant, caller.Project, page)
	return VehicleList{Vehicles: profiles, Cursor: nextCursor(profiles, more, func(p VehicleProfile) string { return p.ID })}, err
}
