package airspace

import (
	"context"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// The caps on a Source.
const (
	MaxSourceBytes   = 4 << 20
	maxSettingsBytes = 64 << 10
)

// Source is the operator's own file, kept so that an export can give it back edited. It is in
// no receipt or event.
type Source struct {
	Name     string   `json:"name"`
	Format   string   `json:"format"`
	Content  []byte   `json:"content" doc:"The file, in base64. At most 4 MiB."`
	Settings wire.Raw `json:"settings,omitzero" doc:"Any JSON: what else the file was planned with."`
}

func (s Source) checked() (checked Source, err error) {
	if s.Name, err = wire.Label("source.name", s.Name, maxLabelBytes); err != nil {
		return s, err
	}
	if s.Format, err = wire.Label("source.format", s.Format, maxLabelBytes); err != nil {
		return s, err
	}
	if len(s.Content) == 0 || len(s.Content) > MaxSourceBytes {
		return s, fault.Field("source.content", "has %d bytes; it must have from 1 to %d", len(s.Content), MaxSourceBytes)
	}
	if len(s.Settings) > maxSettingsBytes {
		return s, fault.Field("source.settings", "has %d bytes; the limit is %d", len(s.Settings), maxSettingsBytes)
	}
	return s, wire.CheckDepth("source.settings", s.Settings)
}

// Source returns the file that one of the project's own routes was planned from. Auditors and
// admins see other projects' routes, but not their files.
func (s *Service) Source(ctx context.Context, caller scope.Caller, routeID string) (Source, error) {
	if err := caller.Require(scope.Read); err != nil {
		return Source{}, err
	}
	source, err := s.Store.Source(ctx, caller.Tenant, caller.Project, routeID)
	if err != nil {
		return Source{}, err
	}
	if source == nil {
		return Source{}, fault.Missing("source file for route %q", routeID)
	}
	return *source, nil
}
