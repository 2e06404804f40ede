// Arithmetic rates, global reads and the launch latency.

#define CHAINS(step) step(0, 1) step(1, 2) step(2, 3) step(3, 4) step(4, 5) step(5, 6) step(6, 7) step(7, 0)
#define TOTAL1(x) (x)
#define TOTAL2(x) ((x).s0 + (x).s1)
#define TOTAL4(x) (TOTAL2((x).lo) + TOTAL2((x).hi))
#define TOTAL8(x) (TOTAL4((x).lo) + TOTAL4((x).hi))
// The lanes start apart, or the compiler would compute only one of them.
#define LANES1(T) (T)(0)
#define LANES4(T) (T)(0, 8, 16, 24)

// Eight independent chains, 512 multiply-adds a round. The factor is an argument, so none can be
// folded; it is 1, so each chain counts its steps exactly. It is also the term: with a third
// register to read, Hopper's FP64 units lose 8%.
#define START(own, next) T x##own = start + (T)(own);
#define COUNT_UP(own, next) x##own = mad(x##own, factor, factor);
// A half counts only to 2048, so its chains go down again in all but the last step of a round.
#define COUNT_DOWN(own, next) x##own = mad(x##own, factor, step + 2 == STEPS ? factor : -factor);

#define FLOPS(name, Vector, width, convert, SECOND)                                                      \
    __kernel void name(__global uint *out, uint rounds, float one) {                                     \
        typedef Vector T;                                                                                \
        enum { STEPS = 64 / width };                                                                     \
        T factor = (T)(one), start = LANES##width(T) + (T)(get_local_id(0) & 3);                         \
        CHAINS(START)                                                                                    \
        _Pragma("unroll 1") for (uint round = 0; round < rounds; round++) {                              \
            _Pragma("unroll") for (int step = 0; step < STEPS; step += 2) {                              \
                CHAINS(COUNT_UP) CHAINS(SECOND)                                                          \
            }                                                                                            \
        }                                                                                                \
        out[get_global_id(0)] = TOTAL##width(convert(x0) + convert(x1) + convert(x2) + convert(x3)       \
                                             + convert(x4) + convert(x5) + convert(x6) + convert(x7));   \
    }

#ifdef HAS_DOUBLE
FLOPS(rate_double, double, 1, convert_uint, COUNT_UP)
FLOPS(rate_double4, double4, 4, convert_uint4, COUNT_UP)
#endif
#ifdef HAS_HALF
FLOPS(rate_half, half, 1, convert_uint, COUNT_DOWN)
FLOPS(rate_half4, half4, 4, convert_uint4, COUNT_DOWN)
#endif

// RDNA 3 and 4 issue two multiply-adds at once only if each adds to its own result. So for floats the chains are pairs,
// each of which adds a multiple of the other. With the factors 2 and -2, and a + b = 1, two steps add 4 to b exactly.
#define PAIRS(name, Vector, width, convert, pairs)                                                       \
    __kernel void name(__global uint *out, uint rounds, float two, float minus_two) {                    \
        typedef Vector T;                                                                                \
        T a[pairs], b[pairs];                                                                            \
        _Pragma("unroll") for (int pair = 0; pair < pairs; pair++) {                                     \
            b[pair] = LANES##width(T) + (T)((get_local_id(0) & 3) + pair);                               \
            a[pair] = 1 - b[pair];                                                                       \
        }                                                                                                \
        _Pragma("unroll 1") for (uint round = 0; round < rounds; round++) {                              \
            _Pragma("unroll") for (int step = 0; step < 256 / pairs / width; step++) {                   \
                _Pragma("unroll") for (int i = 0; i < pairs; i++) a[i] = mad((T)two, b[i], a[i]);        \
                _Pragma("unroll") for (int i = 0; i < pairs; i++) b[i] = mad((T)minus_two, a[i], b[i]);  \
            }                                                                                            \
        }                                                                                                \
        uint total = 0;                                                                                  \
        _Pragma("unroll") for (int pair = 0; pair < pairs; pair++) total += TOTAL##width(convert(b[pair])); \
        out[get_global_id(0)] = total;                                                                   \
    }

