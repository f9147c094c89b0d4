//! Writes the C headers into a folder: `cargo run -p anyq-capi --example headers -- FOLDER`.

fn main() -> std::io::Result<()> {
    let folder = std::env::args_os().nth(1).ok_or(std::io::Error::other("name a folder"))?;
    for (name, text) in DPCTLSyclInterface::headers() {
        let path = std::path::Path::new(&folder).join(name);
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        std::fs::write(path, text)?;
    }
    Ok(())
}
