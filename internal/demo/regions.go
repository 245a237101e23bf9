package demo

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/demo/broker"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// Broker is one region's broker, as a reply shows it.
type Broker struct {
	Region    string       `json:"id"`
	State     broker.State `json:"state"`
	ChangedAt time.Time    `json:"changed_at,omitzero"`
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

func (s *service) regions(ctx context.Context, caller scope.Caller) (Regions, error) {
	if caller.Tenant != scope.DemoTenant {
		return Regions{}, nil
	}
	brokers, err := broker.All(ctx, s.store)
	reply := Regions{Simulated: true}
	for _, each := range brokers {
		reply.Regions = append(reply.Regions, Broker(each))
	}
	return reply, err
}

// setBroker fails or recovers a broker.
func (s *service) setBroker(ctx context.Context, caller scope.Caller, key string, input BrokerRequest, state broker.State) (BrokerReply, error) {
	region := cmp.Or(strings.TrimSpace(input.Region), broker.HomeRegion)
	request, err := newWrite(caller, key, "demo.broker."+string(state), region)
	if err != nil {
		return BrokerReply{}, err
	}
	if err := broker.CheckRegion("region", region); err != nil {
		return BrokerReply{}, err
	}
	return once.Do(ctx, s.store, request, func() (BrokerReply, error) {
		current, err := s.regions(ctx, caller)
		if err != nil {
			return BrokerReply{}, err
		}
		change := s.event(caller, map[broker.State]string{broker.Failed: "broker.failed", broker.Healthy: "broker.recovered"}[state], region)
		current.Regions[slices.Index(broker.RegionNames, region)] = Broker{Region: region, State: state, ChangedAt: change.OccurredAt}
		reply := BrokerReply{Regions: current}
		return reply, s.store.SetBrokers(ctx, request, change, []string{region}, string(state), reply)
	})
}
