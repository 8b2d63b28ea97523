// Package codegen turns kernels into CUDA C. It is made of pure functions, and touches no device.
//
// A [Kernel] says what to compute, as values over loop axes. A [Schedule] says how the axes are
// spread over threads. [Emit] writes the source for the two together. Built-in operations, from the
// op table, and users' kernel strings are both a [Func], and so share every schedule.
//
// Programs rarely need this package: ndarray builds the kernels, and its Explain shows their source.
package codegen
