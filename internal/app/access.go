package app

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/server/router"
	"github.com/fleetline/fleetline/internal/store/trustdb"
	"github.com/fleetline/fleetline/internal/trust"
	"github.com/fleetline/fleetline/internal/trust/oidc"
)

// AccessSettings say who may call the API, and from where.
type AccessSettings struct {
	PublicURL   string
	CheckHost   bool
	CORSOrigins []string
	// RequestsPerSecond limits each agent. Zero means no limit.
	RequestsPerSecond float64
	// OIDC is off while its Issuer is empty.
	OIDC oidc.Settings
}

// AccessFromEnvironment reads and checks the settings that docs/security.md lists.
func AccessFromEnvironment(getenv func(string) string) (settings AccessSettings, err error) {
	get := func(name, fallback string) string {
		return cmp.Or(strings.TrimSpace(getenv("FLEETLINE_"+name)), fallback)
	}
	if address := get("PUBLIC_URL", ""); address != "" {
		if settings.PublicURL, err = parseOrigin("FLEETLINE_PUBLIC_URL", address); err != nil {
			return settings, err
		}
	}
	for address := range strings.FieldsSeq(strings.ReplaceAll(get("CORS_ORIGINS", ""), ",", " ")) {
		origin, err := parseOrigin("FLEETLINE_CORS_ORIGINS", address)
		if err != nil {
			return settings, err
		}
		settings.CORSOrigins = append(settings.CORSOrigins, origin)
	}
	settings.RequestsPerSecond, err = strconv.ParseFloat(get("REQUESTS_PER_SECOND", "0"), 64)
	if err != nil || !(settings.RequestsPerSecond >= 0 && settings.RequestsPerSecond <= 1e6) {
		return settings, errors.New("FLEETLINE_REQUESTS_PER_SECOND must be a number up to a million, or 0 for no limit")
	}
	settings.OIDC = oidc.Settings{
		Issuer:         get("OIDC_ISSUER", ""),
		Audience:       get("OIDC_AUDIENCE", ""),
		Tenant:         get("OIDC_TENANT", scope.DefaultTenant),
		ProjectClaim:   get("OIDC_PROJECT_CLAIM", "project"),
		DefaultProject: get("OIDC_DEFAULT_PROJECT", ""),
		AgentClaim:     get("OIDC_AGENT_CLAIM", "sub"),
		RolesClaim:     get("OIDC_ROLES_CLAIM", "scope"),
		RolePrefix:     get("OIDC_ROLE_PREFIX", "fleetline:"),
	}
	if err := trust.CheckTenantName("FLEETLINE_OIDC_TENANT", settings.OIDC.Tenant); err != nil {
		return settings, err
	}
	return settings, checkIssuer(settings.OIDC)
}

func parseOrigin(setting, address string) (string, error) {
	parsed, err := url.Parse(strings.ToLower(strings.TrimSuffix(address, "/")))
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Host == "" ||
		parsed.String() != parsed.Scheme+"://"+parsed.Host {
		return "", fmt.Errorf("%s takes a scheme and a host with no path, such as https://fleet.example.org", setting)
	}
	return parsed.String(), nil
}

func checkIssuer(settings oidc.Settings) error {
	if (settings.Issuer == "") != (settings.Audience == "") {
		return errors.New("set both FLEETLINE_OIDC_ISSUER and FLEETLINE_OIDC_AUDIENCE, or neither")
	}
	if settings.Issuer == "" {
		return nil
	}
	if issuer, err := url.Parse(settings.Issuer); err == nil {
		address, _ := netip.ParseAddr(issuer.Hostname())
		if issuer.Scheme == "https" || (issuer.Scheme == "http" && (address.IsLoopback() || issuer.Hostname() == "localhost")) {
			return nil
		}
	}
	return errors.New("FLEETLINE_OIDC_ISSUER must be an https URL, unless it is on this machine")
}

func (p Parts) access() router.Access {
	settings := p.Access
	access := router.Access{PublicURL: settings.PublicURL, CheckHost: settings.CheckHost, CORSOrigins: settings.CORSOrigins}
	if rate := settings.RequestsPerSecond; rate > 0 {
		access.CallerLimit = &router.Limiter{PerSecond: rate, Burst: int(math.Ceil(2 * rate))}
	}
	if settings.OIDC.Issuer != "" {
		access.Tokens = &oidc.Verifier{Settings: settings.OIDC, Projects: trustdb.Store{DB: p.DB}, Now: p.Now}
	}
	return access
}
