// Command drill runs a mixed workload on several servers while it injects
// faults, and then checks what the database holds against what clients were told.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

type options struct {
	binary, historyPath          string
	operations, servers, clients int
	seed                         uint64
	// sabotage takes the safeguards out, and expects the checker to notice each.
	sabotage bool
}

func main() {
	var o options
	flag.StringVar(&o.binary, "binary", "bin/fleetline", "the program to drill")
	flag.StringVar(&o.historyPath, "history", "bin/drill-history.ndjson", "where to save every operation and its answer")
	flag.IntVar(&o.operations, "operations", 20_000, "how many operations to run")
	flag.IntVar(&o.servers, "servers", 3, "how many server processes")
	flag.IntVar(&o.clients, "clients", 12, "how many clients at once")
	flag.Uint64Var(&o.seed, "seed", 1, "repeats the workload and the order of faults, though not their timing")
	flag.BoolVar(&o.sabotage, "sabotage", false, "take the safeguards out, and pass only if the checker notices")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "drill:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options) (err error) {
	dir, err := os.MkdirTemp("", "fleetline-drill-")
	if err != nil {
		return err
	}
	c := &cluster{dir: dir, binary: o.binary}
	defer func() {
		if c.stop(); err != nil {
			err = fmt.Errorf("%w\nThe logs and the data are in %s", err, dir)
		} else {
			err = os.RemoveAll(dir)
		}
	}()
	if err := c.start(ctx, o.servers); err != nil {
		return err
	}
	work, err := newWorkload(ctx, c, o)
	if err != nil {
		return err
	}
	faults := schedule(o.seed, o.operations)
	if o.sabotage {
		if err := sabotage(ctx, c); err != nil {
			return err
		}
		faults = []fault{changeModel, cutAfterCommit}
	}

	started := time.Now()
	running, ended := errgroup.WithContext(ctx)
	running.Go(func() error { return work.run(ended) })
	running.Go(func() error { return inject(ended, c, work, faults) })
	following, stopFollowing := context.WithCancel(ctx)
	defer stopFollowing()
	feed := follow(following, c)
	if err := errors.Join(running.Wait(), work.save(o.historyPath)); err != nil {
		return err
	}
	summary, err := work.summary()
	fmt.Printf("\n%s in %s; %d connections were cut at COMMIT.\n\n", summary, time.Since(started).Round(time.Second), c.cuts.Load())
	if err != nil {
		return err
	}
	if c.cuts.Load() == 0 {
		return errors.New("no connection was cut at COMMIT, so that fault went untested; run more operations")
	}

	started = time.Now()
	found, err := gather(ctx, c, work, feed)
	if err != nil {
		return err
	}
	gathering := time.Since(started)
	err = verify(found, o.sabotage)
	fmt.Printf("\nThe checker took %s, of which %s to gather the evidence.\n", time.Since(started).Round(time.Second), gathering.Round(time.Second))
	return err
}

func verify(found *evidence, sabotaged bool) (err error) {
	for _, invariant := range invariants {
		examined, violations := invariant.check(found)
		verdict := "holds "
		if len(violations) > 0 {
			verdict = "BROKEN"
		}
		fmt.Printf("%s  %-58s %d examined\n", verdict, invariant.name, examined)
		for _, violation := range violations[:min(len(violations), 2)] {
			fmt.Printf("          %s (of %d)\n", violation, len(violations))
		}
		switch {
		case examined == 0:
			err = errors.Join(err, fmt.Errorf("nothing tested that %s; run more operations", invariant.name))
		case sabotaged && len(violations) == 0:
			err = errors.Join(err, fmt.Errorf("the checker missed the loss of what ensures that %s", invariant.name))
		case !sabotaged && len(violations) > 0:
			err = errors.Join(err, fmt.Errorf("it is not true that %s", invariant.name))
		}
	}
	if err == nil && sabotaged {
		fmt.Printf("\nWith writes to %s dropped or spoilt, the checker failed on every count, as it should.\n",
			strings.Join(slices.Sorted(maps.Keys(safeguards)), ", "))
	}
	return err
}
