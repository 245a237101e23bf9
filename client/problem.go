package client

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

const maxProblemBytes = 8 << 20

// Problem is the server's refusal.
type Problem struct {
	Status int    `json:"-"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
	// Body is the whole reply, which may hold more members.
	Body []byte `json:"-"`
}

func (p *Problem) Error() string {
	if p.Detail == "" {
		return fmt.Sprintf("the server answered %d %s", p.Status, http.StatusText(p.Status))
	}
	return fmt.Sprintf("%s (%s)", p.Detail, p.Code)
}

// ProblemOf returns the refusal in err's chain, or an empty one.
func ProblemOf(err error) Problem {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return *problem
	}
	return Problem{}
}

func readProblem(response *http.Response) *Problem {
	problem := &Problem{Status: response.StatusCode}
	// A proxy's error page is not JSON, and then the status has to do.
	problem.Body, _ = io.ReadAll(io.LimitReader(response.Body, maxProblemBytes))
	_ = wire.Unmarshal(problem.Body, problem)
	return problem
}
