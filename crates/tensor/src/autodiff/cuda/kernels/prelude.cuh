// What the kernels need of the device. shim.h has the same for the CPU.

typedef long long size;

#define KERNEL(name, ...) extern "C" __global__ void __launch_bounds__(512) name(__VA_ARGS__)
#define HELPER __device__ __forceinline__
// The whole grid shares this loop.
#define EACH(i, count) \
    for (size i = blockIdx.x * (size)blockDim.x + threadIdx.x; i < (count); i += gridDim.x * (size)blockDim.x)
// One block shares this one.
#define SHARE(i, count) for (size i = threadIdx.x; i < (count); i += blockDim.x)

// Joins the values of all the block's threads, and gives each the result.
template <class T, class Join> HELPER T across(T value, Join join) {
    __shared__ T of_warps[16];
    for (int gap = 16; gap > 0; gap /= 2) value = join(value, __shfl_xor_sync(~0u, value, gap));
    if (blockDim.x == 32) return value;
    // The last call's result may not have been read yet.
    __syncthreads();
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
    __syncthreads();
    value = of_warps[0];
    for (int warp = 1; warp < blockDim.x / 32; warp++) value = join(value, of_warps[warp]);
    return value;
}
