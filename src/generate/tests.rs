use fearless_simd::Level;

use super::*;
use crate::grid::{BitRows, bits};

fn recipe(width: u64, height: u64, pattern: Pattern) -> Generator {
    Generator::new(width, height).unwrap().pattern(pattern)
}

fn set_in(board: &Board, columns: std::ops::Range<usize>, rows: std::ops::Range<usize>) -> u64 {
    rows.map(|y| bits::count(board.view().row(y), columns.clone())).sum()
}

fn set_cells(recipe: &Generator) -> u64 {
    let board = recipe.board().unwrap();
    set_in(&board, 0..board.width(), 0..board.height())
}

/// A checksum of at most the first 1000 rows, read `batch` at a time.
fn fingerprint(recipe: &Generator, level: Level, batch: usize) -> u32 {
    let mut sampler = Sampler::new(recipe, level);
    if let Amount::Mines(mines) = recipe.amount {
        sampler = sampler.mended(mines, &mut |receive| count_rows(&sampler, receive)).unwrap();
    }
    let mut source = sampler.raster(2).rows;
    let mut rows = BitRows::new(recipe.width, recipe.height.min(1000) as usize, 0);
    let mut hasher = crc32fast::Hasher::new();
    for part in rows.inner_mut().chunks(batch) {
        source.read(part, None).unwrap();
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

/// Users keep seeds in place of boards, so these numbers may never change.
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
fn some_columns_alone_are_those_of_the_whole_board() {
    for &pattern in Pattern::ALL {
        let plain = recipe(70_001, 900, pattern);
        for recipe in [plain.clone().density(0.8), plain.clone().mines(9_000_000), Ok(plain)] {
            let recipe = recipe.unwrap();
            let (whole, sampler) = (recipe.board().unwrap(), recipe.sampler(count_rows).unwrap());
            for columns in [8703..8710, 8704..9000, 33_333..35_000, 70_000..70_001] {
                let (mut source, mut rows) = (sampler.raster(2).rows, BitRows::new(70_001, 900, 0));
                source.select_columns(columns.clone());
                source.read(rows.inner_mut(), None).unwrap();
                let mut cells = (0..900).flat_map(|y| columns.clone().map(move |x| (x, y)));
                let wrong =
                    cells.find(|&(x, y)| bits::get(rows.view().row(y), x) != whole.get(x, y));
                assert_eq!(wrong, None, "{pattern}, {:?}", recipe.amount);
            }
        }
    }
}

#[test]
fn the_share_of_set_cells_is_the_density() {
    for &pattern in Pattern::ALL {
        for (width, height) in [(2000, 2000), (700_001, 9), (37, 100_003)] {
            for density in [0.0, 0.000_01, 0.01, 0.2, 0.5, 0.73, 0.9999, 1.0] {
                let cells = (width * height) as f64;
                let set = set_cells(&recipe(width, height, pattern).density(density).unwrap());
                let allowed = 4.0 * (cells * density * (1.0 - density)).sqrt();
                let case = format!("{pattern} {width}x{height} at {density}: {set}");
                assert!((set as f64 - cells * density).abs() <= allowed, "{case}");
            }
        }
    }
}

#[test]
fn the_number_of_mines_is_exact() {
    for &pattern in Pattern::ALL {
        for (width, height) in [(0, 3), (1, 1), (1, 9), (9, 9), (63, 5), (64, 5), (577, 31)] {
            let cells = width * height;
            for mines in [0, cells.min(1), cells / 5, cells / 2, cells.max(1) - 1, cells] {
                for seed in 0..4 {
                    let recipe = recipe(width, height, pattern).mines(mines).unwrap().seed(seed);
                    assert_eq!(set_cells(&recipe), mines, "{recipe:?}");
                }
            }
        }
    }
}

#[test]
fn every_placing_of_mines_is_as_likely() {
    const EACH: u64 = 400;
    let mut seen = std::collections::HashMap::<_, u64>::new();
    for seed in 0..15 * EACH {
        let board = recipe(3, 2, Pattern::Uniform).mines(2).unwrap().seed(seed).board().unwrap();
        *seen.entry([0, 1].map(|y| board.view().row(y)[0])).or_default() += 1;
    }
    let chi_square = seen.values().map(|seen| seen.abs_diff(EACH).pow(2)).sum::<u64>() / EACH;
    // With 14 degrees of freedom, chance passes 36 once in a thousand times.
    assert!(seen.len() == 15 && chi_square <= 36, "{seen:?}");
}

#[test]
fn uniform_cells_are_independent_of_their_neighbours() {
    let board = recipe(1600, 600, Pattern::Uniform).board().unwrap();
    for (dx, dy) in [(1, 0), (64, 0), (512, 0), (0, 1), (1, 1), (64, 1)] {
        let cells = (0..500).flat_map(|y| (0..1000).map(move |x| (x, y)));
        let both = cells.filter(|&(x, y)| board.get(x, y) && board.get(x + dx, y + dy)).count();
        assert!(both.abs_diff(20_000) < 700, "{both} pairs at ({dx}, {dy})");
    }
}

#[test]
fn clustered_boards_have_crowded_and_bare_parts() {
    for seed in 0..5 {
        let board = recipe(600, 600, Pattern::Clustered).seed(seed).board().unwrap();
        let part =
            |n: usize| set_in(&board, n % 12 * 50..n % 12 * 50 + 50, n / 12 * 50..n / 12 * 50 + 50);
        let parts: Vec<u64> = (0..144).map(part).collect();
        // A uniform board has 500 ± 20 in each.
        assert!(parts.iter().any(|&set| set < 150) && parts.iter().any(|&set| set > 1200));
    }
}

#[test]
fn impossible_recipes_are_refused() {
    let board = || Generator::new(9, 9).unwrap();
    for density in [-0.1, 1.1, f64::NAN] {
        assert!(board().density(density).unwrap_err().to_string().contains("0 to 1"));
    }
    assert!(board().mines(82).unwrap_err().to_string().contains("82 mines"));
    assert!(Generator::new(u64::MAX, 1).is_err());
}
