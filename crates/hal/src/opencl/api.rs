//! The functions of one OpenCL platform. Every object of an installable driver starts with a
//! pointer to the driver's dispatch table, so no loader stands in between.

#![allow(non_snake_case, clippy::too_many_arguments, reason = "these are OpenCL's functions")]

use crate::{Error, ErrorKind, Result, error, text};
use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

/// Any OpenCL object.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(transparent)]
pub(super) struct Handle(pub *mut c_void);

// SAFETY: OpenCL's functions are thread-safe, but for those that set a kernel's arguments.
unsafe impl Send for Handle {}
// SAFETY: sharing a handle only lets a thread copy it, and each use of the object is `unsafe`.
unsafe impl Sync for Handle {}

type In = *const c_void;
type Out = *mut c_void;

/// Where a function comes from.
#[derive(Clone, Copy)]
enum Origin {
    /// This slot of the dispatch table, which reaches that far since this version (21 is 2.1).
    Slot(usize, u32),
    /// `clGetExtensionFunctionAddressForPlatform`.
    Extension,
}
use Origin::{Extension, Slot};

/// Defines [`Api`] with an `unsafe` method per function, whose contract is that function's.
macro_rules! api {
    ($($shape:ident $name:ident($($arg:ident: $type:ty),*) = $origin:expr;)+) => {
        /// The functions of a platform, null where it lacks them.
        pub(super) struct Api {
            /// The process that started the driver.
            process: u32,
            $($name: Handle,)+
        }

        impl Api {
            fn resolve(find: impl Fn(&str, Origin) -> Handle) -> Self {
                let process = std::process::id();
                Self { process, $($name: find(concat!(stringify!($name), "\0"), $origin),)+ }
            }

            $(api!(@$shape $name($($arg: $type),*));)+
        }

        #[cfg(test)]
        const FUNCTIONS: &[(&str, Origin)] = &[$((stringify!($name), $origin)),+];
    };
    // Returns a status.
    (@status $name:ident($($arg:ident: $type:ty),*)) => {
        pub unsafe fn $name(&self, $($arg: $type),*) -> Result<()> {
            check(stringify!($name), api!(@call self.$name($($arg: $type),*) -> i32))
        }
    };
    // Returns an object, and a status through a last parameter.
    (@create $name:ident($($arg:ident: $type:ty),*)) => {
        pub unsafe fn $name(&self, $($arg: $type),*) -> Result<Handle> {
            let mut code = 0;
            let status = &raw mut code;
            let made = api!(@call self.$name($($arg: $type,)* status: *mut i32) -> Handle);
            check(stringify!($name), code).map(|()| made)
        }
    };
    // Queues a command, and ends with a list of events to wait for and the command's own event.
    (@enqueue $name:ident($($arg:ident: $type:ty),*)) => {
        pub unsafe fn $name(&self, $($arg: $type,)* after: Option<&Handle>) -> Result<Handle> {
            let mut made = Handle::default();
            let (count, event) = (u32::from(after.is_some()), &mut made);
            let code = api!(@call self.$name(
                $($arg: $type,)* count: u32, after: Option<&Handle>, event: &mut Handle
            ) -> i32);
            check(stringify!($name), code).map(|()| made)
        }
    };
    // Answers a question with a list of values, through three last parameters.
    (@query $name:ident($($arg:ident: $type:ty),*)) => {
        pub unsafe fn $name<T: Copy + Default>(&self, $($arg: $type),*) -> Result<Vec<T>> {
            answer(|capacity, answer, size| {
                check(stringify!($name), api!(@call self.$name(
                    $($arg: $type,)* capacity: usize, answer: Out, size: *mut usize
                ) -> i32))
            })
        }
    };
    // The same for a question whose answer is one value.
    (@value $name:ident($($arg:ident: $type:ty),*)) => {
        pub unsafe fn $name<T: Copy + Default>(&self, $($arg: $type),*) -> Result<T> {
            let mut value = T::default();
            let (capacity, answer, size) = (size_of::<T>(), (&raw mut value).cast(), null_mut());
            let code = api!(@call self.$name(
                $($arg: $type,)* capacity: usize, answer: Out, size: *mut usize
            ) -> i32);
            check(stringify!($name), code).map(|()| value)
        }
    };
    (@pointer $name:ident($($arg:ident: $type:ty),*)) => {
        pub unsafe fn $name(&self, $($arg: $type),*) -> Result<Handle> {
            Ok(api!(@call self.$name($($arg: $type),*) -> Handle))
        }
    };
    (@void $name:ident($($arg:ident: $type:ty),*)) => {
        pub unsafe fn $name(&self, $($arg: $type),*) -> Result<()> {
            api!(@call self.$name($($arg: $type),*) -> ());
            Ok(())
        }
    };
    (@call $api:ident.$name:ident($($arg:ident: $type:ty),*) -> $output:ty) => {{
        type FnPointer = unsafe extern "system" fn($($type),*) -> $output;
        // SAFETY: the pointer is null or the function of that name, which has this type.
        let function = unsafe { std::mem::transmute::<Handle, Option<FnPointer>>($api.$name) };
        let function = function.ok_or_else(|| missing(stringify!($name)))?;
        // SAFETY: the caller passes the arguments that OpenCL's specification asks for.
        unsafe { function($($arg),*) }
    }};
}

