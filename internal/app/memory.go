package app

import (
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/memory/search"
	"github.com/fleetline/fleetline/internal/store/memorydb"
)

func (p Parts) memory(corpus *search.Service) *memory.Service {
	service := &memory.Service{Store: memorydb.Store{DB: p.DB}, Search: corpus, Now: p.Now}
	if p.Embedder != nil {
		service.EmbeddingModel = p.Embedder.Identity()
	}
	return service
}
