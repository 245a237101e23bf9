package apptest

import (
	"testing"

	"github.com/fleetline/fleetline/internal/store/schema"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func TestEachTestGetsItsOwnUpgradedCopyOfABackup(t *testing.T) {
	first, second := StartFrom(t, dbtest.Format1(t)), StartFrom(t, dbtest.Format1(t))
	if _, err := schema.Check(t.Context(), first.Database.DB); err != nil {
		t.Error(err)
	}
	Record(t, first.Admin, "api", "new")
	const countClaims = `SELECT count(*) FROM claims`
	if got := [2]int{dbtest.Value[int](t, first.Database.DB, countClaims), dbtest.Value[int](t, second.Database.DB, countClaims)}; got != [2]int{5, 4} {
		t.Errorf("the copies have %v claims, want the backup's 4 and one more in the first", got)
	}
}
