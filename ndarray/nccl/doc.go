// Package nccl moves arrays between GPUs, in one process or on many machines, through NVIDIA's NCCL.
//
// Each GPU is a rank and has a [Comm], which comes from [Start] under a launcher, from [Join] with an
// [ID] that the caller passes around, or from [Local] for the devices of one process. A Comm's methods
// build an [Op], and [Run] runs one or a group of them:
//
//	err := nccl.Run(ctx, comm.AllReduce(gradient, nccl.Sum).Into(gradient))
//
// Run returns when the results have arrived or its context ends. If another rank dies or never
// arrives it returns an error, and leaves the destinations as they were.
//
// NCCL 2.27 or later is loaded on first use. Where kernels run on the CPU, making a Comm or an ID is
// [errors.ErrUnsupported].
package nccl
