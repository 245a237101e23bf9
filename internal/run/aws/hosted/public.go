package hosted

import (
	"context"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/run/aws/gateway"
	"github.com/fleetline/fleetline/internal/run/aws/hosted/env"
	"github.com/fleetline/fleetline/internal/server/api"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
)

// ServePublic is the main of the function behind CloudFront. It never returns.
func ServePublic() {
	p := Start(string(api.FunctionPublic))
	// The address is every program's, and any login in it is replaced by ours.
	isAddress := func(setting string) bool { return strings.HasPrefix(setting, env.DatabaseAddress+"=") }
	p.ExitOn(app.RefuseOtherDatabaseSettings(slices.DeleteFunc(os.Environ(), isAddress)))
	embedder, err := p.embedder(context.Background())
	p.ExitOn(err)

	gateway.ServeHTTP(p.whenReady(func(ctx context.Context) (http.Handler, error) {
		originSecret, err := p.secrets.Text(ctx, p.Setting(env.OriginSecret))
		if err != nil {
			return nil, err
		}
		address, password, err := p.follow(ctx, grants.Publication, functionConnections)
		if err != nil {
			return nil, err
		}
		public, err := app.NewPublic(ctx, app.PublicParts{
			DatabaseURL: address, Tune: []store.Tuning{store.WithPassword(password)},
			Project: os.Getenv(env.PublicProject), Embedder: embedder, Log: p.Log,
		})
		if err != nil {
			return nil, err
		}
		return gateway.BehindCloudFront(originSecret, public), nil
	}))
}
