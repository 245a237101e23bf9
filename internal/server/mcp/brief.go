package mcp

import (
	"context"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// briefResource lets a client put the brief before its model without a tool call.
var briefResource = &sdk.Resource{
	URI: "fleetline://brief", Name: "brief", Title: "Project brief", MIMEType: "text/markdown",
	Description: "The project's open conflicts, constraints, decisions and recent changes.",
}

func readBrief(ctx context.Context, api *instance) (*sdk.ReadResourceResult, error) {
	reply, err := api.send(ctx, request{method: http.MethodPost, path: "/v1/recall", body: map[string]string{"action": "brief"}})
	if problem := client.ProblemOf(err); problem.Code != "" && problem.Status < http.StatusInternalServerError {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: problem.Error()}
	}
	if err != nil {
		// The error itself may name hosts, paths or SQL.
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "Fleetline could not give the brief; `fleetline status` says why."}
	}
	contents := &sdk.ResourceContents{URI: briefResource.URI, MIMEType: briefResource.MIMEType, Text: briefText(reply)}
	return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{contents}}, nil
}

func briefText(reply []byte) string {
	var result struct {
		Data struct {
			Brief struct {
				Text string `json:"text"`
			} `json:"brief"`
		} `json:"data"`
	}
	_ = wire.Unmarshal(reply, &result)
	return result.Data.Brief.Text
}
