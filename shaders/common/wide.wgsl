// 64-bit whole numbers, which WGSL lacks, four at a time.

struct Wide {
    low: vec4<u32>,
    high: vec4<u32>,
}

fn splat(low: u32, high: u32) -> Wide {
    return Wide(vec4(low), vec4(high));
}

fn add(a: Wide, b: Wide) -> Wide {
    let low = a.low + b.low;
    return Wide(low, a.high + b.high + vec4<u32>(low < a.low));
}

fn xor(a: Wide, b: Wide) -> Wide {
    return Wide(a.low ^ b.low, a.high ^ b.high);
}

// This and the next two move by 1 to 31 places.
fn shift_left(a: Wide, places: u32) -> Wide {
    return Wide(a.low << vec4(places), (a.high << vec4(places)) | (a.low >> vec4(32u - places)));
}

fn shift_right(a: Wide, places: u32) -> Wide {
    return Wide((a.low >> vec4(places)) | (a.high << vec4(32u - places)), a.high >> vec4(places));
}

fn rotate_left(a: Wide, places: u32) -> Wide {
    let moved = shift_left(a, places);
    return Wide(moved.low | (a.high >> vec4(32u - places)), moved.high);
}

// Long multiplication, in digits of 16 bits.
fn product(a: vec4<u32>, b: vec4<u32>) -> Wide {
    let digit = vec4(0xFFFFu);
    let up = vec4(16u);
    let first = (a >> up) * (b & digit) + (((a & digit) * (b & digit)) >> up);
    let second = (a & digit) * (b >> up) + (first & digit);
    return Wide(a * b, (a >> up) * (b >> up) + (first >> up) + (second >> up));
}

// The low 64 bits.
fn multiply(a: Wide, b: Wide) -> Wide {
    let lows = product(a.low, b.low);
    return Wide(lows.low, lows.high + a.low * b.high + a.high * b.low);
}
