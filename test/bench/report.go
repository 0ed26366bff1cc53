//go:build linux

package main

import (
	"fmt"
	"slices"
)

// series holds one figure for each round.
type series []float64

// interleave takes each measurement once in each round, after one round to warm
// up. Each round starts with another, so that none always follows the same one.
func (b *bench) interleave(measurements ...func() float64) []series {
	all := make([]series, len(measurements))
	for round := range b.rounds + 1 {
		for turn := range measurements {
			i := (round + turn) % len(measurements)
			if value := measurements[i](); round > 0 {
				all[i] = append(all[i], value)
			}
		}
	}
	return all
}

func (s series) median() float64 { return slices.Sorted(slices.Values(s))[len(s)/2] }

// over divides round by round, which cancels the machine's drift.
func (s series) over(base series) series {
	ratios := make(series, len(s))
	for i := range s {
		ratios[i] = s[i] / base[i]
	}
	return ratios
}

func (s series) times(factor float64) series {
	return s.over(slices.Repeat(series{1 / factor}, len(s)))
}

func heading(text string) { fmt.Printf("\n%s\n", text) }

// show prints the median and the range.
func show(label string, s series, unit string) {
	fmt.Println(line(label, s, unit))
}

// judge is show for a figure with a target, and reports whether that is met.
func judge(label string, s series, unit string, limit float64) bool {
	verdict := "met"
	if s.median() > limit {
		verdict = "MISSED"
	}
	fmt.Printf("%-92s target %g: %s\n", line(label, s, unit), limit, verdict)
	return verdict == "met"
}

func line(label string, s series, unit string) string {
	text := fmt.Sprintf("  %-48s %10.2f %-4s", label, s.median(), unit)
	if len(s) > 1 {
		text += fmt.Sprintf(" (%.2f to %.2f)", slices.Min(s), slices.Max(s))
	}
	return text
}
