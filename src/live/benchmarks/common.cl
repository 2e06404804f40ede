// Put before every program.

#ifdef HAS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef HAS_HALF
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

// The same as `noise` in mod.rs, so that the host knows any word of a buffer without holding it.
uint noise(uint index) {
    uint x = (index + 1u) * 0x9e3779b1u;
    x = (x ^ (x >> 15)) * 0x85ebca77u;
    return x ^ (x >> 13);
}

#ifdef NVIDIA_SM
// The driver's reading of the clock lags, so a kernel whose figure rests on a clock that moves counts its own cycles.
uint2 stopwatch_now(void) {
    uint cycles, nanoseconds;
    asm volatile("mov.u32 %0, %%clock; mov.u32 %1, %%globaltimer_lo;" : "=r"(cycles), "=r"(nanoseconds));
    return (uint2)(cycles, nanoseconds);
}
#else
uint2 stopwatch_now(void) { return 0; }
#endif

__kernel void fill(__global uint *out, uint first) {
    uint index = first + get_global_id(0);
    out[index] = noise(index);
}

