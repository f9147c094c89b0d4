//! Loaded kernels, and their launch.

use super::api::{Handle, VendorApi};
use super::card::Card;
use super::constants::*;
use super::geometry::Geometry;
use super::module::LoadedModule;
use super::replay::Replay;
use super::vendor::Vendor;
use crate::{
    Arg, ErrorKind, Kernel, KernelLimits, Module, NdRange, Result, Signature, bail, error, text,
};
use smallvec::SmallVec;
use std::ffi::{CString, c_void};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

/// What the offset of each [`Arg::Local`] is a multiple of.
const LOCAL_ALIGNMENT: usize = 128;

/// A module as the interface sees it.
pub(super) struct Image(Arc<LoadedModule>);

impl Image {
    /// `image` is a CUBIN, an AMD code object, or PTX with a final NUL.
    pub(super) fn load(card: &'static Card, image: &[u8]) -> Result<Self> {
        let (api, _current) = (card.api, card.enter()?);
        let kept = (api.vendor == Vendor::Amd).then(|| Box::<[u8]>::from(image));
        let image = kept.as_deref().unwrap_or(image).as_ptr();
        let mut log = vec![0_u8; 16 << 10];
        let mut options = [LOG_BUFFER, LOG_SIZE];
        let mut values = [log.as_mut_ptr().expose_provenance(), log.len()];
        let mut handle = 0;
        // SAFETY: the image tells its own length, and the log has the size that is given for it.
        let status = unsafe {
            api.load_module(&mut handle, image, 2, options.as_mut_ptr(), values.as_mut_ptr())
        };
        if status.is_ok() {
            let module = LoadedModule { card, handle, _image: kept, graphs: Mutex::default() };
            return Ok(Self(Arc::new(module)));
        }
        if status.code == OUT_OF_MEMORY || status.fault().is_some() {
            return Err(api.explain(status));
        }
        api.clear(status);
        let message =
            format!("{} did not load the kernels: {}", card.info.name, api.describe(status));
        Err(status.error(ErrorKind::Build, message).with_build_log(text(&log)))
    }
}

impl Module for Image {
    fn kernel(&self, signature: &Signature) -> Result<Arc<dyn Kernel>> {
        let card = self.0.card;
        let (api, _current) = (card.api, card.enter()?);
        let symbol = CString::new(&*signature.symbol).map_err(|error| error!(Value, "{error}"))?;
        // SAFETY: the module is live, and the call writes one handle.
        let handle = api.ask(|out| unsafe { api.function(out, self.0.handle, symbol.as_ptr()) });
        let handle = handle.map_err(|error| error.during(format!("kernel {}", signature.name)))?;
        // SAFETY: the function is live, and the call writes one integer.
        let get = |which| api.ask(|out| unsafe { api.function_attribute(out, which, handle) });
        let (group, warp) = (get(KERNEL_THREADS)? as usize, card.info.sub_group_sizes[0]);
        Ok(Arc::new(Function {
            module: Arc::clone(&self.0),
            handle,
            required_local: signature.required_local,
            geometry: Geometry {
                group,
                local: card.info.max_work_item_sizes,
                groups: card.max_groups,
                // An AMD dispatch packet counts work-items in 32 bits.
                global: if api.vendor == Vendor::Amd { u32::MAX as usize } else { usize::MAX },
            },
            limits: KernelLimits {
                work_group_size: group,
                preferred_work_group_size_multiple: warp,
                private_mem_size: get(KERNEL_PRIVATE)? as u64,
                local_mem_size: get(KERNEL_SHARED)? as u64,
                max_sub_group_size: Some(warp as u32),
                max_num_sub_groups: Some(group.div_ceil(warp) as u32),
                ..KernelLimits::default()
            },
            opted_in: OnceLock::new(),
            has_run: false.into(),
        }))
    }
}

/// A kernel.
pub(super) struct Function {
    module: Arc<LoadedModule>,
    handle: Handle,
    required_local: Option<[usize; 3]>,
    geometry: Geometry,
    limits: KernelLimits,
    opted_in: OnceLock<Result<()>>,
    /// Whether the driver has taken a launch of it. The first may fail for want of memory.
    has_run: AtomicBool,
}