api! {
    query clGetPlatformInfo(platform: Handle, what: u32) = Slot(1, 10);
    status clGetDeviceIDs(
        platform: Handle, types: u64, capacity: u32, devices: *mut Handle, count: *mut u32
    ) = Slot(2, 10);
    query clGetDeviceInfo(device: Handle, what: u32) = Slot(3, 10);
    status clCreateSubDevices(
        device: Handle, how: *const isize, capacity: u32, devices: *mut Handle, count: *mut u32
    ) = Slot(93, 12);
    status clReleaseDevice(device: Handle) = Slot(95, 12);

    create clCreateContext(
        properties: *const isize, count: u32, devices: *const Handle, callback: In, data: In
    ) = Slot(4, 10);
    status clReleaseContext(context: Handle) = Slot(7, 10);
    create clCreateCommandQueue(context: Handle, device: Handle, properties: u64) = Slot(9, 10);
    status clReleaseCommandQueue(queue: Handle) = Slot(11, 10);
    status clFlush(queue: Handle) = Slot(46, 10);

    create clCreateProgramWithSource(
        context: Handle, count: u32, texts: *const *const u8, lengths: *const usize
    ) = Slot(26, 10);
    create clCreateProgramWithBinary(
        context: Handle, count: u32, devices: *const Handle, lengths: *const usize,
        binaries: *const *const u8, statuses: *mut i32
    ) = Slot(27, 10);
    create clCreateProgramWithIL(context: Handle, code: *const u8, length: usize) = Slot(138, 21);
    status clSetProgramSpecializationConstant(
        program: Handle, id: u32, size: usize, value: *const u8
    ) = Slot(145, 22);
    status clBuildProgram(
        program: Handle, count: u32, devices: *const Handle, options: *const c_char, callback: In,
        data: In
    ) = Slot(30, 10);
    status clGetProgramInfo(
        program: Handle, what: u32, capacity: usize, answer: Out, size: *mut usize
    ) = Slot(32, 10);
    query clGetProgramBuildInfo(program: Handle, device: Handle, what: u32) = Slot(33, 10);
    status clReleaseProgram(program: Handle) = Slot(29, 10);

    create clCreateKernel(program: Handle, name: *const c_char) = Slot(34, 10);
    status clCreateKernelsInProgram(
        program: Handle, capacity: u32, kernels: *mut Handle, count: *mut u32
    ) = Slot(35, 10);
    query clGetKernelInfo(kernel: Handle, what: u32) = Slot(39, 10);
    query clGetKernelArgInfo(kernel: Handle, index: u32, what: u32) = Slot(101, 12);
    value clGetKernelWorkGroupInfo(kernel: Handle, device: Handle, what: u32) = Slot(40, 10);
    value clGetKernelSubGroupInfo(
        kernel: Handle, device: Handle, what: u32, size_given: usize, given: *const usize
    ) = Slot(142, 21);
    status clSetKernelArg(kernel: Handle, index: u32, size: usize, value: *const u8) = Slot(38, 10);
    status clSetKernelExecInfo(
        kernel: Handle, what: u32, size: usize, value: *const u32
    ) = Slot(135, 20);
    status clReleaseKernel(kernel: Handle) = Slot(37, 10);
    enqueue clEnqueueNDRangeKernel(
        queue: Handle, kernel: Handle, dimensions: u32, offset: *const usize, global: *const usize,
        local: *const usize
    ) = Slot(59, 10);

    enqueue clEnqueueMarkerWithWaitList(queue: Handle) = Slot(105, 12);
    enqueue clEnqueueBarrierWithWaitList(queue: Handle) = Slot(106, 12);
    status clWaitForEvents(count: u32, events: *const Handle) = Slot(41, 10);
    value clGetEventInfo(event: Handle, what: u32) = Slot(42, 10);
    value clGetEventProfilingInfo(event: Handle, what: u32) = Slot(45, 10);
    status clReleaseEvent(event: Handle) = Slot(44, 10);

    pointer clSVMAlloc(context: Handle, flags: u64, size: usize, align: u32) = Slot(126, 20);
    void clSVMFree(context: Handle, pointer: *mut u8) = Slot(127, 20);
    enqueue clEnqueueSVMMemcpy(
        queue: Handle, blocking: u32, to: *mut u8, from: *const u8, size: usize
    ) = Slot(129, 20);
    enqueue clEnqueueSVMMemFill(
        queue: Handle, to: *mut u8, pattern: *const u8, length: usize, size: usize
    ) = Slot(130, 20);
    status clSetKernelArgSVMPointer(kernel: Handle, index: u32, pointer: *mut u8) = Slot(134, 20);

    pointer clGetExtensionFunctionAddressForPlatform(
        platform: Handle, name: *const c_char
    ) = Slot(107, 12);
    create clHostMemAllocINTEL(context: Handle, properties: In, size: usize, align: u32) = Extension;
    create clDeviceMemAllocINTEL(
        context: Handle, device: Handle, properties: In, size: usize, align: u32
    ) = Extension;
    create clSharedMemAllocINTEL(
        context: Handle, device: Handle, properties: In, size: usize, align: u32
    ) = Extension;
    status clMemFreeINTEL(context: Handle, pointer: *mut u8) = Extension;
    enqueue clEnqueueMemcpyINTEL(
        queue: Handle, blocking: u32, to: *mut u8, from: *const u8, size: usize
    ) = Extension;
    enqueue clEnqueueMemFillINTEL(
        queue: Handle, to: *mut u8, pattern: *const u8, length: usize, size: usize
    ) = Extension;
    status clSetKernelArgMemPointerINTEL(kernel: Handle, index: u32, pointer: *mut u8) = Extension;
}

