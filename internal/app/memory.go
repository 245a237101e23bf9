package app

import (
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/memorydb"
)

func (p Parts) memory(corpus *search.Service) *memory.Service {
	return &memory.Service{Store: memorydb.Store{DB: p.DB}, Search: corpus, Now: p.Now}
}

// NewReconciler judges conflicts again through db, which is connected as the ceremony identity.
func NewReconciler(db *store.DB) memory.Reconciler {
	return memory.Reconciler{Store: memorydb.Store{DB: db}, Now: now}
}
