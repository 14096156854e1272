//! Pictures of a grid: figures and zoomable tiles.