impl Api {
    /// Reads the functions of `platform`. They live as long as the driver, which is for ever.
    ///
    /// # Safety
    /// `platform` is a platform of an installable driver.
    pub unsafe fn bind(platform: Handle) -> Result<&'static Self> {
        let from_table = |version, origin| match origin {
            // SAFETY: the object starts with its table, which has the slots of its version.
            Slot(slot, since) if since <= version => unsafe {
                *(*platform.0.cast::<*const Handle>()).add(slot)
            },
            _ => Handle::default(),
        };
        let oldest = Self::resolve(|_, origin| from_table(10, origin));
        // SAFETY: the platform is valid.
        let version = unsafe { oldest.clGetPlatformInfo(platform, PLATFORM_VERSION) }?;
        let version = parse_version(&text(version));
        let core = Self::resolve(|_, origin| from_table(version, origin));
        Ok(Box::leak(Box::new(Self::resolve(|name, origin| match origin {
            // SAFETY: the platform is valid, and the name ends with NUL.
            Extension => unsafe {
                core.clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr().cast())
                    .unwrap_or_default()
            },
            slot => from_table(version, slot),
        }))))
    }

    /// Whether the driver was started by a parent of this process. Its threads are then gone.
    pub fn is_inherited(&self) -> bool {
        self.process != std::process::id()
    }
}

pub(super) const PLATFORM_VERSION: u32 = 0x0901;

/// 21 for `OpenCL 2.1 and so on`.
fn parse_version(text: &str) -> u32 {
    let number = text.split(' ').nth(1).and_then(|number| number.replace('.', "").parse().ok());
    number.unwrap_or(10)
}

/// Asks a question twice: for the size of the answer, and for the answer.
pub(super) fn answer<T: Copy + Default>(
    ask: impl Fn(usize, Out, *mut usize) -> Result<()>,
) -> Result<Vec<T>> {
    let mut size = 0;
    ask(0, null_mut(), &mut size)?;
    let mut answer = vec![T::default(); size.div_ceil(size_of::<T>())];
    if size > 0 {
        ask(size, answer.as_mut_ptr().cast(), null_mut())?;
    }
    Ok(answer)
}

