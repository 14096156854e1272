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

/// Some of a shader's `override`s, which are true. Each set gets a pipeline of its own, so that the
/// driver's compiler drops the code and the registers of all the others.
pub type Flags = u32;

macro_rules! shared {
    (
        buffers { $($(#[$buffer_doc:meta])* $buffer:ident = $binding:literal,)+ }
        constants { $($(#[$constant_doc:meta])* $constant:ident = $value:expr,)+ }
        flags { $($(#[$flag_doc:meta])* $flag:ident = $bit:literal,)+ }
        parameters { $($(#[$field_doc:meta])* $field:ident,)+ }
    ) => {
        $($(#[$buffer_doc])* pub const $buffer: Buffer = Buffer { name: ($binding, 0), binding: $binding };)+
        $($(#[$constant_doc])* pub const $constant: u32 = $value;)+
        $($(#[$flag_doc])* pub const $flag: Flags = 1 << $bit;)+

        /// Each flag, with the name of its `override`.
        pub const FLAG_NAMES: &[(Flags, &str)] = &[$(($flag, stringify!($flag)),)+];

        /// What one dispatch is told. The shaders call it `Tile`.
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
        #[repr(C)]
        pub struct Parameters {
            $($(#[$field_doc])* pub $field: u32,)+
        }

        pub fn declarations() -> String {
            let mut text = concat!(
                "struct Tile {\n", $(stringify!($field), ": u32,\n",)+ "}\n",
                $("override ", stringify!($flag), " = false;\n",)+
            ).to_owned();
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
        /// Which of those have data.
        VALID = 2,
        /// Which of those get a result: the valid cells or the set ones.
        MASK = 3,
        /// Stands for the occupancy texture, or a caller's.
        TEXTURE = 4,
        /// Values, as bit planes or as numbers, or a window's deltas.
        GRID = 5,
        /// The counts in the first row of each run, which the deltas add to.
        FIRSTS = 6,
        TOTALS = 7,
        BLOCKS = 8,
        /// Points, or a window's footprint.
        LIST = 9,
        /// A rule.
        TABLE = 10,
        /// The board after some steps.
        NEXT = 11,
        RECIPE = 12,
        /// Each row's random generators.
        STATES = 13,
        RECEIPT = 14,
    }
    constants {
        /// The totals before the histogram.
        FIRST_BIN = 8,
        /// The totals, and the bins of a 3×3 count.
        GROUP_TOTALS = FIRST_BIN + 10,
        MOST_CLASSES = crate::grid::MOST_BREAKS as u32 + 1,
        /// The words of a recipe for each row.
        ROW_WORDS = 6,
        /// The cells that a workgroup holds for a 3×3 rule, in pieces of 96 columns by 8 rows.
        RULE_GROUP_COLUMNS = 768,
        RULE_GROUP_ROWS = 256,

        EDGE_NEAREST = 1,
        EDGE_REFLECT = 2,
        EDGE_MIRROR = 3,
        EDGE_WRAP = 4,
    }
    flags {
        WANT_VALUES = 0,
        /// Counts as their deltas, which take fewer bytes.
        WANT_DELTAS = 1,
        WANT_STATS = 2,
        WANT_BLOCKS = 3,
        /// The number of unit squares, and the plane that marks their least corners.
        WANT_SQUARES = 4,
        HAS_MASK = 5,
        /// The valid cells are in a buffer. Without it they are a rectangle.
        HAS_NODATA = 6,
        COUNTS_CENTER = 7,
        COUNTS_SIDES = 8,
        COUNTS_CORNERS = 9,
        COUNTS_VALID = 10,
        /// An outline's sums need more than a byte.
        IS_WIDE = 11,
        IS_PERCENT = 12,
        IS_FRACTION = 13,
        IS_LIFE = 14,
        /// Some cells are flipped, to reach an exact number of mines.
        IS_MENDED = 15,
        /// The tile does not start at one of the board's quads.
        IS_SHIFTED = 16,
    }
    parameters {
        groups_across,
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
        /// The rows that a thread walks down.
        run_rows,
        points,
        serial,

        /// Where the first row of results starts in the grid, and the distance to the next, in
        /// units of 16 bytes.
        grid_start,
        grid_stride,
        /// The bytes of a value, or of a delta.
        value_bytes,

        /// A rectangle of the rows with their halo. Its right and bottom lie just outside it.
        valid_left,
        valid_right,
        valid_top,
        valid_bottom,
        edge_x,
        edge_y,
        /// What stands in beyond each side of a board that has no halo.
        column_before,
        column_after,
        row_above,
        row_below,

        radius_x,
        radius_y,
        /// With its middle cell, unless it is a stencil.
        window_cells,
        /// 1 or 0.
        omits_center,
        /// How many cells enter the window as it moves down a row. As many leave.
        pairs,
        bins,
        breaks,

        block_columns,
        block_width,
        block_height,
        /// How far into its block the tile's first cell lies.
        block_phase_x,
        block_phase_y,

        steps,
        /// Where in the sequence of rules the steps start, and how long that is.
        first_step,
        sequence_steps,

        board_width,
        /// The blocks of 512 cells to draw, and the one before which each row's state is saved.
        first_block,
        end_block,
        saved_block,
        /// What to add to the number of a board's quad for its place in the tile, and the bits that
        /// are left over.
        quad_offset,
        shift,
        chance_low,
        chance_high,
        spacing,
        knot_columns,
        /// All ones if the cells that are drawn are the empty ones.
        inversion_mask,
        /// All ones if the cells that are flipped are empty ones.
        flipped_kind_mask,
    }
}

/// The flags that are raised.
pub fn flags<const N: usize>(flags: [(Flags, bool); N]) -> Flags {
    flags.into_iter().filter(|&(_, is_raised)| is_raised).fold(0, |all, (flag, _)| all | flag)
}
