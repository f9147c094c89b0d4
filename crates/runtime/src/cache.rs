//! Compiled kernels on disk. Entries are written by atomic rename and carry a checksum, so
//! processes need no lock, and whatever goes wrong is only a miss.
//!
//! An entry is a 16-byte checksum of the rest, a line of JSON with the signatures, and the image.

use crate::hal::system::{create_private_folder, is_private};
use crate::hal::{Binary, Source};
use std::fs;
use std::hash::Hash;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

/// When the entries pass this size together, the oldest go until half is left.
const LIMIT: u64 = 1 << 30;
const EXTENSION: &str = "kernel";

/// Where the binary of one source is, or would be.
pub(crate) struct CacheEntry(PathBuf);

impl CacheEntry {
    /// `None` if there is no private folder, or the source may depend on other files.
    pub fn new(compiler: &str, source: &Source<'_>) -> Option<Self> {
        let includes = source.code.windows(7).any(|word| word == b"include")
            || source.options.iter().any(|option| option.contains("include"));
        let folder = match std::env::var_os("ANYQ_CACHE_DIR") {
            Some(folder) => PathBuf::from(folder),
            None => dirs::cache_dir()?.join("anyq"),
        };
        // Code is never loaded from wherever the process happens to run.
        (folder.is_absolute() && !includes).then(|| Self::within(&folder, compiler, source))?
    }

    fn within(folder: &Path, compiler: &str, source: &Source<'_>) -> Option<Self> {
        let folder = folder.join("kernels");
        make_private(&folder).ok()?;
        let mut key = Xxh3::new();
        (env!("CARGO_PKG_VERSION"), compiler, source).hash(&mut key);
        Some(Self(folder.join(format!("{:032x}.{EXTENSION}", key.digest128()))))
    }

    pub fn load(&self) -> Option<Binary> {
        let (mut file, mut bytes) = (fs::File::open(&self.0).ok()?, Vec::new());
        // Whoever can write to a folder above could have swapped the one that was checked.
        file.metadata().ok().filter(is_private)?;
        file.read_to_end(&mut bytes).ok()?;
        let (checksum, body) = bytes.split_first_chunk()?;
        let line = body.iter().position(|&byte| byte == b'\n')?;
        (*checksum == xxh3_128(body).to_le_bytes()).then_some(())?;
        let kernels = serde_json::from_slice(&body[..line]).ok()?;
        Some(Binary { image: body[line + 1..].to_vec(), kernels })
    }

    pub fn store(&self, binary: &Binary) {
        static STORED: AtomicUsize = AtomicUsize::new(0);
        let Some(folder) = self.0.parent() else { return };
        if STORED.fetch_add(1, Relaxed).is_multiple_of(256) {
            _ = trim(folder, LIMIT);
        }
        _ = self.write(folder, binary);
    }

    fn write(&self, folder: &Path, binary: &Binary) -> io::Result<()> {
        let body = [&serde_json::to_vec(&binary.kernels)?, &b"\n"[..], &binary.image].concat();
        // With this extension, what a killed process leaves is trimmed in its turn.
        let mut file = tempfile::NamedTempFile::with_suffix_in(format!(".{EXTENSION}"), folder)?;
        file.write_all(&xxh3_128(&body).to_le_bytes())?;
        file.write_all(&body)?;
        file.persist(&self.0)?;
        Ok(())
    }
}

/// Entries are code that this process will run, so nobody else may be able to write them.
fn make_private(folder: &Path) -> io::Result<()> {
    create_private_folder(folder)?;
    let private = is_private(&fs::metadata(folder)?);
    if private { Ok(()) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}

fn trim(folder: &Path, limit: u64) -> io::Result<()> {
    let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let mut entries: Vec<_> = (paths.filter(|path| path.extension() == Some(EXTENSION.as_ref())))
        .filter_map(|path| fs::metadata(&path).ok().map(|m| (m.modified().ok(), m.len(), path)))
        .collect();
    let mut total: u64 = entries.iter().map(|(_, len, _)| len).sum();
    let keep = if total > limit { limit / 2 } else { total };
    entries.sort_unstable();
    for (_, len, path) in entries {
        if total > keep {
            _ = fs::remove_file(path);
            total -= len;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hal::{Language, Signature};

    const SOURCE: Source = Source {
        language: Language::OpenClC,
        code: b"k",
        options: &[],
        constants: &[],
        kernels: None,
    };

    fn binary() -> Binary {
        let kernel = Signature { name: "a\nb".into(), ..Signature::default() };
        Binary { image: vec![b'\n'; 100], kernels: vec![kernel] }
    }

    #[test]
    fn only_the_same_compiler_and_source_hit() {
        let folder = tempfile::tempdir().unwrap();
        let entry = |compiler, source| CacheEntry::within(folder.path(), compiler, source).unwrap();
        entry("one", &SOURCE).store(&binary());
        assert_eq!(entry("one", &SOURCE).load(), Some(binary()));
        assert_eq!(entry("two", &SOURCE).load(), None);
        let options = ["-DN".to_owned()];
        assert_eq!(entry("one", &Source { options: &options, ..SOURCE }).load(), None);
    }

    #[test]
    fn a_damaged_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let entry = CacheEntry::within(folder.path(), "", &SOURCE).unwrap();
        entry.store(&binary());
        let whole = fs::read(&entry.0).unwrap();
        for len in 0..whole.len() {
            fs::write(&entry.0, &whole[..len]).unwrap();
            assert_eq!(entry.load(), None);
        }
    }

    #[cfg(unix)]
    #[test]
    fn what_others_can_write_is_not_used() {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir().unwrap();
        let entry = CacheEntry::within(folder.path(), "", &SOURCE).unwrap();
        entry.store(&binary());
        assert!(entry.load().is_some());
        fs::set_permissions(&entry.0, fs::Permissions::from_mode(0o666)).unwrap();
        assert_eq!(entry.load(), None);
        fs::set_permissions(folder.path().join("kernels"), fs::Permissions::from_mode(0o777))
            .unwrap();
        assert!(CacheEntry::within(folder.path(), "", &SOURCE).is_none());
    }

    #[test]
    fn trimming_halves_the_entries_and_spares_other_files() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["a.kernel", "b.kernel", "c.kernel", "notes.txt"] {
            fs::write(folder.path().join(name), [0; 100]).unwrap();
        }
        let count = || fs::read_dir(folder.path()).unwrap().count();
        trim(folder.path(), 300).unwrap();
        assert_eq!(count(), 4);
        trim(folder.path(), 299).unwrap();
        assert_eq!(count(), 2);
        assert!(folder.path().join("notes.txt").exists());
    }
}