fn bytes_of(pointer: &*mut u8) -> &[u8] {
    // SAFETY: every byte of a pointer is initialised.
    unsafe { std::slice::from_raw_parts(std::ptr::from_ref(pointer).cast(), size_of::<*mut u8>()) }
}

impl Kernel for Function {
    fn limits(&self) -> &KernelLimits {
        &self.limits
    }
}

impl Function {
    /// # Safety
    /// That of [`Queue::launch`](crate::Queue::launch), on a live stream of the kernel's card.
    #[inline]
    pub(super) unsafe fn launch(
        &self,
        stream: Handle,
        replay: &mut Replay,
        range: &NdRange,
        args: &[Arg<'_>],
    ) -> Result<()> {
        let ([gx, gy, gz], [bx, by, bz]) =
            self.geometry.split(range.global, range.local.or(self.required_local))?;
        let card = self.module.card;
        let is_local = |arg: &Arg<'_>| matches!(arg, Arg::Local(_));
        if replay.is_holding && self.has_run.load(Relaxed) && !args.iter().any(is_local) {
            let values = args.iter().map(|arg| match arg {
                Arg::Pointer(pointer, _) => bytes_of(pointer),
                Arg::Value(bytes) => bytes,
                Arg::Local(_) => unreachable!("there is none"),
            });
            let (call, hidden) = ((self.handle, [gx, gy, gz], [bx, by, bz]), range.dimensions);
            replay.hold(&self.module, call, values.chain([&hidden.to_ne_bytes()[..]]));
            return Ok(());
        }
        // SAFETY: the stream is live, and each held launch came through this function, whose caller
        // keeps its kernel and memory alive until it is done.
        unsafe { replay.release(card, stream) }?;

        // The driver takes the address of each value. Neither list grows, so nothing moves.
        let mut offsets = SmallVec::<[u32; 64]>::with_capacity(args.len());
        let mut values = SmallVec::<[*const c_void; 64]>::with_capacity(args.len() + 1);
        let next_offset = offsets.as_mut_ptr();
        let mut shared = 0_usize;
        for (index, arg) in args.iter().enumerate() {
            values.push(match arg {
                Arg::Pointer(pointer, _) => std::ptr::from_ref(pointer).cast(),
                Arg::Value(bytes) => bytes.as_ptr().cast(),
                Arg::Local(bytes) => {
                    let offset = shared.checked_next_multiple_of(LOCAL_ALIGNMENT).unwrap_or(shared);
                    shared = offset.saturating_add(*bytes);
                    // SAFETY: there is room for an offset for each argument.
                    unsafe {
                        next_offset.add(index).write(offset as u32);
                        next_offset.add(index).cast()
                    }
                }
            });
        }
        // The hidden parameter. A kernel that has none never reads this far.
        values.push(std::ptr::from_ref(&range.dimensions).cast());

        let (api, _current) = (card.api, card.enter()?);
        if shared > card.plain_shared.saturating_sub(self.limits.local_mem_size as usize) {
            self.opt_in(shared)?;
        }
        let (shared, values, extra) = (shared as u32, values.as_mut_ptr(), std::ptr::null_mut());
        // SAFETY: the caller vouches for the arguments, which the call copies.
        api.check(unsafe {
            api.launch(self.handle, gx, gy, gz, bx, by, bz, shared, stream, values, extra)
        })?;
        self.has_run.store(true, Relaxed);
        Ok(())
    }

    /// Lets the kernel have `bytes` of dynamic shared memory, which CUDA limits to 48 KiB unless
    /// asked. The card is current.
    #[cold]
    fn opt_in(&self, bytes: usize) -> Result<()> {
        let card = self.module.card;
        let most = card.info.local_mem_size.saturating_sub(self.limits.local_mem_size);
        let (VendorApi::Cuda(cuda), true) = (&card.api.own, bytes as u64 <= most) else {
            bail!(
                Launch,
                "the arguments take {bytes} bytes of work-group memory, each aligned to \
                 {LOCAL_ALIGNMENT}, and the device has {most} for them"
            );
        };
        // SAFETY: the function is live.
        let ask =
            || unsafe { cuda.set_function_attribute(self.handle, KERNEL_DYNAMIC, most as i32) };
        self.opted_in.get_or_init(|| card.api.check(ask())).clone()
    }
}
