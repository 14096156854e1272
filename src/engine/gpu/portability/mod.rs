//! Tests that the shaders are valid for Metal and DirectX, which do not run on Linux.

mod fxc;
mod translations;
