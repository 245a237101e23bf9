package grants

var demo = Matrix{
	"demo_races":   {Runtime: appendOnly, Audit: read},
	"demo_brokers": {Runtime: appendOnly, Audit: read},
}
