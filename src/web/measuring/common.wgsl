// What all the kernels have. Each item of a launch leaves one word in `results`, which the host works out too.

struct Settings {
    // It differs from launch to launch, so that no old result passes the check.
    salt: u32,
    // These are 1 and the number of `data`'s last element, which the compiler cannot know.
    one: u32,
    last: u32,
    rounds: u32,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<storage, read_write> results: array<u32>;
@group(0) @binding(2) var<storage, read_write> data: array<vec4u>;

const GROUP = 256u;

// Numbers without a pattern, which no memory can compress.
fn noise(at: u32) -> u32 {
    let mixed = (at ^ (at >> 15u)) * 0x2c1b3c6du;
    return (mixed ^ (mixed >> 12u)) * 0x297a2d39u;
}
