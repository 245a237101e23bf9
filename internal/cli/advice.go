package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
)

// withAdvice returns the message for a command's failure. The system and the API name a cause,
// but know nothing of the command line, so this adds what to do, unless the command has already.
func withAdvice(cmd *cobra.Command, err error) string {
	advice := ""
	if problem, ok := errors.AsType[*client.Problem](err); ok && strings.HasSuffix(err.Error(), problem.Error()) {
		advice = adviceOnRefusal(cmd, problem)
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok && strings.HasSuffix(err.Error(), errno.Error()) {
		advice = adviceOnFile(err)
	}
	if unknown, ok := errors.AsType[*client.UnknownOutcomeError](err); ok {
		advice = adviceOnUnknownOutcome(cmd, unknown.IdempotencyKey)
	}
	if advice == "" {
		return err.Error()
	}
	return err.Error() + "\n" + advice
}

func adviceOnFile(err error) string {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return "The disk is full: make room, or use another."
	case errors.Is(err, syscall.EROFS):
		return "Use a folder on a disk that can be written."
	case errors.Is(err, syscall.EISDIR):
		return "Name a file, not a folder."
	case errors.Is(err, fs.ErrPermission):
		return "Use a file or folder of your own, or change its permissions."
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		here, _ := os.Getwd()
		return "Check the path. A relative one counts from " + cmp.Or(here, "the working directory") + "."
	default:
		return ""
	}
}

// listings says where to find each kind of thing that the API may not have found.
var listings = map[string]string{
	"route": "route list", "receipt": "route show ROUTE_ID", "command": "route commands", "zone": "zones list",
	"corridor": "corridors list", "episode": "episodes list", "project": "projects list", "key": "keys list",
	"claim": "recall --kind claim", "conflict": "conflicts",
}

func adviceOnRefusal(cmd *cobra.Command, problem *client.Problem) string {
	switch {
	case problem.Code == client.CodeNotFound:
		kind, _, _ := strings.Cut(problem.Detail, " ")
		if listing, known := listings[kind]; known {
			return "`fleetline " + listing + "` shows those that this key can see. For the demo's, add --demo."
		}
	case problem.Code == client.CodeInvalidInput:
		return "See `" + cmd.CommandPath() + " --help`"
	case problem.Code == client.CodeIdempotencyMismatch:
		return "A write under that key has happened, and this one has not. To repeat a request exactly, give times in full, not as delays such as +10m."
	case problem.Code == client.CodeMissingRole:
		return "An admin does so with `fleetline keys create --agent NAME --roles ROLES`."
	case problem.Code == "not_the_demo_tenant":
		return "On this machine's instance, add --demo."
	case problem.Status == http.StatusUnauthorized && os.Getenv("FLEETLINE_KEY") != "":
		return "Check FLEETLINE_KEY. With neither it nor FLEETLINE_URL, commands use this machine's own key."
	case problem.Status == http.StatusUnauthorized:
		return "If this machine's own key was revoked, remove keys/admin from the data directory and restart Fleetline."
	case problem.Code == "no_such_route", problem.Code == "" && problem.Status < http.StatusInternalServerError:
		return "Check that the URL is Fleetline's own, with no path after the host."
	}
	return ""
}
