package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

var peers = []struct{ name, title string }{
	{"gonda", "gonda"}, {"cupy", "CuPy"}, {"torch", "PyTorch"}, {"compile", "torch.compile"}, {"jax", "JAX"}, {"numpy", "NumPy"},
}

// tables gives each group a table, with a column for each peer that ran any of it.
func tables(groups []group) string {
	var parts []string
	for _, g := range groups {
		columns := [][]string{g.column("Workload", func(w workload) string { return "`" + w.name + "`" }, "Geometric mean")}
		shown, last := baselines, peers[0]
		for _, peer := range peers {
			if slices.ContainsFunc(g.workloads, func(w workload) bool { return w.times[peer.name] != 0 }) {
				columns = append(columns, g.column(peer.title+", µs", func(w workload) string { return formatTime(w.times[peer.name]) }, ""))
				last = peer
			}
		}
		if len(columns) == 3 { // A lone peer is also the best.
			shown = []baseline{{peer: last.name, title: last.title}}
		}
		for _, b := range shown {
			cell := func(w workload) string { return formatSpeedup(w.speedup(b.peer)) }
			columns = append(columns, g.column("Over "+b.title, cell, formatSpeedup(g.speedup(b.peer))))
		}
		parts = append(parts, "### "+g.name+"\n\n"+table(columns))
	}
	return strings.Join(parts, "\n")
}

func (g group) column(heading string, cell func(workload) string, footing string) []string {
	cells := []string{heading}
	for _, w := range g.workloads {
		cells = append(cells, cell(w))
	}
	return append(cells, footing)
}

func table(columns [][]string) string {
	var b strings.Builder
	for row := range columns[0] {
		for _, cells := range columns {
			b.WriteString("| " + cells[row] + " ")
		}
		b.WriteString("|\n")
		if row == 0 {
			b.WriteString("|---|" + strings.Repeat("--:|", len(columns)-1) + "\n")
		}
	}
	return b.String()
}

func formatTime(microseconds float64) string {
	switch {
	case microseconds == 0:
		return "–"
	case math.IsNaN(microseconds):
		return "failed"
	case microseconds < 100:
		return fmt.Sprintf("%.1f", microseconds)
	}
	return fmt.Sprintf("%.0f", microseconds)
}
