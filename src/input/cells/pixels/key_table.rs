//! A cuckoo hash table of keys. Each key is in one of two slots, so a lookup needs no branch.

/// Moving this many keys to make room for one means that they form a cycle.
const MAX_MOVES: usize = 100;

#[derive(Debug, Clone)]
pub struct KeyTable {
    /// Its length is a power of two. A spare slot repeats some key of the set.
    slots: Vec<u64>,
    multiplier: u64,
}

impl KeyTable {
    /// The keys must be distinct, and there must be at least one.
    pub fn new(keys: &[u64]) -> Self {
        let mut multiplier = 0x9E37_79B9_7F4A_7C15_u64;
        // At a quarter full, most multipliers succeed.
        let mut length = 4 * keys.len().next_power_of_two();
        for attempt in 1.. {
            if let Some(slots) = place(keys, multiplier, length) {
                return Self { slots, multiplier };
            }
            multiplier = multiplier.wrapping_mul(0x5851_F42D_4C95_7F2D).rotate_left(29) | 1;
            length <<= u32::from(attempt % 16 == 0);
        }
        unreachable!("a large enough table takes any keys")
    }

    #[inline(always)]
    pub fn contains(&self, key: u64) -> bool {
        let [first, second] = slots_of(key, self.multiplier, self.slots.len());
        (self.slots[first] == key) | (self.slots[second] == key)
    }
}

#[inline(always)]
fn slots_of(key: u64, multiplier: u64, length: usize) -> [usize; 2] {
    // Both halves of the full product depend on every bit of the key.
    let product = u128::from(key) * u128::from(multiplier);
    let hash = (product >> 64) as u64 ^ product as u64;
    [hash as usize & (length - 1), (hash >> 32) as usize & (length - 1)]
}

/// A key takes its first slot, and the key that was there moves to its other one.
fn place(keys: &[u64], multiplier: u64, length: usize) -> Option<Vec<u64>> {
    let mut slots = vec![None; length];
    for &key in keys {
        let mut slot = slots_of(key, multiplier, length)[0];
        let mut moving = slots[slot].replace(key);
        for _ in 0..MAX_MOVES {
            let Some(key) = moving else { break };
            let [first, second] = slots_of(key, multiplier, length);
            slot = if slot == first { second } else { first };
            moving = slots[slot].replace(key);
        }
        if moving.is_some() {
            return None;
        }
    }
    Some(slots.into_iter().map(|slot| slot.unwrap_or(keys[0])).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_its_keys_and_no_others() {
        for (count, step) in
            [(1, 2), (9, 2), (1000, 2), (1000, 1 << 32), (1024, 1 << 52), (60_000, 7)]
        {
            let keys = Vec::from_iter((1..=count).map(|index| index * step));
            let table = KeyTable::new(&keys);
            assert!(keys.iter().all(|&key| table.contains(key) && !table.contains(key + 1)));
            assert!(!table.contains(0) && table.slots.len() <= 16 * keys.len());
        }
    }
}
