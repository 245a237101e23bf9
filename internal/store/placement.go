package store

import "time"

// Region is one of the places that hold the database.
type Region struct {
	Name string
	// Zones counts those in which the cluster has nodes.
	Zones int64
}

// Placement is what the engine tells of where its data is kept.
type Placement struct {
	// Regions is empty for a database in one place.
	Regions []Region
	// SurvivalGoal is "zone" or "region" where there are regions.
	SurvivalGoal string
	// LastBackup is nil where the engine does not tell. On PostgreSQL it is the last archived WAL file.
	LastBackup *time.Time
	// BackupFailing says that the latest attempt failed.
	BackupFailing bool
}
