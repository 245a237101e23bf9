package api

func memoryRoutes() []Route { return nil }
