//! This process's memory.

/// In bytes: what is resident, and what is private, resident or not.
pub fn in_use() -> (Option<usize>, Option<usize>) {
    let stats = memory_stats::memory_stats();
    let committed = cfg_select! {
        windows => stats.map(|stats| stats.virtual_mem),
        _ => std::fs::read_to_string("/proc/self/status").ok().and_then(|status| {
            let kibibytes = pattern!(r"VmData:\s*(\d+)").captures(&status)?[1].parse::<usize>().ok()?;
            Some(kibibytes << 10)
        }),
    };
    (stats.map(|stats| stats.physical_mem), committed)
}

/// glibc keeps what a program has freed, so a daemon would stay as large as its busiest moment.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn give_back() {
    #[expect(unsafe_code, reason = "it takes no pointer, and may be called from any thread")]
    unsafe extern "C" {
        safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
    }
    malloc_trim(0);
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn give_back() {}
