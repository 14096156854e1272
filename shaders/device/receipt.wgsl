// Ends each submission. Metal reports no failure, so only this number shows that one has run.

@group(0) @binding(RECEIPT) var<storage, read_write> receipt: u32;

@compute @workgroup_size(THREADS)
fn main() {
    receipt = tile.serial;
}
