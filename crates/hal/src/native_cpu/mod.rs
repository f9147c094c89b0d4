//! The built-in CPU device: threads and the system's allocator, with no driver.

mod context;
mod host;
mod info;
mod kernels;
mod queue;

pub use self::info::WORK_GROUP_SIZE;
use crate::{
    AffinityDomain, Compiler, DeviceInfo, Discovery, Partition, Platform, PlatformInfo, Result,
    ThreadPool, bail,
};
use std::any::Any;
use std::sync::Arc;

pub(crate) fn discover() -> Discovery {
    // A container's quota can allow fewer threads than there are cores to run them on.
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let cores = host::allowed_cores().unwrap_or_else(|| (0..threads).collect());
    let device = Device {
        info: info::describe(threads, &cores),
        pool: Arc::new(ThreadPool::new(threads, Vec::new())),
        cores,
    };
    let info = PlatformInfo {
        name: "anyq native CPU".into(),
        vendor: "anyq".into(),
        version: env!("CARGO_PKG_VERSION").into(),
    };
    Discovery {
        platforms: vec![Platform { info, devices: vec![Arc::new(device)] }],
        ..Discovery::default()
    }
}

struct Device {
    info: DeviceInfo,
    pool: Arc<ThreadPool>,
    /// The cores on which it may run: at least one for each thread.
    cores: Vec<usize>,
}

impl Device {
    /// Disjoint sets of cores of the given sizes. Hyperthreads of one core stay together.
    fn deal(&self, counts: impl Iterator<Item = u32>) -> Vec<Vec<usize>> {
        let siblings = host::groups(&self.cores, AffinityDomain::L1Cache);
        let mut cores = siblings.map_or_else(|| self.cores.clone(), |all| all.concat()).into_iter();
        counts.map(|count| cores.by_ref().take(count as usize).collect()).collect()
    }

    /// The cores by what they share, and the domain that `asked` stands for.
    fn split(&self, asked: AffinityDomain) -> Result<(Vec<Vec<usize>>, AffinityDomain)> {
        let by = |domain| Some((host::groups(&self.cores, domain)?, domain));
        let found = match asked {
            AffinityDomain::NextPartitionable => {
                host::DOMAINS.into_iter().filter_map(by).find(|(groups, _)| groups.len() > 1)
            }
            domain => by(domain),
        };
        match found {
            Some(found) => Ok(found),
            None => bail!(Unsupported, "the cores of {} do not divide by {asked}", self.info.name),
        }
    }

    fn part(&self, cores: Vec<usize>, domain: Option<AffinityDomain>) -> Arc<dyn crate::Device> {
        let threads = cores.len().min(self.pool.threads());
        let mut info = self.info.clone();
        info.partition_type_affinity_domain = domain;
        info::set_cores(&mut info, threads, &cores);
        Arc::new(Self { info, pool: Arc::new(ThreadPool::new(threads, cores.clone())), cores })
    }
}

impl crate::Device for Device {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn free_memory(&self) -> Option<u64> {
        host::free_memory()
    }

    fn partition(&self, how: &Partition) -> Result<Vec<Arc<dyn crate::Device>>> {
        let (groups, domain) = match how {
            Partition::Equally(units) => {
                let parts = self.info.max_compute_units / units;
                (self.deal((0..parts).map(|_| *units)), None)
            }
            Partition::ByCounts(counts) => (self.deal(counts.iter().copied()), None),
            Partition::ByAffinity(domain) => {
                self.split(*domain).map(|(groups, domain)| (groups, Some(domain)))?
            }
        };
        Ok(groups.into_iter().map(|cores| self.part(cores, domain)).collect())
    }

    fn compiler(&self) -> Result<&Compiler> {
        kernels::compiler()
    }

    fn threads(&self) -> Option<&ThreadPool> {
        Some(&self.pool)
    }

    fn open(&self, devices: &[Arc<dyn crate::Device>]) -> Result<Box<dyn crate::Context>> {
        let ours = devices.iter().filter_map(|device| (&**device as &dyn Any).downcast_ref());
        let pools = ours.map(|device: &Self| Arc::clone(&device.pool)).collect();
        Ok(Box::new(context::Context { pools, memory: self.info.global_mem_size }))
    }

    fn native(&self) -> usize {
        0
    }
}
