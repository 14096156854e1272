//! Disjoint sets in an array of parents.
//!
//! No parent is greater than its child, so the root of a set is its least member.

#[inline(always)]
fn find(parents: &mut [u32], mut member: u32) -> u32 {
    loop {
        let parent = parents[member as usize];
        let grandparent = parents[parent as usize];
        if parent == grandparent {
            return parent;
        }
        // Halving the path keeps later searches short.
        parents[member as usize] = grandparent;
        member = grandparent;
    }
}

#[inline(always)]
pub fn union(parents: &mut [u32], members: [u32; 2]) {
    let first = find(parents, members[0]);
    let second = find(parents, members[1]);
    parents[first.max(second) as usize] = first.min(second);
}

/// Points every member straight at its root.
pub fn flatten(parents: &mut [u32]) {
    for member in 0..parents.len() {
        parents[member] = parents[parents[member] as usize];
    }
}
