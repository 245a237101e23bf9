// Package client calls a Fleetline instance over HTTP.
//
//	api := client.New("http://127.0.0.1:8088", key)
//	found, err := api.Search(ctx, client.SearchRequest{Query: "which port does the API use?"})
//
// There is a method for each route, and for each action of recall and remember. A list has two:
// one such as [Client.ListRoutes] gets a page, and one such as [Client.AllRoutes] iterates over
// every page. [Client.Watch] follows events as they happen.
//
// # Errors
//
// The server's refusal is a [*Problem], whose Code is stable.
//
// # Retries
//
// A call is repeated, with growing pauses, when its outcome is unknown: the connection or the reply
// was lost, or the status was 502, 503 or 504. So is one that got 429 with Retry-After. Every attempt
// at a write carries the same idempotency key, so the write happens once. The few writes that take no
// key and would happen twice, such as [Client.CreateKey], are not repeated after an unknown outcome.
//
// When it gives up on a write that may have happened, the error is an [*UnknownOutcomeError], which
// has the key. Send the same request through [Client.Once] with that key, at any later time.
//
// A server that cannot be connected to on the first attempt is reported at once, since nothing was sent.
//
// # Compatibility
//
// Fields that a newer server adds to a reply are ignored, and a string type such as [RouteState]
// may gain values. [Client.Capture] keeps a reply as it came, and [Client.Send] makes any request.
package client
