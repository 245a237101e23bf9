package flightfile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

// heightNeeds lists the options without which the route's heights cannot be placed.
func (r route) heightNeeds(options Options) []Need {
	var needs []Need
	if options.AltM == nil {
		if cause := r.whyHeightsAreUnusable(options); cause != "" {
			needs = append(needs, Need{Option: "alt", Cause: cause})
		}
	}

	isLevel := options.AltM != nil || len(needs) > 0
	datumIsGiven := options.Datum != "" || options.HomeAltM != nil
	datumNeed := Need{Option: "altitude_reference", Choices: []string{string(geofile.AMSL), string(geofile.W84)}}
	switch {
	case isLevel && !datumIsGiven:
		datumNeed.Cause = "that height needs a datum"
		needs = append(needs, datumNeed)
	case !isLevel && r.datum == geofile.AboveHome && options.HomeAltM == nil:
		needs = append(needs, needHomeAlt("the file's heights count from the take-off point"))
	case !isLevel && r.datum == "" && r.usualDatum == "" && !datumIsGiven:
		datumNeed.Cause = "the file does not say what its heights count from (if the take-off point, use --home-alt)"
		needs = append(needs, datumNeed)
	}
	return needs
}

func needHomeAlt(cause string) Need {
	return Need{Option: "home_alt", Cause: cause + ", whose height above sea level is unknown"}
}

func (r route) whyHeightsAreUnusable(options Options) string {
	if item := lacking(r.stops, func(s stop) bool { return s.altM == nil }); item != "" {
		return item + " has no usable height"
	}
	if r.datum == geofile.AboveTerrain {
		return "the file's heights count from the terrain, and there is no terrain data"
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

	if r.datum == geofile.AboveHome {
		for i, s := range r.stops {
			r.stops[i].altM = new(*options.HomeAltM + *s.altM)
		}
		r.datum, r.groundAltM = geofile.AMSL, options.HomeAltM
	}
	return nil
}
