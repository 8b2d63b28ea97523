package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// The layout, in pixels: the names, and then a panel for each baseline.
const (
	width, namesWidth, panelWidth = 830, 170, 330
	// figureWidth is the room for the figure at the end of the longest bar.
	figureWidth          = 64
	top, rowHeight       = 92, 16
	barHeight, groupsGap = 11, 10
)

// The background is the page's, so each colour stands out from both white and black.
const ink, gain, loss = "#747d88", "#2f8fd8", "#e0662b"

// An axis places speed-ups in a panel, on a log scale.
type axis struct{ left, least, most float64 }

func (a axis) x(ratio float64) float64 {
	return a.left + (panelWidth-figureWidth)*math.Log(ratio/a.least)/math.Log(a.most/a.least)
}

// fitAxis spans every speed-up. The panels share that span, so that their bars compare.
func fitAxis(groups []group) axis {
	a := axis{least: 0.5, most: 10}
	for _, g := range groups {
		for _, w := range g.workloads {
			for _, b := range baselines {
				if ratio, ok := w.speedup(b.peer); ok {
					a.least, a.most = min(a.least, ratio), max(a.most, ratio)
				}
			}
		}
	}
	return a
}

type drawing struct{ strings.Builder }

func (d *drawing) text(x, y float64, attributes, text string) {
	fmt.Fprintf(d, `<text x="%.1f" y="%.1f" %s>%s</text>`+"\n", x, y, attributes, html.EscapeString(text))
}

func (d *drawing) box(x0, x1, y, height float64, attributes string) {
	fmt.Fprintf(d, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" %s/>`+"\n", min(x0, x1), y, math.Abs(x1-x0), height, attributes)
}

// grid rules a panel at the powers of ten.
func (d *drawing) grid(a axis, bottom float64) {
	for power := int(math.Ceil(math.Log10(a.least))); math.Pow10(power) <= a.most; power++ {
		x, opacity := a.x(math.Pow10(power)), `opacity="0.2"`
		if power == 0 {
			opacity = `opacity="0.8"`
		}
		d.box(x-0.5, x+0.5, top, bottom-top, opacity)
		d.text(x, top-6, `text-anchor="middle"`, fmt.Sprintf("%g×", math.Pow10(power)))
	}
}

func (d *drawing) bar(a axis, y, ratio float64, ok bool) {
	end := a.x(1)
	if ok {
		colour := gain
		if ratio < 1 {
			colour = loss
		}
		d.box(a.x(1), a.x(ratio), y+(rowHeight-barHeight)/2.0, barHeight, `fill="`+colour+`"`)
		end = max(end, a.x(ratio))
	}
	d.text(end+5, y+rowHeight-4, "", formatSpeedup(ratio, ok))
}

// group draws a heading and a row for each workload from y down, and returns where it ends.
func (d *drawing) group(g group, panels []axis, y float64) float64 {
	d.box(0, width, y, rowHeight+2, `opacity="0.12"`)
	d.text(6, y+rowHeight-3, `font-weight="bold"`, g.name)
	for i, b := range baselines {
		d.text(panels[i].x(1)+5, y+rowHeight-3, `font-weight="bold"`, "mean "+formatSpeedup(g.speedup(b.peer)))
	}
	y += rowHeight + 4
	for _, w := range g.workloads {
		d.text(namesWidth-8, y+rowHeight-4, `text-anchor="end"`, w.name)
		for i, b := range baselines {
			ratio, ok := w.speedup(b.peer)
			d.bar(panels[i], y, ratio, ok)
		}
		y += rowHeight
	}
	return y
}

func chart(groups []group, card string) string {
	var rows, frame drawing
	panels := make([]axis, len(baselines))
	for i := range panels {
		panels[i] = fitAxis(groups)
		panels[i].left = float64(namesWidth + i*panelWidth)
	}
	bottom := float64(top)
	for _, g := range groups {
		bottom = rows.group(g, panels, bottom) + groupsGap
	}
	title := "gonda's speed-up on " + card
	frame.text(6, 20, `font-size="17" font-weight="bold"`, title)
	frame.text(6, 39, "", "A peer's time over gonda's, on a log scale. Left of 1×, in orange, gonda is slower. Means are geometric.")
	for i, b := range baselines {
		frame.text(panels[i].x(1)-8, top-25, `font-size="14" font-weight="bold"`, "Over "+b.title)
		frame.grid(panels[i], bottom-groupsGap)
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%.0f" viewBox="0 0 %[1]d %.0[2]f" role="img" `+
		`font-family="system-ui, Helvetica, Arial, sans-serif" font-size="12" fill="%s">`+"\n<title>%s</title>\n%s%s</svg>\n",
		width, bottom, ink, html.EscapeString(title), frame.String(), rows.String())
}
