// Ends each submission by echoing its serial number. Metal reports no failures, so this is the only
// proof that the submission ran.

@group(0) @binding(RECEIPT) var<storage, read_write> receipt: u32;

@compute @workgroup_size(THREADS)
fn main() {
    receipt = tile.serial;
}
