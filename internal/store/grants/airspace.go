package grants

var airspace = Matrix{
	"route_versions":        {Runtime: appendOnly, Audit: read},
	"routes":                {Runtime: appendEdit, Audit: read},
	"holds":                 {Runtime: appendErase, Audit: read},
	"structure_versions":    {Runtime: appendOnly, Audit: read},
	"structures":            {Runtime: appendErase, Audit: read},
	"zone_listings":         {Runtime: appendErase, Audit: read},
	"terrain_tile_versions": {Runtime: appendOnly, Audit: read},
	"terrain_patches":       {Runtime: appendOnly, Audit: read},
	"corridor_slots":        {Runtime: readWrite, Audit: read},
	"receipts":              {Runtime: appendOnly, Feed: read, Audit: read},
	"commands":              {Runtime: appendOnly, Audit: read},
	"command_acks":          {Runtime: appendOnly, Audit: read},
	"episodes":              {Runtime: appendOnly, Audit: read},
	"episode_vectors":       {Runtime: appendOnly, Audit: read},
	"vehicles":              {Runtime: readWrite, Audit: read},
	"positions":             {Runtime: appendErase},
	"tracks":                {Runtime: appendErase, Audit: read},
	"lessons":               {Runtime: readWrite, Audit: read},
	"route_sources":         {Runtime: appendOnly},
	"episode_reads":         {Runtime: appendOnly, Audit: read},
}
