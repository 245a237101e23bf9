package demo

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// regions have a broker each. All of them front the one database, so any can commit any route.
var regions = []string{homeRegion, "eu-west-1", "us-east-1"}

const codeBrokerUnavailable = "broker_unavailable"

// BrokerState says whether a broker takes requests.
type BrokerState string

// The states.
const (
	Healthy BrokerState = "healthy"
	Failed  BrokerState = "failed"
)

// Broker is a region's way in for plans and commits.
type Broker struct {
	Region    string      `json:"id"`
	State     BrokerState `json:"state"`
	ChangedAt time.Time   `json:"changed_at,omitzero"`
}

// Regions is the state of every broker. Only the demo tenant has any.
type Regions struct {
	Simulated bool     `json:"simulated" doc:"The brokers are addresses of this one service, not separate deployments."`
	Regions   []Broker `json:"regions"`
}

// BrokerRequest names the broker to fail or recover.
type BrokerRequest struct {
	Region string `json:"region,omitempty" doc:"The race's own region by default."`
}

// BrokerReply is the brokers after a change.
type BrokerReply struct {
	Regions
	once.Flag
}

// Regions reports the caller's brokers.
func (s *Service) Regions(ctx context.Context, caller scope.Caller) (Regions, error) {
	if caller.Tenant != scope.DemoTenant {
		return Regions{}, nil
	}
	changed, err := s.Store.Brokers(ctx)
	if err != nil {
		return Regions{}, err
	}
	all := Regions{Simulated: true}
	for _, region := range regions {
		all.Regions = append(all.Regions, Broker{Region: region, State: Healthy})
	}
	all.apply(changed...)
	return all, nil
}

func (r Regions) apply(changed ...Broker) {
	for _, broker := range changed {
		if i := slices.IndexFunc(r.Regions, func(b Broker) bool { return b.Region == broker.Region }); i >= 0 {
			r.Regions[i] = broker
		}
	}
}

func (r Regions) in(state BrokerState) []string {
	var matching []string
	for _, broker := range r.Regions {
		if broker.State == state {
			matching = append(matching, broker.Region)
		}
	}
	return matching
}

// SetBroker fails or recovers a broker.
func (s *Service) SetBroker(ctx context.Context, caller scope.Caller, key string, input BrokerRequest, state BrokerState) (BrokerReply, error) {
	region := cmp.Or(strings.TrimSpace(input.Region), homeRegion)
	request, err := begin(caller, key, "demo.broker."+string(state), region)
	if err != nil {
		return BrokerReply{}, err
	}
	if !slices.Contains(regions, region) {
		return BrokerReply{}, noSuchBroker("region")
	}
	return once.Do(ctx, s.Store, request, func() (BrokerReply, error) {
		current, err := s.Regions(ctx, caller)
		if err != nil {
			return BrokerReply{}, err
		}
		change := s.event(caller, map[BrokerState]string{Failed: "broker.failed", Healthy: "broker.recovered"}[state], region)
		broker := Broker{Region: region, State: state, ChangedAt: change.OccurredAt}
		current.apply(broker)
		reply := BrokerReply{Regions: current}
		return reply, s.Store.SaveBrokers(ctx, request, change, []Broker{broker}, reply)
	})
}

// Admit refuses a request that is addressed to a failed broker: the one that it names, or else
// that of its route's region, which regionOf is asked for only while some broker is down.
func (s *Service) Admit(ctx context.Context, caller scope.Caller, named string, regionOf func() (string, error)) error {
	current, err := s.Regions(ctx, caller)
	if err != nil || !current.Simulated {
		return err
	}
	if named != "" && !slices.Contains(regions, named) {
		return noSuchBroker("broker")
	}
	failed, survivors := current.in(Failed), current.in(Healthy)
	if named == "" && len(failed) > 0 {
		if named, err = regionOf(); err != nil {
			return err
		}
	}
	if !slices.Contains(failed, named) {
		return nil
	}
	remedy := "so has every other; recover one with POST /v1/demo/broker-recover"
	if len(survivors) > 0 {
		remedy = "send the request through " + strings.Join(survivors, " or ") + ", as in ?broker=" + survivors[0]
	}
	return fault.New(fault.Unavailable, codeBrokerUnavailable, "the broker of %s has failed: %s", named, remedy).With("survivors", survivors)
}

func noSuchBroker(field string) error {
	return fault.Field(field, "must be one of %s", strings.Join(regions, ", "))
}
