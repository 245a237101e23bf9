package main

import (
	"testing"

	"github.com/fleetline/fleetline/internal/store/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }
