package airspace

import (
	"fmt"
	"strings"

	"github.com/fleetline/fleetline/client"
)

func adjustmentText(a client.Adjustment) string {
	var parts []string
	if a.DepartLaterS > 0 {
		parts = append(parts, fmt.Sprintf("leaves %g s later", a.DepartLaterS))
	}
	if a.ClimbM > 0 {
		parts = append(parts, fmt.Sprintf("cruises %g m higher", a.ClimbM))
	} else if a.ClimbM < 0 {
		parts = append(parts, fmt.Sprintf("cruises %g m lower", -a.ClimbM))
	}
	if a.Detours > 0 {
		parts = append(parts, fmt.Sprintf("takes a detour (%+g m)", a.LongerM))
	}
	return strings.Join(parts, " and ")
}

func landingText(a client.Adjustment) string {
	if a.LandLaterS < 0.5 {
		return "landing on time"
	}
	return fmt.Sprintf("landing %.0f s late", a.LandLaterS)
}

// flagsOf gives the flags of plan that ask for a flexibility.
func flagsOf(f client.Flexibility) string {
	var flags []string
	if f.DepartWithinS > 0 {
		flags = append(flags, fmt.Sprintf("--within %gs", f.DepartWithinS))
	}
	if f.Heights {
		flags = append(flags, "--heights")
	}
	if f.Detour {
		flags = append(flags, "--detour")
	}
	return strings.Join(flags, " ")
}
