// Eight chains of fused multiply-adds in the type `Real`. They count upwards, and stay below 2048, where FP16 is exact.

@compute @workgroup_size(GROUP)
fn main(@builtin(global_invocation_id) item: vec3u) {
    let factor = vec4<Real>(Real(settings.one));
    let term = vec4<Real>(Real(settings.one * settings.one));
    let start = Real((item.x + settings.salt) & 63u);
    var low = start + vec4<Real>(0, 1, 2, 3);
    var high = start + vec4<Real>(4, 5, 6, 7);
    for (var pass_number = 0u; pass_number < settings.rounds; pass_number++) {
        low = fma(low, factor, term); high = fma(high, factor, term); // unrolled
    }
    results[item.x] = u32(dot(vec4f(low) + vec4f(high), vec4f(1)));
}
