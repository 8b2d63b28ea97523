// The macros that the scanner looks for, and so must outlive the preprocessor's own run.
#define __global__ __GONDA_KERNEL
#define __device__
#define __constant__
#define __managed__
#define __shared__ thread_local
#define __grid_constant__
#define __launch_bounds__(...)
