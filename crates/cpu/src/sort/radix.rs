//! A stable radix sort from the most significant digit, with digits fitted to the range of keys.

/// Runs of at most this many items are left to insertion.
const SHORT: usize = 24;
/// The most bits in a digit: the counts stay in cache.
const MAX_BITS: u32 = 14;

/// What is sorted.
pub trait Item: Copy + Send + Sync {
    /// The item for the element at `index`.
    fn new(key: u64, index: usize) -> Self;

    fn key(self) -> u64;

    /// The element's index, if the item keeps it.
    fn index(self) -> Option<usize>;
}

impl Item for u64 {
    #[inline(always)]
    fn new(key: u64, _: usize) -> Self {
        key
    }

    #[inline(always)]
    fn key(self) -> u64 {
        self
    }

    #[inline(always)]
    fn index(self) -> Option<usize> {
        None
    }
}

impl Item for (u64, usize) {
    #[inline(always)]
    fn new(key: u64, index: usize) -> Self {
        (key, index)
    }

    #[inline(always)]
    fn key(self) -> u64 {
        self.0
    }

    #[inline(always)]
    fn index(self) -> Option<usize> {
        Some(self.1)
    }
}

/// Sorts `items`, with `spare` of the same length and `counts` as working memory.
pub fn sort<T: Item>(items: &mut [T], spare: &mut [T], counts: &mut Vec<usize>) {
    if items.len() > SHORT {
        distribute(items, spare, counts);
    }
    // Each item is now within a short run of its place.
    for end in 1..items.len() {
        let (item, mut at) = (items[end], end);
        while at > 0 && items[at - 1].key() > item.key() {
            items[at] = items[at - 1];
            at -= 1;
        }
        items[at] = item;
    }
}

/// Orders `items` into runs that are short or have one key.
fn distribute<T: Item>(items: &mut [T], spare: &mut [T], counts: &mut Vec<usize>) {
    let keys = items.iter().map(|item| item.key());
    let (least, most) =
        keys.fold((u64::MAX, 0), |(least, most), key| (least.min(key), most.max(key)));
    if least == most {
        return;
    }
    let bits =
        (items.len().ilog2() + 2).min(if items.len() >> MAX_BITS > 2 { 10 } else { MAX_BITS });
    let shift = ((most - least).ilog2() + 1).saturating_sub(bits);
    let digit = |key: u64| ((key - least) >> shift) as usize;

    let base = counts.len();
    counts.resize(base + digit(most) + 1, 0);
    let next = &mut counts[base..];
    for (item, copy) in items.iter().zip(&mut *spare) {
        next[digit(item.key())] += 1;
        *copy = *item;
    }
    let (mut total, mut longest) = (0, 0);
    for count in next.iter_mut() {
        longest = longest.max(*count);
        total += std::mem::replace(count, total);
    }
    for &item in &*spare {
        let at = &mut next[digit(item.key())];
        items[*at] = item;
        *at += 1;
    }
    if longest > SHORT && shift > 0 {
        let mut start = 0;
        for run in base..counts.len() {
            let end = counts[run];
            if end - start > SHORT {
                distribute(&mut items[start..end], &mut spare[start..end], counts);
            }
            start = end;
        }
    }
    counts.truncate(base);
}
