// What prelude.cuh gives the kernels, for the CPU. Blocks run one after another, each as a single thread.

#include <cmath>
#include <cstring>
#include <type_traits>
#include <utility>

typedef long long size;

static thread_local struct { size x; } blockIdx, threadIdx, gridDim;

#define HELPER static inline
#define EACH(i, count) for (size i = blockIdx.x; i < (count); i += gridDim.x)
#define SHARE(i, count) for (size i = 0; i < (count); i++)

template <class T, class Join> T across(T value, Join) { return value; }
HELPER void __syncthreads() {}
HELPER void atomicAdd(float *total, float term) { *total += term; }

template <class To, class From> To bits_as(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}
#define __float_as_uint bits_as<unsigned>

struct Argument {
    unsigned long long bits;
    char kind;
};

template <class T> constexpr char kind_of = std::is_pointer_v<T> ? 'p' : std::is_same_v<T, size> ? 's' : std::is_same_v<T, float> ? 'f' : '?';

template <class... T, size_t... at> bool call(void (*kernel)(T...), const Argument *all, std::index_sequence<at...>) {
    if (((all[at].kind != kind_of<T>) || ...)) return false;
    for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++) kernel(bits_as<T>(all[at].bits)...);
    return true;
}

template <class... T> bool call(void (*kernel)(T...), const Argument *all, size_t count) {
    return count == sizeof...(T) && call(kernel, all, std::index_sequence_for<T...>());
}

#define KERNEL(name, ...)                                                           \
    static void name(__VA_ARGS__);                                                  \
    extern "C" bool run_##name(size_t blocks, const Argument *all, size_t count) { \
        gridDim.x = blocks;                                                         \
        return call(name, all, count);                                              \
    }                                                                               \
    static void name(__VA_ARGS__)
