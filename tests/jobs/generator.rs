//! The statistics of generated boards.

use std::ops::Range;

use bitsweep::{Board, Generator, Pattern};

fn recipe(width: u64, height: u64, pattern: Pattern) -> Generator {
    Generator::new(width, height).unwrap().pattern(pattern)
}

fn set_in(board: &Board, columns: Range<usize>, rows: Range<usize>) -> usize {
    rows.map(|y| columns.clone().filter(|&x| board.get(x, y)).count()).sum()
}

fn set_cells(recipe: &Generator) -> u64 {
    let board = recipe.board().unwrap();
    board.to_bits(board.width().div_ceil(8)).iter().map(|byte| u64::from(byte.count_ones())).sum()
}

#[test]
fn the_share_of_set_cells_is_the_density() {
    for pattern in [Pattern::Uniform, Pattern::Clustered] {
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
    for pattern in [Pattern::Uniform, Pattern::Clustered] {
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
fn all_placements_of_mines_are_equally_likely() {
    const EACH: u64 = 400;
    let mut seen = std::collections::HashMap::<_, u64>::new();
    for seed in 0..15 * EACH {
        let board = recipe(3, 2, Pattern::Uniform).mines(2).unwrap().seed(seed).board().unwrap();
        *seen.entry(board.to_bits(1)).or_default() += 1;
    }
    let chi_square = seen.values().map(|seen| seen.abs_diff(EACH).pow(2)).sum::<u64>() / EACH;
    // With 14 degrees of freedom, the statistic exceeds 36 once in a thousand times.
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
fn clustered_boards_have_dense_and_sparse_areas() {
    for seed in 0..5 {
        let board = recipe(600, 600, Pattern::Clustered).seed(seed).board().unwrap();
        let block =
            |n: usize| set_in(&board, n % 12 * 50..n % 12 * 50 + 50, n / 12 * 50..n / 12 * 50 + 50);
        let blocks: Vec<usize> = (0..144).map(block).collect();
        // A uniform board has 500 ± 20 in each.
        assert!(blocks.iter().any(|&set| set < 150) && blocks.iter().any(|&set| set > 1200));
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
