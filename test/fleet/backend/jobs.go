package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/mcpfront/mcpfront/backends"
)

const (
	stepTime = 100 * time.Millisecond
	// jobsDrain is how long a shutdown waits for a task that cannot move.
	jobsDrain = 10 * time.Second
)

type job struct {
	Label       string `json:"label,omitzero" description:"Printed when a run starts or is stopped"`
	Confirm     bool   `json:"confirm,omitzero" description:"Ask the user first"`
	Checkpoints bool   `json:"checkpoints,omitzero" description:"Save one after each step"`
	Until       string `json:"until,omitzero" description:"Take steps until this file exists"`
}

type jobResult struct {
	From int `json:"from" description:"The step from which the last run went on"`
	PID  int `json:"pid"`
}

// addJobs adds two tools whose calls are tasks. Only "rerun" is idempotent.
func addJobs(b *backends.Backend) {
	backends.AddTool(b, backends.Tool{Name: "job", Task: backends.MayBeTask}, work)
	backends.AddTool(b, backends.Tool{Name: "rerun", Task: backends.MayBeTask, Idempotent: true}, work)
}

func work(ctx context.Context, in job) (jobResult, error) {
	if in.Confirm {
		if err := backends.Confirm(ctx, "Go on?"); err != nil {
			return jobResult{}, err
		}
	}
	from, _ := strconv.Atoi(string(backends.Checkpoint(ctx))) // Without one, it is 0.
	fmt.Println("started", in.Label)
	for step := from + 1; ctx.Err() == nil; step++ {
		if _, err := os.Stat(in.Until); in.Until == "" || err == nil {
			return jobResult{From: from, PID: os.Getpid()}, nil
		}
		time.Sleep(stepTime)
		if in.Checkpoints && backends.SaveCheckpoint(ctx, []byte(strconv.Itoa(step))) != nil {
			break
		}
		backends.Progress(ctx, float64(step), 0, fmt.Sprint("step ", step, " on ", os.Getpid()))
	}
	fmt.Println("stopped", in.Label)
	return jobResult{}, ctx.Err()
}
