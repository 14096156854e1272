//! Undoes the filter that stores each byte of a row as its difference from a prediction.

/// `above` is the previous row, or zeros. `None` if the filter is unknown.
pub fn undo(filter: u8, pixel_bytes: usize, above: &[u8], row: &mut [u8]) -> Option<()> {
    match pixel_bytes {
        1 => undo_as::<1>(filter, above, row),
        2 => undo_as::<2>(filter, above, row),
        3 => undo_as::<3>(filter, above, row),
        4 => undo_as::<4>(filter, above, row),
        6 => undo_as::<6>(filter, above, row),
        _ => undo_as::<8>(filter, above, row),
    }
}

fn undo_as<const N: usize>(filter: u8, above: &[u8], row: &mut [u8]) -> Option<()> {
    match filter {
        0 => {}
        1 => add::<N>(above, row, |left, _, _| left),
        2 => row.iter_mut().zip(above).for_each(|(byte, up)| *byte = byte.wrapping_add(*up)),
        3 => add::<N>(above, row, |left, up, _| left.midpoint(up)),
        4 => add::<N>(above, row, paeth),
        _ => return None,
    }
    Some(())
}

/// `predict` receives the bytes to the left, above, and above left.
#[inline(always)]
fn add<const N: usize>(above: &[u8], row: &mut [u8], predict: impl Fn(u8, u8, u8) -> u8) {
    let mut left = [0; N];
    let mut corner = [0; N];
    for (pixel, &up) in row.as_chunks_mut::<N>().0.iter_mut().zip(above.as_chunks::<N>().0) {
        left = std::array::from_fn(|i| pixel[i].wrapping_add(predict(left[i], up[i], corner[i])));
        *pixel = left;
        corner = up;
    }
}

/// Returns the argument that is nearest to left + up − corner, the earliest on a tie.
///
/// With `left` and `up` sorted as low and high: high if the corner is below the middle third
/// between them, low if it is above, and otherwise the corner.
#[inline(always)]
fn paeth(left: u8, up: u8, corner: u8) -> u8 {
    let (low, high) = (left.min(up), left.max(up));
    let balance = 3 * i16::from(corner) - i16::from(left) - i16::from(up);
    let unless_high = std::hint::select_unpredictable(balance >= high.into(), low, corner);
    std::hint::select_unpredictable(balance <= low.into(), high, unless_high)
}

#[cfg(test)]
mod tests {
    #[test]
    fn paeth_is_the_standards_for_every_input() {
        for [_, left, up, corner] in (0..1_u32 << 24).map(u32::to_be_bytes) {
            let guess = i16::from(left) + i16::from(up) - i16::from(corner);
            let nearest =
                [left, up, corner].into_iter().min_by_key(|&it| guess.abs_diff(it.into()));
            assert_eq!(Some(super::paeth(left, up, corner)), nearest);
        }
    }
}
