//! Replaces a file that a person may be saving at the same moment. Their save always wins.
//!
//! Looking and then renaming leaves a gap. So the two files change places, and what comes out is
//! looked at: if it is not what was expected, it goes back.

use std::path::Path;
use std::{fs, io};

use super::files::{folder_of, if_present, step, sync_dir};

/// Puts `staging` in the place of `path`, if that holds `expected`. `None` is no file. Either way,
/// `staging` is gone afterwards.
pub fn swap_in(staging: &Path, path: &Path, expected: Option<&[u8]>) -> io::Result<bool> {
    let is_in = if_present(fs::read(path))?.as_deref() == expected
        && match expected {
            Some(expected) => exchange_with(staging, path, expected)?,
            None => create_from(staging, path)?,
        };
    if_present(fs::remove_file(staging))?;
    Ok(is_in)
}

fn create_from(staging: &Path, path: &Path) -> io::Result<bool> {
    match step(|| rename(staging, path, Rename::ToNewName)) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        renamed => renamed.and_then(|()| step(|| sync_dir(folder_of(path)))).map(|()| true),
    }
}

fn exchange_with(staging: &Path, path: &Path, expected: &[u8]) -> io::Result<bool> {
    let mut put_in = fs::read(staging)?;
    if if_present(step(|| rename(staging, path, Rename::Exchanging)))?.is_none() {
        return Ok(false);
    }
    // An editor that had the old file open gets the time that this takes to write to it.
    let synced = step(|| sync_dir(folder_of(path)));
    let Some(mut came_out) = if_present(fs::read(staging))?.filter(|old| old != expected) else {
        return synced.map(|()| true);
    };
    // Whatever is not the file last put in has been saved since, and so is the latest.
    loop {
        rename(staging, path, Rename::Exchanging)?;
        let now = if_present(fs::read(staging))?;
        match now.filter(|now| *now != put_in) {
            Some(later) => put_in = std::mem::replace(&mut came_out, later),
            None => return sync_dir(folder_of(path)).map(|()| false),
        }
    }
}

#[derive(Clone, Copy)]
enum Rename {
    ToNewName,
    Exchanging,
}

/// Where the system cannot do it `how` it is asked to, this is a plain rename.
fn rename(from: &Path, to: &Path, how: Rename) -> io::Result<()> {
    cfg_select! {
        any(target_os = "linux", target_os = "macos") => {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            use rustix::io::Errno;
            let renamed = match how {
                Rename::ToNewName => renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE),
                // In the other order, file watchers hear last that `to` has gone, and editors do not reload it.
                Rename::Exchanging => renameat_with(CWD, to, CWD, from, RenameFlags::EXCHANGE),
            };
            match renamed {
                Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => fs::rename(from, to),
                renamed => Ok(renamed?),
            }
        }
        _ => { let _ = how; fs::rename(from, to) }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    /// The save comes within a few microseconds of the swap, on either side.
    #[test]
    fn a_save_that_races_with_the_swap_is_what_stays() {
        let dir = tempfile::tempdir().unwrap();
        let [path, staging, temporary] =
            ["a.md", "staging", "a.tmp"].map(|name| dir.path().join(name));
        let mut random = fastrand::Rng::with_seed(3);
        for round in 0..600 {
            for (file, text) in [(&path, "old"), (&staging, "ours"), (&temporary, "saved")] {
                fs::write(file, text).unwrap();
            }
            let (start, spins) = (std::sync::Barrier::new(2), random.u32(..3000));
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    start.wait();
                    (0..spins).for_each(|_| std::hint::spin_loop());
                    match round % 2 {
                        0 => fs::rename(&temporary, &path).unwrap(),
                        _ => fs::File::create(&path).unwrap().write_all(b"saved").unwrap(),
                    }
                });
                start.wait();
                swap_in(&staging, &path, Some(b"old")).unwrap();
            });
            assert_eq!(fs::read_to_string(&path).unwrap(), "saved", "round {round}");
        }
    }
}
