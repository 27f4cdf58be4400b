//! Makes the writes of one thread fail, for tests.

use std::cell::{Cell, RefCell};
use std::io;
use std::ops::Range;

thread_local! {
    static STEPS: Cell<usize> = const { Cell::new(0) };
    static FAILING: RefCell<Range<usize>> = const { RefCell::new(0..0) };
}

/// Does `work` with the disk full at these steps of its writes. Also returns how many it took.
pub fn with_disk_full_at<T>(steps: Range<usize>, work: impl FnOnce() -> T) -> (T, usize) {
    STEPS.set(0);
    FAILING.set(steps);
    let result = work();
    FAILING.set(0..0);
    (result, STEPS.get())
}

pub(super) fn strike() -> io::Result<()> {
    let step = STEPS.replace(STEPS.get() + 1);
    let fails = FAILING.with_borrow(|failing| failing.contains(&step));
    if fails { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
}