PAIRS(rate_float, float, 1, convert_uint, 8)
PAIRS(rate_float4, float4, 4, convert_uint4, 4)

#if NVIDIA_SM >= 53
// NVIDIA's driver does not list halves, and its compiler would not pack two into one instruction. So they are words.
uint packed(float low, float high) {
    uint both;
    asm("{.reg .f16 l, h; cvt.rn.f16.f32 l, %1; cvt.rn.f16.f32 h, %2; mov.b32 %0, {l, h};}" : "=r"(both) : "f"(low), "f"(high));
    return both;
}

uint total_of(uint both) {
    uint low, high;
    asm("{.reg .f16 l, h; mov.b32 {l, h}, %2; cvt.rzi.u32.f16 %0, l; cvt.rzi.u32.f16 %1, h;}" : "=r"(low), "=r"(high) : "r"(both));
    return low + high;
}

#define PACKED_START(own, next) uint x##own = packed(start + own, start + own + 8);
#define PACKED_STEP(own, term) asm volatile("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(x##own) : "r"(up), "r"(term));
#define PACKED_UP(own, next) PACKED_STEP(own, up)
#define PACKED_DOWN(own, next) PACKED_STEP(own, step == 30 ? up : down)
#define PACKED_TOTAL(own, next) + total_of(x##own)

// Counts as `rate_half` does. Four rounds share the cost of the loop, since each clock has to issue a multiply-add.
__kernel void rate_half2(__global uint *out, uint rounds, float one) {
    uint up = packed(one, one), down = packed(-one, -one), start = get_local_id(0) & 3;
    CHAINS(PACKED_START)
    _Pragma("unroll 4") for (uint round = 0; round < rounds; round++) {
        _Pragma("unroll") for (int step = 0; step < 32; step += 2) {
            CHAINS(PACKED_UP) CHAINS(PACKED_DOWN)
        }
    }
    out[get_global_id(0)] = CHAINS(PACKED_TOTAL);
}
#endif

// Integer arithmetic may be rearranged, so each chain takes in its neighbour: no shorter way leads to the result.
#define INT_STEP(own, next) x##own = x##own * factor + x##next;

#define IOPS(name, Vector, width)                                                          \
    __kernel void name(__global uint *out, uint rounds, uint factor) {                     \
        typedef Vector T;                                                                  \
        T start = LANES##width(T) + (T)(get_local_id(0) & 3);                              \
        CHAINS(START)                                                                \
        _Pragma("unroll 1") for (uint round = 0; round < rounds; round++) {                \
            _Pragma("unroll") for (int step = 0; step < 64 / width; step++) {              \
                CHAINS(INT_STEP)                                                           \
            }                                                                              \
        }                                                                                  \
        out[get_global_id(0)] = TOTAL##width(x0 ^ x1 ^ x2 ^ x3 ^ x4 ^ x5 ^ x6 ^ x7);       \
    }

IOPS(rate_int, uint, 1)
IOPS(rate_int4, uint4, 4)

// Each group sums one stretch of the buffer, 128 words an item, and writes a single word.
// The words are added as integers, so that the order does not matter and the check is exact.
#define GLOBAL_READ(width, T)                                                                             \
    __kernel void read##width(__global uint *out, uint rounds, __global const T *in, uint stretches) {    \
        __local uint total;                                                                               \
        uint id = get_local_id(0), size = get_local_size(0);                                              \
        if (id == 0) total = 0;                                                                           \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                     \
        __global const T *at = in + (size_t)(get_group_id(0) % stretches) * size * (128 / width) + id;    \
        T sum = 0;                                                                                        \
        _Pragma("unroll") for (uint k = 0; k < 128 / width; k++)                                          \
            sum += at[k * size];                                                                          \
        atomic_add(&total, TOTAL##width(sum));                                                            \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                     \
        if (id == 0) out[get_group_id(0)] = total;                                                        \
    }

GLOBAL_READ(1, uint)
GLOBAL_READ(2, uint2)
GLOBAL_READ(4, uint4)
GLOBAL_READ(8, uint8)

__kernel void tick(__global uint *launches) {
    if (get_global_id(0) == 0) launches[0] += 1;
}
