package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/fleetline/fleetline/client"
)

// Two claims disagree, and a reviewer ends the conflict.
func Example() {
	ctx := context.Background()
	api := client.New(os.Getenv("FLEETLINE_URL"), os.Getenv("FLEETLINE_KEY"))

	var result client.Result
	for _, port := range []int{8080, 9090} {
		var err error
		result, err = api.Record(ctx, client.RecordRequest{
			Kind: client.ClaimKindFact, Text: fmt.Sprintf("The gateway listens on %d.", port),
			Subject: "gateway", Predicate: "port", Value: client.Value(port),
		})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Data.Claim.Text, result.Data.Claim.State)
	}

	resolved, err := api.Resolve(ctx, client.ResolveRequest{
		ConflictID: result.Conflicts[0].ID, Keep: []client.ID{result.Data.Claim.ID}, Reason: "checked the config",
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("The conflict is", resolved.Data.Conflict.State)
	// Output:
	// The gateway listens on 8080. active
	// The gateway listens on 9090. disputed
	// The conflict is resolved
}

func ExampleClient_Search() {
	ctx := context.Background()
	api := client.New(os.Getenv("FLEETLINE_URL"), os.Getenv("FLEETLINE_KEY"))

	_, err := api.IngestChunks(ctx,
		client.ChunkRecord{Source: "handbook", SourceID: "deploys", Text: "Deploys freeze on Fridays."},
		client.ChunkRecord{Source: "handbook", SourceID: "backups", Text: "Backups run every night."},
	)
	if err != nil {
		log.Fatal(err)
	}
	found, err := api.Search(ctx, client.SearchRequest{Query: "when do deploys freeze?", Source: "handbook", Limit: 1})
	if err != nil {
		log.Fatal(err)
	}
	for _, hit := range found.Data.Hits {
		fmt.Printf("%s: %s\n", hit.SourceID, hit.Snippet)
	}
	// Output: deploys: Deploys freeze on Fridays.
}

// Two vehicles ask for the same path at the same time, and only the first gets it.
func ExampleClient_PlanRoute() {
	ctx := context.Background()
	api := client.New(os.Getenv("FLEETLINE_URL"), os.Getenv("FLEETLINE_KEY"))

	start := time.Now().Add(10 * time.Minute)
	for _, vehicle := range []string{"KESTREL-7", "ORBITAL-2"} {
		route, err := api.PlanRoute(ctx, client.PlanRequest{
			Vehicle: client.Vehicle{ID: vehicle, Class: "light"}, Region: "bern", AltitudeReference: "AMSL",
			Waypoints: []client.Waypoint{
				{Lat: 46.940, Lon: 7.44, AltM: 620, Time: start},
				{Lat: 46.945, Lon: 7.44, AltM: 620, Time: start.Add(time.Minute)},
			},
			AllowManeuvers: new(false),
			Commit:         true,
		})
		if problem, ok := errors.AsType[*client.Problem](err); ok && problem.Code == client.CodeNoSafeRoute {
			blocked, _ := problem.BlockedRoute()
			fmt.Println(vehicle, "is", blocked.Verdict, "by", len(blocked.Overlaps), "route")
			continue
		}
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(vehicle, "is", route.State)
	}
	// Output:
	// KESTREL-7 is committed
	// ORBITAL-2 is blocked by 1 route
}

// A key of your own makes a write safe to repeat even after the program has crashed.
func ExampleClient_Once() {
	ctx := context.Background()
	api := client.New(os.Getenv("FLEETLINE_URL"), os.Getenv("FLEETLINE_KEY"))

	note := client.RecordRequest{Kind: client.ClaimKindNote, Text: "Order 1142 has shipped."}
	for range 2 {
		result, err := api.Once("order-1142-shipped").Record(ctx, note)
		if unknown, ok := errors.AsType[*client.UnknownOutcomeError](err); ok {
			log.Fatalf("try again later with the key %s", unknown.IdempotencyKey)
		}
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("replayed:", result.Data.IdempotentReplay)
	}
	// Output:
	// replayed: false
	// replayed: true
}

func ExampleClient_AllClaims() {
	ctx := context.Background()
	api := client.New(os.Getenv("FLEETLINE_URL"), os.Getenv("FLEETLINE_KEY"))

	for _, host := range []string{"oslo", "lima", "pune"} {
		_, err := api.Record(ctx, client.RecordRequest{
			Kind: client.ClaimKindFact, Text: "The cache runs in " + host,
			Subject: "cache", Predicate: "runs in", Value: client.Value(host), ManyValued: true,
		})
		if err != nil {
			log.Fatal(err)
		}
	}
	// Limit is the size of a page. The iterator asks for each page as it is needed.
	for claim, err := range api.AllClaims(ctx, client.LookupRequest{Subject: "cache", Limit: 2}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(claim.Text)
	}
	// Unordered output:
	// The cache runs in oslo
	// The cache runs in lima
	// The cache runs in pune
}

func ExampleClient_Watch() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	api := client.New(os.Getenv("FLEETLINE_URL"), os.Getenv("FLEETLINE_KEY"))

	recorded, err := api.Record(ctx, client.RecordRequest{Kind: client.ClaimKindNote, Text: "The pad is wet."})
	if err != nil {
		log.Fatal(err)
	}
	for event, err := range api.Watch(ctx, client.Beginning) {
		if err != nil {
			log.Fatal(err)
		}
		if event.SubjectID == recorded.Data.Claim.ID.String() {
			fmt.Println(event.Type)
			break
		}
	}
	// Output: claim.recorded
}

func ExampleProblemOf() {
	api := client.New(os.Getenv("FLEETLINE_URL"), os.Getenv("FLEETLINE_KEY"))

	_, err := api.GetRoute(context.Background(), "no-such-route")
	if problem := client.ProblemOf(err); problem.Code == client.CodeNotFound {
		fmt.Println(problem.Status, problem.Code)
	}
	// Output: 404 not_found
}
