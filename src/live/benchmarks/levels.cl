// Reads buffers of many sizes, to show the caches: as fast as the device can, and one line after the other.

uint4 through_l1(__global const uint4 *at) { return *at; }

#ifdef NVIDIA_SM
uint4 past_l1(__global const uint4 *at) {
    uint x, y, z, w;
    asm("ld.global.cg.v4.u32 {%0,%1,%2,%3}, [%4];" : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "l"(at));
    return (uint4)(x, y, z, w);
}
#else
#define past_l1 through_l1
#endif

// Each group sums a stretch of 16 vectors for each item and round. It starts where that of the group before it ends, and
// wraps round at the buffer's end. The host fixes the rounds, so they come last.
#define READ(load)                                                                                               \
    __kernel void read_##load(__global uint *out, uint one, __global const uint4 *in, uint vectors, uint rounds) { \
        __local uint total;                                                                                      \
        uint id = get_local_id(0), size = get_local_size(0);                                                     \
        if (id == 0) total = 0;                                                                                  \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                            \
        uint at = (uint)get_group_id(0) * 16 * rounds % (vectors / size) * size + id;                            \
        uint4 sum = 0;                                                                                           \
        _Pragma("unroll 1") for (uint round = 0; round < rounds; round++) {                                      \
            _Pragma("unroll") for (uint k = 0; k < 16; k++) {                                                    \
                sum += load(in + at);                                                                            \
                at += size;                                                                                      \
                at = min(at, at - vectors);                                                                      \
            }                                                                                                    \
        }                                                                                                        \
        atomic_add(&total, sum.x + sum.y + sum.z + sum.w);                                                       \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                            \
        if (id == 0) out[get_group_id(0)] = total;                                                               \
    }

READ(through_l1)
READ(past_l1)

// A link at the start of each line of 128 bytes leads to the next line. NVIDIA's buffers keep their address, so there
// a link is a pointer, and a step is nothing but a load.
#define LINE 16
#ifdef NVIDIA_SM
#define LINK_TO(index) ((ulong)(chain + (index)))
#define FOLLOW(link) follow(link)
ulong follow(ulong link) {
    asm volatile("ld.global.u64 %0, [%0];" : "+l"(link));
    return link;
}
#else
#define LINK_TO(index) (index)
#define FOLLOW(link) chain[link]
#endif

// The line at a place of the chain. Each step shuffles the numbers below a power of two, so no line comes twice.
uint line_at(uint place, uint lines) {
    uint bits = 32 - clz(lines - 1), mask = (1u << bits) - 1;
    do {
        place = (place * 0x9e3779b1u + 1) & mask;
        place ^= place >> (bits / 2);
        place = (place * 0x85ebca77u) & mask;
        place ^= place >> (bits / 2);
    } while (place >= lines);
    return place;
}

__kernel void link_lines(__global ulong *chain, uint lines) {
    uint place = get_global_id(0);
    if (place < lines) chain[line_at(place, lines) * LINE] = LINK_TO(line_at((place + 1) % lines, lines) * LINE);
}

// Leaves the caches of one unit as a walk along the chain would, in a small part of the time.
__kernel void visit(__global uint *out, __global const ulong *chain, uint lines, uint first, uint count) {
    uint sum = 0;
    for (uint place = first + get_local_id(0); place < first + count; place += get_local_size(0))
        sum += chain[line_at(place, lines) * LINE];
    out[get_local_id(0)] = sum;
}

// All work-items take the same way, as there are fewer than lines. AMD's compiler cannot know that, and so does not take
// the loads to the scalar cache.
__kernel void chase(__global uint *out, uint rounds, __global const ulong *chain, uint lines, uint place) {
    uint2 start = stopwatch_now();
    ulong link = LINK_TO(line_at(place + (uint)get_local_id(0) / lines, lines) * LINE);
    _Pragma("unroll 1") for (uint round = 0; round < rounds; round++) {
        _Pragma("unroll") for (int step = 0; step < 61; step++) link = FOLLOW(link);
    }
    if (get_local_id(0) > 0) return;
    out[0] = (link - LINK_TO(0)) / (LINK_TO(LINE) - LINK_TO(0));
    vstore2(stopwatch_now() - start, 0, out + 1);
}
