//! The limit that a container, or any other Linux control group, puts on the memory of the process.

use std::fs::read_to_string;
use std::path::Path;
use std::sync::LazyLock;

/// The least limit of the process's group and those above it, in bytes.
pub(crate) fn memory_limit() -> Option<u64> {
    static LIMIT: LazyLock<Option<u64>> = LazyLock::new(|| {
        least_limit(&read_to_string("/proc/self/cgroup").ok()?, "/sys/fs/cgroup".as_ref())
    });
    *LIMIT
}

/// `groups` has a line `number:controllers:path` for each hierarchy. Version 2 names no controllers.
fn least_limit(groups: &str, root: &Path) -> Option<u64> {
    let of_group = |line: &str| {
        let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
        let (mount, files) = match controllers {
            "" => ("", &["memory.max", "memory.high"][..]),
            _ if controllers.split(',').any(|name| name == "memory") => {
                ("memory", &["memory.limit_in_bytes"][..])
            }
            _ => return None,
        };
        // A container may see its own group mounted as the root, under the host's name for it.
        let folders = Path::new(path.trim_start_matches('/')).ancestors();
        let files = folders
            .flat_map(|it| files.iter().map(move |file| root.join(mount).join(it).join(file)));
        files.filter_map(|file| read_to_string(file).ok()?.trim().parse().ok()).min()
    };
    groups.lines().filter_map(of_group).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_limit_above_the_process_counts() {
        let root = tempfile::tempdir().unwrap();
        for (file, text) in [
            ("pod/memory.max", "3000\n"),
            ("pod/job/memory.max", "max\n"),
            ("pod/other/memory.high", "2000\n"),
            ("memory/memory.limit_in_bytes", "1000\n"),
        ] {
            let file = root.path().join(file);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, text).unwrap();
        }
        for (groups, limit) in [
            ("0::/pod/job\n", Some(3000)),
            ("0::/pod/other\n", Some(2000)),
            ("5:cpu:/pod\n4:memory:/docker/1f\n0::/\n", Some(1000)),
            ("0::/\n", None),
        ] {
            assert_eq!(least_limit(groups, root.path()), limit, "{groups}");
        }
    }
}
