package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/web"
)

// AssetPath is the route of the page's scripts, styles and fonts.
const AssetPath = "/assets/{folder}/{file}"

func pageRoutes() []Route {
	return []Route{{
		Method: http.MethodGet, Path: "/", Function: FunctionGeneral, Open: true,
		Summary: "Open the control room",
		Handler: page(web.ControlRoom),
	}, {
		Method: http.MethodGet, Path: "/docs", Function: FunctionGeneral, Open: true,
		Summary: "Read this API's reference",
		Handler: page(web.ControlRoom),
	}, {
		Method: http.MethodGet, Path: AssetPath, Function: FunctionGeneral, Open: true,
		Summary: "Fetch one of the control room's files",
		Handler: assets(web.ControlRoom),
	}}
}

func page(site func() web.Site) Handler {
	return Raw("text/html", func(_ context.Context, c *Call) error { return serveFile(c, site(), web.Page) })
}

func assets(site func() web.Site) Handler {
	return Raw("*/*", func(_ context.Context, c *Call) error {
		return serveFile(c, site(), strings.TrimPrefix(c.Request.URL.Path, "/"))
	})
}

func serveFile(c *Call, site web.Site, name string) error {
	if !site.Serve(c.Writer, c.Request, name, c.StreamURL) {
		return fault.Missing("file %q", name)
	}
	return nil
}
