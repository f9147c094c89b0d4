//! The objects that C holds by a pointer, and their names in the headers.

use crate::convert::BoxedHandle;
use crate::kernel::{RawArg, WorkGroupMemory};
use crate::selector::FilterSelector;
use anyq_runtime::{Context, Device, Event, Kernel, Platform, Program, Queue};

macro_rules! handles {
    ($($type:ty = $name:literal, $tag:literal;)+) => {
        $(impl BoxedHandle for $type {
            const NAME: &str = $name;
        })+

        /// The name of each handle and of the structure that it points to.
        pub(crate) const HANDLES: &[(&str, &str)] = &[$(($name, $tag)),+];
    };
}

handles! {
    Context = "DPCTLSyclContextRef", "DPCTLOpaqueSyclContext";
    Device = "DPCTLSyclDeviceRef", "DPCTLOpaqueSyclDevice";
    FilterSelector = "DPCTLSyclDeviceSelectorRef", "DPCTLOpaqueSyclDeviceSelector";
    Event = "DPCTLSyclEventRef", "DPCTLOpaqueSyclEvent";
    Kernel = "DPCTLSyclKernelRef", "DPCTLOpaqueSyclKernel";
    Program = "DPCTLSyclKernelBundleRef", "DPCTLOpaqueSyclKernelBundle";
    Platform = "DPCTLSyclPlatformRef", "DPCTLOpaqueSyclPlatform";
    Queue = "DPCTLSyclQueueRef", "DPCTLOpaqueSyclQueue";
    WorkGroupMemory = "DPCTLSyclWorkGroupMemoryRef", "DPCTLOpaqueSyclWorkGroupMemory";
    RawArg = "DPCTLSyclRawKernelArgRef", "DPCTLOpaqueSyclRawKernelArg";
    Vec<Device> = "DPCTLDeviceVectorRef", "DPCTLDeviceVector";
    Vec<Event> = "DPCTLEventVectorRef", "DPCTLEventVector";
    Vec<Platform> = "DPCTLPlatformVectorRef", "DPCTLPlatformVector";
}
