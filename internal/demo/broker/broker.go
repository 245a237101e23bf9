// Package broker simulates the demo's regional brokers, any of which can be made to fail.
// It is apart from package demo so that the functions which only plan routes link no more than this.
package broker

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/store/demodb"
)

// HomeRegion is where the demo's scene is.
const HomeRegion = "ap-south-1"

// RegionNames lists the regions. Each has a broker, and all of them use the one database, so any can commit any route.
var RegionNames = []string{HomeRegion, "eu-west-1", "us-east-1"}

// CodeUnavailable is the problem code of a request that was sent to a failed broker.
const CodeUnavailable = "broker_unavailable"

// State says whether a broker takes requests.
type State string

// The states.
const (
	Healthy State = "healthy"
	Failed  State = "failed"
)

// Broker takes a region's plans and commits.
type Broker struct {
	Region string
	State  State
	// ChangedAt is zero for a broker that has never changed state.
	ChangedAt time.Time
}

// All returns the broker of every region, in the order of RegionNames.
func All(ctx context.Context, storage demodb.Store) ([]Broker, error) {
	changes, err := storage.LatestBrokerChanges(ctx)
	if err != nil {
		return nil, err
	}
	brokers := make([]Broker, len(RegionNames))
	for i, region := range RegionNames {
		brokers[i] = Broker{Region: region, State: Healthy}
	}
	for _, change := range changes {
		if i := slices.Index(RegionNames, change.Region); i >= 0 {
			brokers[i].State, brokers[i].ChangedAt = State(change.State), change.ChangedAt
		}
	}
	return brokers, nil
}

// CheckRegion fails, naming field, unless region has a broker.
func CheckRegion(field, region string) error {
	if slices.Contains(RegionNames, region) {
		return nil
	}
	return fault.Field(field, "must be one of %s", strings.Join(RegionNames, ", "))
}
