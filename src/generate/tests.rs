use fearless_simd::Level;

use super::*;
use crate::grid::{BitRows, bits};

fn recipe(width: u64, height: u64, pattern: Pattern) -> Generator {
    Generator::new(width, height).unwrap().pattern(pattern)
}

/// A checksum of at most the first 1000 rows, read `batch` at a time.
fn fingerprint(recipe: &Generator, level: Level, batch: usize) -> u32 {
    let mut sampler = Sampler::new(recipe, level);
    if let Amount::Mines(mines) = recipe.amount {
        sampler =
            sampler.with_exact_count(mines, &mut |receive| count_rows(&sampler, receive)).unwrap();
    }
    let mut source = sampler.raster(2).rows;
    let mut rows = BitRows::new(recipe.width, recipe.height.min(1000) as usize, 0);
    let mut hasher = crc32fast::Hasher::new();
    for (top, band) in (0..).step_by(batch).zip(rows.inner_mut().chunks(batch)) {
        source.read(top, Targets::single(band)).unwrap();
    }
    let mut rows = rows.inner_mut();
    for y in 0..rows.height() {
        bits::clear_from(rows.row(y), recipe.width);
        rows.row(y).iter().for_each(|word| hasher.update(&word.to_le_bytes()));
    }
    hasher.finalize()
}

fn levels() -> Vec<Level> {
    let levels = [Level::new(), Level::baseline()].into_iter();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = levels
        .chain(Level::new().as_sse4_2().map(Level::Sse4_2))
        .chain(Level::new().as_avx2().map(Level::Avx2));
    levels.collect()
}

/// Users keep seeds in place of boards, so these numbers must never change.
#[test]
fn boards_are_pinned_at_every_simd_level_and_batch_size() {
    let recipes = |pattern| {
        [
            recipe(30, 16, pattern),
            recipe(30, 16, pattern).mines(99).unwrap().seed(7),
            recipe(1537, 700, pattern).density(0.5).unwrap().seed(u64::MAX),
            recipe(15_370, 70, pattern).mines(1_000_000).unwrap().seed(1),
            recipe(30_000, 50, pattern).density(0.001).unwrap().seed(2),
            recipe(3000, 1 << 40, pattern).density(0.9).unwrap().seed(3),
        ]
    };
    let pinned = [
        (
            Pattern::Uniform,
            [0x82e4b355, 0xb18f4c91, 0x9beba84b, 0xff398217, 0xf8db623e, 0xa888f382],
        ),
        (
            Pattern::Clustered,
            [0xc3bd8f26, 0x7103decc, 0xa0b680a4, 0x252f4f50, 0x2fcb6eb7, 0x7acef209],
        ),
    ];
    for (pattern, expected) in pinned {
        for (level, batch) in levels().into_iter().zip([1000, 1, 7, 333]) {
            let found = recipes(pattern).map(|recipe| fingerprint(&recipe, level, batch));
            assert_eq!(found, expected, "{pattern} at {level:?}");
        }
    }
}

#[test]
fn selected_columns_match_the_whole_board() {
    for &pattern in Pattern::ALL {
        let plain = recipe(70_001, 900, pattern);
        for recipe in [plain.clone().density(0.8), plain.clone().mines(9_000_000), Ok(plain)] {
            let recipe = recipe.unwrap();
            let whole = recipe.board().unwrap();
            let sampler = recipe.sampler(count_rows).unwrap();
            for columns in [8703..8710, 8704..9000, 33_333..35_000, 70_000..70_001] {
                let mut source = sampler.raster(2).rows;
                let mut rows = BitRows::new(70_001, 900, 0);
                source.select_columns(columns.clone());
                source.read(0, Targets::single(rows.inner_mut())).unwrap();
                let mut cells = (0..900).flat_map(|y| columns.clone().map(move |x| (x, y)));
                let wrong =
                    cells.find(|&(x, y)| bits::get(rows.view().row(y), x) != whole.get(x, y));
                assert_eq!(wrong, None, "{pattern}, {:?}", recipe.amount);
            }
        }
    }
}
