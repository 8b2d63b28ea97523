package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/host"
)

func init() {
	commands["info"] = command{"list the devices and libraries found, and what to install for the rest", info}
}

func info(args []string) error {
	if len(args) > 0 {
		return errors.New("it takes no arguments")
	}
	settings, err := device.Environment()
	if err != nil {
		return err
	}
	describe(os.Stdout, device.GPUDriver())
	describe(os.Stdout, host.New(host.Options{Devices: settings.CPUDevices}))
	stream, err := device.DefaultStream()
	if err != nil {
		return fmt.Errorf("there is no default device: %w", err)
	}
	fmt.Println("Default device:", stream.Device())
	fmt.Println("Kernel cache:  ", cmp.Or(settings.CacheDir, "in memory only (GONDA_CACHE_DIR names a folder)"))
	return nil
}

func describe(out io.Writer, drv driver.Driver) {
	line := func(label, text string) {
		fmt.Fprintf(out, "  %-14s %s\n", label, strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", 17)))
	}
	fmt.Fprintf(out, "GONDA_DEVICE=%s\n", drv.Name())
	devices, err := drv.Devices()
	if err != nil {
		line("devices", "none: "+err.Error())
	}
	for ordinal, p := range devices {
		processors := fmt.Sprintf("%d multiprocessors, compute capability %d.%d", p.Multiprocessors, p.Major, p.Minor)
		if p.SerialThreads {
			processors = fmt.Sprintf("%d cores", p.Multiprocessors)
		}
		line(fmt.Sprint("device ", ordinal), fmt.Sprintf("%s, %.1f GiB, %s", p.Name, float64(p.TotalMemory)/(1<<30), processors))
	}
	for _, c := range drv.Components() {
		if c.Err != nil {
			line(c.Name, "missing: "+c.Err.Error())
		} else {
			line(c.Name, strings.TrimSpace(c.Version+"  "+c.Path))
		}
	}
	fmt.Fprintln(out)
}
