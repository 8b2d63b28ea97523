// Package cuda is the CUDA programming surface: devices, streams, events, memory and its pools, raw
// kernels, graphs, textures and profiling. Where there is no NVIDIA GPU the same calls run on the CPU,
// and those that mean nothing there fail with errors.ErrUnsupported.
//
// A nil *Device is the default device, and a nil *Stream the default stream.
//
// Work is queued and runs later. Each call declares the memory it reads and writes, so work on
// different streams is ordered without events, and memory may be freed while work on it is queued.
//
// Everything may be used from any goroutine. Every resource can be closed twice, and but for pools
// and devices is closed by the collector if it is forgotten. Using one afterwards gives ErrFreed, except
// that a closed stream passes its work on to the device's own.
package cuda
