//! Footprints that are neither symmetric nor convex.

use super::*;

/// Random cells in a random rectangle, which need not include the center.
pub fn random() -> impl Strategy<Value = Footprint> {
    let bounds = select(vec![1_i16, 1, 2, 5, 12, 40, 70])
        .prop_flat_map(|radius| prop::array::uniform4(-radius..=radius));
    let densities = select(vec![1, 8, 15, 16, 16]);
    (bounds, densities, any::<u64>()).prop_map(|([x0, x1, y0, y1], density, seed)| {
        let cells = noise([1, 1], 70.into(), density, seed);
        Footprint::from_fn(70, |dx, dy| {
            (x0.min(x1)..=x0.max(x1)).contains(&dx)
                && (y0.min(y1)..=y0.max(y1)).contains(&dy)
                && cells.view().get(dx.into(), dy.into())
        })
    })
}

/// Footprints at the kernels' limits, and ones that nearly qualify for a faster kernel.
pub fn hard() -> Vec<Footprint> {
    let rectangle = |columns: std::ops::Range<i16>, rows: std::ops::Range<i16>| {
        Footprint::from_fn(130, |dx, dy| columns.contains(&dx) && rows.contains(&dy))
    };
    let ring = |inner: i32, outer: i32| {
        Footprint::from_fn(outer as usize, |dx, dy| {
            (inner * inner..=outer * outer).contains(&(i32::from(dx).pow(2) + i32::from(dy).pow(2)))
        })
    };
    vec![
        // No cell, and one far cell.
        rectangle(0..0, 0..0),
        Footprint::from_fn(1000, |dx, dy| (dx, dy) == (1000, -3)),
        Footprint::from_fn(1000, |dx, dy| (dx, dy) == (-2, 1000)),
        // Within 3×3 cells, but no stencil.
        rectangle(0..2, -1..2),
        Footprint::from_fn(1, |dx, dy| dx != 0 && dy != 0),
        Footprint::from_fn(1, |dx, dy| (dx, dy) != (1, -1)),
        // Off-center rectangles, whose deltas just fit a byte or just overflow it.
        rectangle(-6..121, -1..4),
        rectangle(-127..1, 0..5),
        rectangle(3..130, 1..4),
        // 254 and 255 cells: with the center or without it, a count can equal a byte's nodata.
        Footprint::from_fn(8, |dx, dy| dy.abs() < 8 && (dx, dy) != (0, 0)),
        rectangle(-8..9, -7..8),
        // A diamond with one more cell, rings, and empty rows and columns.
        Footprint::from_fn(20, |dx, dy| dx.abs() + dy.abs() <= 20 || (dx, dy) == (1, 20)),
        ring(4, 9),
        ring(30, 50),
        Footprint::from_fn(11, |dx, dy| dx % 3 != 1 && dy % 4 != 2),
        // Too long for one GPU pass: a ring of the largest radius, a checkerboard, and stripes.
        ring(600, 1000),
        Footprint::from_fn(50, |dx, dy| (dx + dy) % 2 == 0),
        Footprint::from_fn(Halo { columns: 700, rows: 3 }, |_, dy| dy % 2 != 0 && dy < 3),
        Footprint::from_fn(Halo { columns: 12, rows: 120 }, |dx, dy| dx % 2 == 0 && dy < 90),
    ]
}
