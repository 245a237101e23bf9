package api

func airspaceRoutes() []Route { return nil }
