package flightfile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

// heightNeeds lists the options without which the route's heights cannot be placed.
func (r route) heightNeeds(options Options) []flightmodel.Need {
	var needs []flightmodel.Need
	if options.AltM == nil {
		if cause := r.whyHeightsAreUnusable(options); cause != "" {
			needs = append(needs, flightmodel.Need{Option: "alt", Cause: cause})
		}
	}

	isLevel := options.AltM != nil || len(needs) > 0
	datumIsGiven := options.Datum != "" || options.HomeAltM != nil
	datumNeed := flightmodel.Need{Option: "altitude_reference", Choices: []string{string(geofile.AMSL), string(geofile.W84)}}
	switch {
	case isLevel && !datumIsGiven:
		datumNeed.Cause = "that height needs a datum"
		needs = append(needs, datumNeed)
	case !isLevel && r.datum == geofile.AboveHome && options.HomeAltM == nil:
		needs = append(needs, flightmodel.Need{Option: "home_alt", Cause: "the file's heights count from the take-off point, whose height above sea level is unknown"})
	case !isLevel && r.datum == "" && r.usualDatum == "" && !datumIsGiven:
		datumNeed.Cause = "the file does not say what its heights count from (if the take-off point, use --home-alt)"
		needs = append(needs, datumNeed)
	}
	return needs
}

func (r route) whyHeightsAreUnusable(options Options) string {
	if item := lacking(r.stops, func(s stop) bool { return s.altM == nil }); item != "" {
		return item + " has no usable height"
	}
	if r.datum == geofile.AboveTerrain {
		if item := lacking(r.stops, func(s stop) bool { _, known := options.groundAt(s); return !known }); item != "" {
			return "the file's heights count from the terrain, and there is no terrain data under " + item + " (`fleetline terrain fetch` adds some, or for level land give --ground-alt)"
		}
	}
	// Map editors write a height of 0 for a line drawn on the ground.
	isDrawnOnGround := !slices.ContainsFunc(r.stops, func(s stop) bool { return *s.altM != 0 })
	if isDrawnOnGround && cmp.Or(r.datum, options.Datum) == "" {
		return "every height in the file is 0"
	}
	return ""
}

// placeHeights leaves every stop with a height in r.datum, which is then W84 or AMSL.
func (r *route) placeHeights(options Options) error {
	if options.AltM != nil {
		r.datum = ""
		for i := range r.stops {
			r.stops[i].altM = options.AltM
		}
	}
	switch {
	case r.datum != "" && options.Datum != "" && r.datum != options.Datum:
		return fmt.Errorf("the file's heights count from %s, but --altitude-reference says %s", r.datum, options.Datum)
	case r.datum == "" && options.Datum != "":
		r.datum = options.Datum
	case r.datum == "" && options.HomeAltM != nil:
		r.datum = geofile.AboveHome
	case r.datum == "":
		r.datum = r.usualDatum
		r.note("heights are read as %s, as the format defines them; if they are not, give --altitude-reference", r.datum)
	}

	if r.datum == geofile.AboveTerrain {
		for i, s := range r.stops {
			groundM, _ := options.groundAt(s)
			r.stops[i].altM = new(groundM + *s.altM)
		}
		r.datum = geofile.AMSL
	}
	if r.datum == geofile.AboveHome {
		for i, s := range r.stops {
			r.stops[i].altM = new(*options.HomeAltM + *s.altM)
		}
		r.datum, r.groundAltM, r.groundIsHomes = geofile.AMSL, options.HomeAltM, true
	}
	return nil
}

// groundAt is the terrain or, where there is none, the level ground that the operator stated.
func (o Options) groundAt(s stop) (altM float64, known bool) {
	if o.Ground != nil {
		altM, known = o.Ground(s.Lat, s.Lon)
	}
	if !known && o.GroundAltM != nil {
		return *o.GroundAltM, true
	}
	return altM, known
}
