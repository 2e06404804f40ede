// Fills the buffer that dram.wgsl reads.

@compute @workgroup_size(GROUP)
fn main(@builtin(global_invocation_id) item: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var at = item.x; at <= settings.last; at += groups.x * GROUP) {
        data[at] = noise(at) * vec4u(1, 3, 5, 7);
    }
}
