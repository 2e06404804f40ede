// Each group reads one stretch of a buffer that is several times as large as any cache. The groups wrap around its end.

@compute @workgroup_size(GROUP)
fn main(@builtin(global_invocation_id) item: vec3u, @builtin(local_invocation_index) lane: u32) {
    let first = (((item.x - lane) * STEPS) & settings.last) + lane;
    var sum = vec4u();
    sum += data[first + STEP * GROUP]; // unrolled
    results[item.x] = sum.x + sum.y + sum.z + sum.w + settings.salt;
}