/// Calls a function that lists objects, once for their number and once for them.
pub(super) fn list(call: impl Fn(u32, *mut Handle, *mut u32) -> Result<()>) -> Result<Vec<Handle>> {
    let mut count = 0;
    call(0, null_mut(), &mut count)?;
    let mut handles = vec![Handle::default(); count as usize];
    if count > 0 {
        call(count, handles.as_mut_ptr(), null_mut())?;
    }
    Ok(handles)
}

/// One reference to an object, given up on drop.
pub(super) struct Owned {
    pub api: &'static Api,
    pub handle: Handle,
    release: unsafe fn(&Api, Handle) -> Result<()>,
}

impl Api {
    /// Takes over a reference that `release` gives up.
    ///
    /// # Safety
    /// The caller holds that reference.
    pub unsafe fn own(
        &'static self,
        handle: Handle,
        release: unsafe fn(&Api, Handle) -> Result<()>,
    ) -> Owned {
        Owned { api: self, handle, release }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        if !self.api.is_inherited() {
            // SAFETY: this gives up our one reference. Nothing can be done about a failure.
            let _ = unsafe { (self.release)(self.api, self.handle) };
        }
    }
}

#[cold]
fn missing(function: &str) -> Error {
    error!(Unsupported, "the OpenCL driver lacks {function}")
}

pub(super) fn check(function: &'static str, code: i32) -> Result<()> {
    if code == 0 {
        return Ok(());
    }
    let (kind, meaning) = explain(code);
    Err(Error::new(kind, meaning).with_native(function, code.into()))
}

/// The class and the meaning of a status.
#[cold]
pub(super) fn explain(code: i32) -> (ErrorKind, &'static str) {
    use ErrorKind::*;
    match code {
        -1 | -1001 => (NoDevice, "the driver found no device"),
        -2 => (NoDevice, "the device is not available"),
        -3 => (Unsupported, "the driver has no compiler"),
        -4 => (OutOfMemory, "the device is out of memory"),
        -5 => (Driver, "the device ran out of resources, or a kernel accessed invalid memory"),
        -6 => (OutOfMemory, "the driver is out of host memory"),
        -7 => (Unsupported, "the driver kept no time for the command"),
        -8 => (Value, "the two ranges overlap"),
        -11 => (Build, "the program did not compile"),
        -14 => (Execution, "a command that this one waited for failed"),
        -18 | -68 => (Value, "the device cannot be partitioned in this way"),
        -30 => (Driver, "the driver refused a value"),
        -36 => (Driver, "the queue is no longer usable, as after a kernel accessed invalid memory"),
        -42 => (Build, "the driver refused the binary"),
        -43 => (Build, "the compiler refused an option"),
        -45 => (Build, "the program has no code for this device"),
        -46 => (Build, "the program has no kernel of that name"),
        -38 | -50 => (Launch, "the driver refused the value"),
        -51 => (Launch, "the value does not have the size of the parameter"),
        -52 => (Launch, "the driver did not accept every argument"),
        -54 | -55 => (Launch, "the kernel cannot run in work-groups of this size"),
        -61 => (OutOfMemory, "the size is above the driver's limit for one allocation"),
        -63 => (Launch, "the range is too large for the device"),
        -71 => (Build, "the module has no specialization constant with that id"),
        -9999 => (Execution, "a kernel accessed invalid memory"),
        _ => (Driver, "the OpenCL driver reported an error"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_parse() {
        assert_eq!(parse_version("OpenCL 3.0 CUDA 13.0.97"), 30);
        assert_eq!(parse_version("OpenCL 1.2"), 12);
        assert_eq!(parse_version(""), 10);
    }

    #[test]
    fn a_function_is_read_only_from_tables_that_reach_it() {
        // The slots that the table has in each version of OpenCL.
        let lengths = [(10, 75), (12, 123), (20, 137), (21, 144), (22, 146)];
        for (name, origin) in FUNCTIONS {
            if let Slot(slot, since) = origin {
                let first = lengths.iter().find(|(_, length)| slot < length).unwrap();
                assert_eq!(*since, first.0, "{name}");
            }
        }
    }
}
