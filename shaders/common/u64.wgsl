// Unsigned 64-bit integers, which WGSL lacks, four at a time.

struct U64s {
    low: vec4<u32>,
    high: vec4<u32>,
}

fn splat(low: u32, high: u32) -> U64s {
    return U64s(vec4(low), vec4(high));
}

fn add(a: U64s, b: U64s) -> U64s {
    let low = a.low + b.low;
    return U64s(low, a.high + b.high + vec4<u32>(low < a.low));
}

fn xor(a: U64s, b: U64s) -> U64s {
    return U64s(a.low ^ b.low, a.high ^ b.high);
}

// The shifts and the rotation require 1 <= distance <= 31.
fn shift_left(a: U64s, distance: u32) -> U64s {
    return U64s(a.low << vec4(distance), (a.high << vec4(distance)) | (a.low >> vec4(32u - distance)));
}

fn shift_right(a: U64s, distance: u32) -> U64s {
    return U64s((a.low >> vec4(distance)) | (a.high << vec4(32u - distance)), a.high >> vec4(distance));
}

fn rotate_left(a: U64s, distance: u32) -> U64s {
    let moved = shift_left(a, distance);
    return U64s(moved.low | (a.high >> vec4(32u - distance)), moved.high);
}

// Returns the full 64-bit product, by long multiplication in 16-bit digits.
fn product(a: vec4<u32>, b: vec4<u32>) -> U64s {
    let digit = vec4(0xFFFFu);
    let up = vec4(16u);
    let first = (a >> up) * (b & digit) + (((a & digit) * (b & digit)) >> up);
    let second = (a & digit) * (b >> up) + (first & digit);
    return U64s(a * b, (a >> up) * (b >> up) + (first >> up) + (second >> up));
}

// Returns the low 64 bits of the product.
fn multiply(a: U64s, b: U64s) -> U64s {
    let lows = product(a.low, b.low);
    return U64s(lows.low, lows.high + a.low * b.high + a.high * b.low);
}
