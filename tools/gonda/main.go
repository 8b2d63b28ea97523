// Command gonda inspects and checks an installation. Run it with no arguments for its subcommands.
package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
)

type command struct {
	summary string
	run     func(args []string) error
}

// commands is filled by the init function of each subcommand's file.
var commands = map[string]command{}

func main() {
	if len(os.Args) < 2 || commands[os.Args[1]].run == nil {
		fmt.Fprintln(os.Stderr, "usage: gonda COMMAND [ARGUMENT...]")
		for _, name := range slices.Sorted(maps.Keys(commands)) {
			fmt.Fprintf(os.Stderr, "  %-10s%s\n", name, commands[name].summary)
		}
		os.Exit(2)
	}
	if err := commands[os.Args[1]].run(os.Args[2:]); err != nil {
		fmt.Fprintf(os.Stderr, "gonda %s: %v\n", os.Args[1], err)
		os.Exit(1)
	}
}
