//! The plans that a thread has made, by program and classes of bindings.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use anyq_ir::ArrayProgram;
use rustc_hash::{FxHashMap, FxHasher};

use super::TilePlan;
use super::strides::TileStride;

/// The most instructions that a thread keeps plans for, at about 50 bytes each.
const CAPACITY: usize = 1 << 16;
/// What an entry takes besides, counted in instructions.
const OVERHEAD: usize = 16;

struct CachedPlan {
    program: ArrayProgram,
    classes: Box<[TileStride]>,
    scalars: usize,
    plan: Rc<TilePlan>,
}

#[derive(Default)]
struct Cache {
    /// By the hash of the key, so that a lookup need not own one.
    entries: FxHashMap<u64, CachedPlan>,
    instructions: usize,
}

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::default();
}

/// The plan of `program` for bindings of these classes and so many scalars.
pub fn plan(program: &ArrayProgram, classes: &[TileStride], scalars: usize) -> Rc<TilePlan> {
    let mut hasher = FxHasher::default();
    (program, classes).hash(&mut hasher);
    let (hash, make) = (hasher.finish(), || Rc::new(TilePlan::new(program, classes, scalars)));
    let look_up = |cache: &RefCell<Cache>| {
        let cache = &mut *cache.borrow_mut();
        if let Some(entry) = cache.entries.get(&hash)
            && (&entry.program, &*entry.classes, entry.scalars) == (program, classes, scalars)
        {
            return Rc::clone(&entry.plan);
        }
        if cache.instructions > CAPACITY {
            *cache = Cache::default();
        }
        cache.instructions += program.instructions.len() + OVERHEAD;
        let (program, classes, plan) = (program.clone(), classes.into(), make());
        cache
            .entries
            .insert(hash, CachedPlan { program, classes, scalars, plan: Rc::clone(&plan) });
        plan
    };
    // A thread that is ending keeps nothing.
    CACHE.try_with(look_up).unwrap_or_else(|_| make())
}
