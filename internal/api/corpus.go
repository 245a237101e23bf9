package api

func corpusRoutes() []Route { return nil }
