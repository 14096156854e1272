//! What Rust and WGSL must agree on. Each item is written once, and [`declarations`] spells it
//! for the shaders.

use std::fmt::Write;

use bytemuck::{Pod, Zeroable};

/// A buffer on the device, and the binding at which a shader is to find it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Buffer {
    /// Its role, and its number among the buffers with that role.
    pub name: (u32, usize),
    pub binding: u32,
}

impl Buffer {
    pub const fn nth(self, number: usize) -> Self {
        Self { name: (self.name.0, number), ..self }
    }

    /// The same bytes, in another's place.
    pub const fn bound_as(self, other: Self) -> Self {
        Self { binding: other.binding, ..self }
    }
}

macro_rules! shared {
    (
        buffers { $($(#[$buffer_doc:meta])* $buffer:ident = $binding:literal,)+ }
        constants { $($(#[$constant_doc:meta])* $constant:ident = $value:expr,)+ }
        parameters { $($(#[$field_doc:meta])* $field:ident,)+ }
    ) => {
        $($(#[$buffer_doc])* pub const $buffer: Buffer = Buffer { name: ($binding, 0), binding: $binding };)+
        $($(#[$constant_doc])* pub const $constant: u32 = $value;)+

        /// What one dispatch is told. The shaders call it `Tile`.
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
        #[repr(C)]
        pub struct Parameters {
            $($(#[$field_doc])* pub $field: u32,)+
        }

        pub fn declarations() -> String {
            let mut text = concat!("struct Tile {\n", $(stringify!($field), ": u32,\n",)+ "}\n").to_owned();
            for (name, value) in [$((stringify!($buffer), $binding),)+ $((stringify!($constant), $constant),)+] {
                writeln!(text, "const {name} = {value}u;").expect("a string takes any text");
            }
            text
        }
    };
}

shared! {
    buffers {
        PARAMETERS = 0,
        /// A board's rows, with their halo.
        CELLS = 1,
        /// Bit planes, a window's steps, or bytes.
        GRID = 2,
        TOTALS = 3,
        BLOCKS = 4,
        /// A window's counts or percentages.
        COUNTS = 5,
        RANKS = 6,
        /// Points, or a window's reaches.
        LIST = 7,
        /// The counts in the first row of each run.
        FIRSTS = 8,
        /// Stands for the occupancy texture.
        TEXTURE = 9,
        /// The valid bits, or whatever else says which cells get a result.
        MASK = 10,
        VALID_GRID = 11,
        VALID_FIRSTS = 12,
        /// A rule.
        TABLE = 13,
        /// The board after a step.
        NEXT = 14,
        RECIPE = 15,
        /// Each row's random generators.
        STATES = 16,
        /// Generated rows, in whole blocks.
        DRAWN = 17,
        RECEIPT = 18,
    }
    constants {
        /// The threads in a workgroup.
        GROUP = 256,
        /// The rows that a thread of a packed 3×3 kernel takes.
        RUN = 4,
        RULE_RUN = 16,
        HISTOGRAM_RUN = 32,
        /// The totals before the histogram.
        FIRST_BIN = 8,
        /// The totals, and the bins of a 3×3 count.
        GROUP_TOTALS = FIRST_BIN + 10,
        /// The words of a recipe for each row.
        ROW_WORDS = 6,

        EDGE_NEAREST = 1,
        EDGE_REFLECT = 2,
        EDGE_MIRROR = 3,
        EDGE_WRAP = 4,

        WANT_PLANES = 1,
        WANT_STATS = 1 << 1,
        WANT_CELLS = 1 << 2,
        WANT_STATE = 1 << 3,
        HAS_MASK = 1 << 4,
        COUNTS_CENTER = 1 << 5,
        COUNTS_SIDES = 1 << 6,
        COUNTS_CORNERS = 1 << 7,
        COUNTS_VALID = 1 << 8,
        IS_BOX = 1 << 9,
        IS_SQUARES = 1 << 10,
        IS_PERCENT = 1 << 11,
        IS_LIFE = 1 << 12,
        /// Every cell of the board is taken to be set.
        IS_FULL = 1 << 13,
        IS_INVERTED = 1 << 14,
        FLIPS_SET = 1 << 15,
    }
    parameters {
        groups_across,
        flags,
        width,
        height,
        /// The quads in a row of results.
        quads,
        /// The quads in a row with its halo.
        stride,
        /// The quads before column 0.
        margin,
        /// The rows before row 0.
        top,
        points,
        serial,

        radius_x,
        radius_y,
        window_cells,
        /// The rows of a window's counts that follow from one counted outright.
        run_rows,
        step_bytes,
        bins,

        block_columns,
        block_width,
        block_height,
        /// How far into its block the tile's first cell lies.
        block_phase_x,
        block_phase_y,
        /// The rectangle that one thread reduces.
        thread_width,
        thread_height,

        edge_x,
        edge_y,
        /// The cells in a row that a halo is cut from.
        source_width,
        /// Its quads.
        source_stride,
        /// Where in it to start: a quad when drawing, and a column when cutting.
        source_left,

        /// The blocks of 512 cells to draw.
        first_block,
        end_block,
        chance_low,
        chance_high,
        spacing,
        knot_columns,
    }
}

/// The flags that are raised.
pub fn flags<const N: usize>(flags: [(u32, bool); N]) -> u32 {
    flags.into_iter().filter(|&(_, is_raised)| is_raised).map(|(flag, _)| flag).sum()
}
