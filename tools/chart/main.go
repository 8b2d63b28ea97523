// Command chart draws the figures of one benchmark run, which it reads as bench's TSV:
//
//	go run ./tools/chart -card "NVIDIA H100" < figures.tsv > speed.svg
//	go run ./tools/chart -markdown < figures.tsv
//
// The chart shows gonda's speed-up over the best peer and over CuPy, and the tables add the times.
// A workload that was not timed on both sides is listed with no speed-up.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
)

func main() {
	card := flag.String("card", "", "the `name` of the card, for the chart's title")
	markdown := flag.Bool("markdown", false, "print Markdown tables instead of SVG")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, `usage: chart -card NAME | -markdown [FILTER] < TSV`)
		fmt.Fprintln(os.Stderr, `FILTER is a regular expression on "group/workload".`)
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() > 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(os.Stdout, os.Stdin, *card, *markdown, flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "chart:", err)
		os.Exit(1)
	}
}

func run(out io.Writer, in io.Reader, card string, markdown bool, pattern string) error {
	if card == "" && !markdown {
		return errors.New("a chart needs the name of its card: give -card")
	}
	filter, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	groups, err := read(in, filter)
	if err != nil {
		return err
	}
	if markdown {
		_, err = io.WriteString(out, tables(groups))
	} else {
		_, err = io.WriteString(out, chart(groups, card))
	}
	return err
}
