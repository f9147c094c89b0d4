//! Contexts.

use crate::convert::Handler;
use crate::enums::Code;
use anyq_runtime::{Backend, Context, Device, Error, Result};
use std::ffi::c_int;

/// A C handler as the runtime takes it.
pub(crate) fn adapt(handler: extern "C" fn(c_int)) -> impl Fn(&Error) + Send + Sync {
    move |error| handler(error.native_code().map_or(1, |code| code as c_int))
}

fn create(devices: &[Device], handler: Handler) -> Result<Context> {
    let context = Context::new(devices)?;
    if let Some(handler) = handler {
        context.set_error_handler(adapt(handler));
    }
    Ok(context)
}

exports! {
    /// A new context. `handler`, if not null, serves its queues that have none of their own.
    /// Contexts have no properties.
    fn DPCTLContext_Create(device: &Device, handler: Handler, _properties: c_int) -> Context =
        create(std::slice::from_ref(device), handler)?;
    /// A new context over devices of one platform.
    fn DPCTLContext_CreateFromDevices(devices: &Vec<Device>, handler: Handler, _properties: c_int)
        -> Context = create(devices, handler)?;
    /// Another handle to the same context.
    fn DPCTLContext_Copy(context: &Context) -> Context = context.clone();
    /// Frees a handle.
    fn DPCTLContext_Delete(context: Option<Box<Context>>) -> () = drop(context);
    /// Whether two handles name one context.
    fn DPCTLContext_AreEq(first: &Context, second: &Context) -> bool = first == second;
    /// A number that equal contexts share.
    fn DPCTLContext_Hash(context: &Context) -> usize = context.id();
    /// How many devices it has.
    fn DPCTLContext_DeviceCount(context: &Context) -> usize = context.devices().len();
    /// Its devices.
    fn DPCTLContext_GetDevices(context: &Context) -> Vec<Device> = context.devices().to_vec();
    /// Their back end.
    fn DPCTLContext_GetBackend(context: &Context) -> Code<Backend> =
        context.platform().backend().into();
}

#[test]
fn a_contexts_handler_hears_of_failures_on_its_queues() {
    use anyq_runtime::{Queue, QueueOptions};
    use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

    static HEARD: AtomicI32 = AtomicI32::new(0);
    extern "C" fn handler(code: c_int) {
        HEARD.fetch_add(code, SeqCst);
    }
    let device = Device::select("native_cpu").unwrap();
    let context = create(std::slice::from_ref(&device), Some(handler)).unwrap();
    let queue = Queue::with_options(&context, &device, QueueOptions::default()).unwrap();
    queue.host_task(&[], || panic!("on purpose")).unwrap();
    assert!(queue.wait().is_err());
    assert_eq!(HEARD.load(SeqCst), 1);
}
