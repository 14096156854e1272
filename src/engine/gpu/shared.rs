//! Definitions that Rust and WGSL must agree on. [`declarations`] generates the WGSL for them.

use std::fmt::Write;

use bytemuck::{Pod, Zeroable};

/// Identifies a device buffer, and the binding through which a shader accesses it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Buffer {
    /// The buffer's role, and its index among the buffers with that role.
    pub name: (u32, usize),
    pub binding: u32,
}

impl Buffer {
    pub const fn nth(self, number: usize) -> Self {
        Self { name: (self.name.0, number), ..self }
    }

    /// Returns the same buffer at the binding of `other`.
    pub const fn bound_as(self, other: Self) -> Self {
        Self { binding: other.binding, ..self }
    }
}

/// The set of a shader's `override`s that are true. Each set is a separate pipeline, so that the
/// driver's compiler can remove the code for the flags that are false.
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

        /// The uniform parameters of one dispatch. The shaders call them `tile`.
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
        #[repr(C)]
        pub struct Parameters {
            $($(#[$field_doc])* pub $field: u32,)+
        }

        pub fn declarations() -> String {
            let mut text = concat!(
                "struct TileParameters {\n", $(stringify!($field), ": u32,\n",)+ "}\n",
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
        /// The cells that have data.
        VALID = 2,
        /// The cells that get a result: either the valid cells or the set ones.
        MASK = 3,
        /// Not a buffer: the occupancy texture, which holds a board's bits, or a caller's texture.
        TEXTURE = 4,
        /// Values, as bit planes or as numbers, or a window's deltas.
        GRID = 5,
        /// With deltas, the counts in each workgroup's first row. For a window that takes several
        /// passes, each cell's count from the passes so far.
        SAVED_COUNTS = 6,
        TOTALS = 7,
        BLOCKS = 8,
        /// Points, or a window's footprint.
        LIST = 9,
        /// A rule's conditions or formulas.
        TABLE = 10,
        /// The board after some steps.
        NEXT = 11,
        /// The seeds and other inputs of a generated board.
        RECIPE = 12,
        /// The state of each row's random number generators.
        STATES = 13,
        RECEIPT = 14,
        /// The cells that form components, without a halo.
        FOREGROUND = 15,
        /// For each run of those cells, its parent in a union-find, and the cells of its set.
        PARENTS = 16,
        SIZES = 17,
    }
    constants {
        /// The index of the histogram in `TOTALS`.
        FIRST_BIN = 8,
        /// The length of `TOTALS` with the 10 bins of a 3×3 count.
        GROUP_TOTALS = FIRST_BIN + 10,
        MAX_CLASSES = crate::grid::MAX_BREAKS as u32 + 1,
        /// The number of words per row at the start of `RECIPE`.
        ROW_WORDS = 6,
        /// The cells that a workgroup holds for a 3×3 rule, 96 columns by 8 rows for each thread.
        RULE_GROUP_COLUMNS = 768,
        RULE_GROUP_ROWS = 256,
        /// Components are counted by the logarithm of their size.
        SIZE_CLASSES = 32,

        EDGE_NEAREST = 1,
        EDGE_REFLECT = 2,
        EDGE_MIRROR = 3,
        EDGE_WRAP = 4,
    }
    flags {
        OUTPUT_VALUES = 0,
        /// Writes each count's difference from the count above, which takes fewer bytes.
        OUTPUT_DELTAS = 1,
        OUTPUT_STATS = 2,
        OUTPUT_BLOCKS = 3,
        /// Counts the unit squares, and writes the plane that marks their top left corners.
        OUTPUT_SQUARES = 4,
        HAS_MASK = 5,
        /// The valid cells are in `VALID`. Otherwise they are a rectangle.
        HAS_NODATA = 6,
        COUNTS_CENTER = 7,
        COUNTS_SIDES = 8,
        COUNTS_CORNERS = 9,
        COUNTS_VALID = 10,
        /// An outline's deltas need more than a byte.
        IS_WIDE = 11,
        IS_PERCENT = 12,
        IS_FRACTION = 13,
        IS_LIFE = 14,
        /// Some cells are flipped, to reach an exact number of set cells.
        HAS_FLIPS = 15,
        /// The tile's first column is not a multiple of 128.
        IS_SHIFTED = 16,
        /// The cells that form components, if not the set ones.
        FINDS_UNSET = 17,
        FINDS_BLANK = 18,
    }
    parameters {
        groups_across,
        width,
        height,
        /// The number of quads in a row of results.
        quads,
        /// The number of quads in a row with its halo.
        stride,
        /// The number of quads left of column 0.
        margin,
        /// The number of rows above row 0.
        top,
        /// The number of consecutive rows that one thread processes.
        thread_rows,
        points,
        serial,

        /// The offset and the row stride of the results in `GRID`, in units of 16 bytes.
        grid_start,
        grid_stride,
        /// The bytes of a value, or of a delta.
        value_bytes,

        /// The valid rectangle, in buffer coordinates. Right and bottom are exclusive.
        valid_left,
        valid_right,
        valid_top,
        valid_bottom,
        edge_x,
        edge_y,
        /// For a board without a halo, the column or row to read beyond each side.
        column_before,
        column_after,
        row_above,
        row_below,

        radius_x,
        radius_y,
        /// The number of cells in the window. It includes the centre, except for a stencil.
        window_cells,
        /// 1 or 0.
        omits_center,
        /// The number of spans in this pass.
        spans,
        /// The number of pairs of cells that enter and leave the window, in this pass.
        pairs,
        /// 1 if the counts saved by an earlier pass must be added, and 0 otherwise.
        adds_saved,
        /// This pass's counts are multiplied by 2 to this power.
        digit,
        /// A rectangular window's first `dx` and `dy`, in two's complement, and its width.
        box_left,
        box_top,
        box_width,
        bins,
        breaks,

        block_columns,
        block_width,
        block_height,
        /// The offset of the tile's first cell within its block.
        block_offset_x,
        block_offset_y,
        /// The maximum number of rows of four values whose sum fits 32 bits.
        max_pending_rows,

        steps,
        /// The index of the first step in the repeating sequence, and the sequence's length.
        first_step,
        sequence_steps,

        board_width,
        /// The range of 512-cell segments to generate, and the one before which state is saved.
        first_segment,
        end_segment,
        saved_segment,
        /// The offset from a quad's index in the board to its index in the tile, and the remaining
        /// shift in bits.
        quad_offset,
        shift,
        chance_low,
        chance_high,
        spacing,
        knot_columns,
        /// All ones if the generator produces the empty cells, because those are rarer.
        inversion_mask,
        /// All ones if the cells to flip are empty ones.
        flipped_kind_mask,
    }
}

/// Returns the union of the flags whose condition is true.
pub fn flags<const N: usize>(flags: [(Flags, bool); N]) -> Flags {
    flags.into_iter().filter(|&(_, is_set)| is_set).fold(0, |all, (flag, _)| all | flag)
}
