//! Where the HTML page goes.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;

/// Nothing appears at its path until the whole page is written.
pub struct PageFile(AtomicWriteFile);

impl PageFile {
    pub fn open(path: &Path) -> Result<Self> {
        let shown = path.display();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        // A slip such as `--report keys.txt` must not cost the user that file.
        let is_page = extension == "html" || extension == "htm";
        ensure!(
            is_page,
            "--report takes a name ending in .html, not {shown}"
        );
        ensure!(!path.is_dir(), "cannot write {shown}: it is a folder");
        let file = AtomicWriteFile::open(path).with_context(|| format!("cannot write {shown}"))?;
        Ok(Self(file))
    }

    pub fn write(mut self, page: &str) -> Result<()> {
        let written = self.0.write_all(page.as_bytes());
        (written.and_then(|()| self.0.commit())).context("cannot write the report")
    }
}
