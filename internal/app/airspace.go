package app

import (
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/store/airspacedb"
)

func (p Parts) airspace() *airspace.Service {
	return &airspace.Service{
		Store:      airspacedb.New(p.DB),
		Now:        p.Now,
		Log:        p.Log,
		ReceiptKey: p.ReceiptKey,
		Models:     p.Models,
	}
}
