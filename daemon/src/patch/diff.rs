//! What a reply asks for, whichever notation it used.

/// All that a reply says about one file.
#[derive(Debug, Clone)]
pub struct FilePatch {
    /// Empty if the reply names none.
    pub path: String,
    /// As it was written, in a form that reads the same without the prose around it.
    pub text: String,
    pub edit: Result<Edit, Unreadable>,
}

#[derive(Debug, Clone)]
pub struct Edit {
    pub kind: Kind,
    /// What a git header says of the new mode.
    pub executable: Option<bool>,
    /// The hunks of each diff or block. A part may build on those before it.
    pub parts: Vec<Vec<Hunk>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Kind {
    Create,
    Modify,
    Delete,
    Rename { from: String },
}

/// Why something that looks like a diff cannot be taken as one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("it is cut off")]
    CutOff,
    #[error("it names no file")]
    NoFile,
    #[error("it lacks a `---` and `+++` header or an `@@` line")]
    NoHeader,
    #[error("the file is given as plain code; give it as a diff from /dev/null")]
    NotADiff,
    #[error("it has a hunk or block that changes nothing")]
    NoChange,
    #[error("it is not clear where it ends and the prose begins; put it in a fence")]
    NoEnd,
    #[error("a block needs one SEARCH line, one ======= line and one REPLACE line")]
    Markers,
    #[error("binary files, copies, links and submodules are not supported")]
    Unsupported,
    #[error("it was cut off or garbled; complete it, and take `incomplete` off its fence")]
    MarkedIncomplete,
}

#[derive(Debug, Clone, Default)]
pub struct Hunk {
    pub lines: Vec<Line>,
    /// Whether it was written as a SEARCH/REPLACE block.
    pub is_block: bool,
    pub stated: Option<Stated>,
    /// What follows its `@@ … @@`: a line that stands above it, such as its function's first.
    pub heading: Option<Line>,
    /// Whether the file is to end in a newline, if the hunk changes that.
    pub final_newline: Option<bool>,
    /// Whether a context line that is not in the file may be one that was meant to be added.
    pub unsure_of_context: bool,
    /// It stops short of its counts, which only the end of the file would excuse.
    pub stops_short: bool,
    /// From this line on, what reads as removals may be a list in the prose that follows.
    pub maybe_prose_from: Option<usize>,
}

/// Where a hunk's header puts it, counted from 0.
#[derive(Debug, Clone, Copy)]
pub struct Stated {
    pub old: usize,
    pub new: usize,
    /// Whether the numbers agree with the hunk and with each other, as a program's would.
    pub adds_up: bool,
}

#[derive(Debug, Clone)]
pub struct Line {
    pub op: Op,
    pub text: String,
    /// Whether it ends in CRLF in a diff whose own lines do not.
    pub crlf: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Op {
    Keep,
    Remove,
    Add,
}

impl FilePatch {
    /// The number of lines that it does this to.
    pub fn count(&self, op: Op) -> usize {
        let hunks = self.edit.iter().flat_map(|edit| edit.parts.iter().flatten());
        hunks.map(|hunk| hunk.count(op)).sum()
    }
}

impl Hunk {
    /// The lines that it expects to find.
    pub fn before(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| line.op != Op::Add)
    }

    /// The lines that it leaves.
    pub fn after(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| line.op != Op::Remove)
    }

    pub fn only(&self, op: Op) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(move |line| line.op == op)
    }

    pub fn count(&self, op: Op) -> usize {
        self.only(op).count()
    }

    pub fn changes_nothing(&self) -> bool {
        self.lines.iter().all(|line| line.op == Op::Keep)
    }
}

impl Line {
    pub fn new(op: Op, text: &str) -> Self {
        Self { op, text: text.to_owned(), crlf: false }
    }
}
