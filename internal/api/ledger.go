package api

func ledgerRoutes() []Route { return nil }
