//! Lists of handles.

use crate::convert::List;
use anyq_runtime::{Device, Event, Platform, Result, error};

fn at<T: Clone>(list: &[T], index: usize) -> Result<T> {
    let missing = || error!(Index, "a list of {} items has no index {index}", list.len());
    list.get(index).cloned().ok_or_else(missing)
}

exports! {
    /// An empty list of devices.
    fn DPCTLDeviceVector_Create() -> Vec<Device> = Vec::new();
    /// A list of copies of `len` devices.
    fn DPCTLDeviceVector_CreateFromArray(len: usize, items: List<Option<&'static Device>>)
        -> Vec<Device> = items.objects(len)?;
    /// Frees the list and its devices.
    fn DPCTLDeviceVector_Delete(list: Option<Box<Vec<Device>>>) -> () = drop(list);
    /// Empties the list.
    fn DPCTLDeviceVector_Clear(list: &mut Vec<Device>) -> () = list.clear();
    /// The length of the list.
    fn DPCTLDeviceVector_Size(list: &Vec<Device>) -> usize = list.len();
    /// A copy of the item at `index`.
    fn DPCTLDeviceVector_GetAt(list: &Vec<Device>, index: usize) -> Device = at(list, index)?;

    /// An empty list of events.
    fn DPCTLEventVector_Create() -> Vec<Event> = Vec::new();
    /// A list of copies of `len` events.
    fn DPCTLEventVector_CreateFromArray(len: usize, items: List<Option<&'static Event>>)
        -> Vec<Event> = items.objects(len)?;
    /// Frees the list and its events.
    fn DPCTLEventVector_Delete(list: Option<Box<Vec<Event>>>) -> () = drop(list);
    /// Empties the list.
    fn DPCTLEventVector_Clear(list: &mut Vec<Event>) -> () = list.clear();
    /// The length of the list.
    fn DPCTLEventVector_Size(list: &Vec<Event>) -> usize = list.len();
    /// A copy of the item at `index`.
    fn DPCTLEventVector_GetAt(list: &Vec<Event>, index: usize) -> Event = at(list, index)?;

    /// An empty list of platforms.
    fn DPCTLPlatformVector_Create() -> Vec<Platform> = Vec::new();
    /// A list of copies of `len` platforms.
    fn DPCTLPlatformVector_CreateFromArray(len: usize, items: List<Option<&'static Platform>>)
        -> Vec<Platform> = items.objects(len)?;
    /// Frees the list and its platforms.
    fn DPCTLPlatformVector_Delete(list: Option<Box<Vec<Platform>>>) -> () = drop(list);
    /// Empties the list.
    fn DPCTLPlatformVector_Clear(list: &mut Vec<Platform>) -> () = list.clear();
    /// The length of the list.
    fn DPCTLPlatformVector_Size(list: &Vec<Platform>) -> usize = list.len();
    /// A copy of the item at `index`.
    fn DPCTLPlatformVector_GetAt(list: &Vec<Platform>, index: usize) -> Platform = at(list, index)?;
}
