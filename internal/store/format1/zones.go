package format1

import "time"

type zonesRequest struct {
	Zones []struct {
		Identifier  string   `json:"identifier"`
		Name        string   `json:"name"`
		Restriction string   `json:"restriction"`
		Reasons     []string `json:"reasons,omitempty"`
		Message     string   `json:"message"`
		Layers      []layer  `json:"layers"`
		Periods     []period `json:"periods,omitempty"`
	} `json:"zones"`
}

type corridorRequest struct {
	Name     string  `json:"name"`
	Capacity int64   `json:"capacity"`
	Layers   []layer `json:"layers"`
}

type authorisation struct {
	Project string `json:"project"`
	Revoke  bool   `json:"revoke"`
}

type layer struct {
	Outline []point   `json:"outline,omitempty"`
	Holes   [][]point `json:"holes,omitempty"`
	Circle  *struct {
		Center  point   `json:"center"`
		RadiusM float64 `json:"radius_m"`
	} `json:"circle,omitempty"`
	LowerM *float64 `json:"lower_m"`
	UpperM *float64 `json:"upper_m"`
}

type point struct {
	Lat float64 `json:"lat"`
	Lon float64 `json:"lon"`
}

type period struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	Daily []struct {
		Days       []int `json:"days,omitempty"`
		UTCOffsetS int   `json:"utc_offset_s"`
		StartS     int   `json:"start_s"`
		DurationS  int   `json:"duration_s"`
	} `json:"daily,omitempty"`
}
