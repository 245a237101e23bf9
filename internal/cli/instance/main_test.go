package instance_test

import (
	"testing"

	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }
