//! Tests that the shaders suit the APIs which cannot run here.

mod fxc;
mod translations;
