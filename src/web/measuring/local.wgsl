// Each item reads eight bytes at a time from a window of the group's local memory. The window moves with each round.

const ELEMENTS = 1024u;
var<workgroup> local_data: array<vec2u, ELEMENTS>;

@compute @workgroup_size(GROUP)
fn main(@builtin(global_invocation_id) item: vec3u, @builtin(local_invocation_index) lane: u32) {
    for (var at = lane; at < ELEMENTS; at += GROUP) {
        local_data[at] = vec2u(noise(at + settings.salt), at);
    }
    workgroupBarrier();
    var sum = vec2u();
    for (var pass_number = 0u; pass_number < settings.rounds; pass_number++) {
        // The mask shows the compiler that no read needs a check of its bounds.
        let window = (lane + pass_number * settings.one * GROUP) & 511u;
        sum += local_data[window + STEP]; // unrolled
    }
    results[item.x] = sum.x + sum.y;
}
