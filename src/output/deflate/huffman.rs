//! Huffman codes of limited length, as deflate assigns them.

use std::collections::VecDeque;

/// A symbol's code, sent from the lowest bit up. An unused symbol has length 0.
#[derive(Clone, Copy, Default)]
pub struct Code {
    pub bits: u16,
    pub length: u8,
}

/// Returns a complete code of at most `max_length` bits per symbol, for the symbols that occur.
pub fn codes<const N: usize>(counts: &[u32; N], max_length: u8) -> [Code; N] {
    let mut weights = *counts;
    // Decoders refuse a code of one symbol.
    if weights.iter().filter(|&&weight| weight > 0).count() < 2 {
        weights[..2].iter_mut().for_each(|weight| *weight += 1);
    }
    // Only rare symbols get long codes, so their counts are raised until every code is short enough.
    let mut floor = (weights.iter().sum::<u32>() >> max_length).max(1);
    loop {
        let lengths =
            lengths(&weights.map(|weight| if weight > 0 { weight.max(floor) } else { 0 }));
        if lengths.iter().all(|&length| length <= max_length) {
            return canonical(&lengths);
        }
        floor *= 2;
    }
}

/// Returns each symbol's depth in the Huffman tree. Nodes are numbered from leaves to root.
fn lengths<const N: usize>(weights: &[u32; N]) -> [u8; N] {
    let leaves = weights.iter().copied().zip(0..).filter(|&(weight, _)| weight > 0);
    let mut leaves = Vec::from_iter(leaves);
    leaves.sort_unstable();
    // Joined nodes arise in order of weight, so the lightest node is at the front of one queue.
    let mut queues = [VecDeque::from(leaves), VecDeque::new()];
    let mut children = Vec::new();
    while let (Some(first), Some(second)) = (pop_lightest(&mut queues), pop_lightest(&mut queues)) {
        queues[1].push_back((first.0 + second.0, N + children.len()));
        children.push([first.1, second.1]);
    }
    let mut depths = vec![0; N + children.len()];
    for (index, [first, second]) in children.into_iter().enumerate().rev() {
        depths[first] = depths[N + index] + 1;
        depths[second] = depths[first];
    }
    std::array::from_fn(|symbol| depths[symbol])
}

/// Each queue holds weights and their nodes, in ascending order.
fn pop_lightest([leaves, joined]: &mut [VecDeque<(u32, usize)>; 2]) -> Option<(u32, usize)> {
    let is_leaf = leaves.front().is_some_and(|leaf| joined.front().is_none_or(|node| leaf < node));
    if is_leaf { leaves.pop_front() } else { joined.pop_front() }
}

/// Assigns canonical codes: in order of length, and then of symbol.
fn canonical<const N: usize>(lengths: &[u8; N]) -> [Code; N] {
    let mut order: Vec<usize> = (0..N).filter(|&symbol| lengths[symbol] > 0).collect();
    order.sort_by_key(|&symbol| lengths[symbol]);
    let mut codes = [Code::default(); N];
    // The next code, left-aligned in 16 bits: `code = next >> (16 - length)`.
    let mut next = 0_u16;
    for symbol in order {
        codes[symbol] = Code { bits: next.reverse_bits(), length: lengths[symbol] };
        next = next.wrapping_add(1 << (16 - lengths[symbol]));
    }
    codes
}
