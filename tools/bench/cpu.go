package main

import (
	"fmt"

	"github.com/prometheus/procfs"
)

// ticksPerSecond is the unit in which Linux reports CPU time.
const ticksPerSecond = 100

// cpuTime is what a server has used itself, and what its PostgreSQL has.
type cpuTime struct{ serverS, databaseS float64 }

// cpuOf returns the CPU time that the server uses while work runs.
func (s *server) cpuOf(work func() error) (cpuTime, error) {
	before, err := s.cpu()
	if err != nil {
		return cpuTime{}, err
	}
	if err := work(); err != nil {
		return cpuTime{}, err
	}
	after, err := s.cpu()
	return cpuTime{after.serverS - before.serverS, after.databaseS - before.databaseS}, err
}

// cpu counts the server's descendants, living or ended, as its database.
func (s *server) cpu() (used cpuTime, err error) {
	processes, err := procfs.AllProcs()
	if err != nil {
		return used, fmt.Errorf("read CPU times, which needs Linux: %w", err)
	}
	children := map[int][]procfs.ProcStat{}
	for _, process := range processes {
		stat, err := process.Stat()
		if err != nil {
			continue // it has just ended
		}
		children[stat.PPID] = append(children[stat.PPID], stat)
		if stat.PID == s.pid {
			used.serverS = stat.CPUTime()
		}
	}
	for family := children[s.pid]; len(family) > 0; family = append(family[1:], children[family[0].PID]...) {
		used.databaseS += family[0].CPUTime() + float64(family[0].CUTime+family[0].CSTime)/ticksPerSecond
	}
	return used, nil
}
