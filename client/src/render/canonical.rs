//! RFC 8785, for results of some megabytes.
//!
//! The canonicalizer allocates for every key and value. `serde_json` already spells strings and
//! small integers as the RFC does, so this only spells the other numbers, and sorts each object
//! where it lies.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::io::{self, Write};
use std::ops::Range;

use serde::Serialize;
use serde_json::ser::Formatter;

/// The largest that a double holds exactly, along with all below it.
const MAX_EXACT: u64 = 1 << 53;

/// Of a key that an object has twice, the first counts.
pub fn to_vec(value: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    let text = RefCell::default();
    let sorter =
        Sorter { text: &text, members: Vec::new(), objects: Vec::new(), spare: Vec::new() };
    value.serialize(&mut serde_json::Serializer::with_formatter(Shared(&text), sorter))?;
    Ok(text.into_inner())
}

/// A formatter can only append to its writer, so it is given the text as well.
struct Shared<'a>(&'a RefCell<Vec<u8>>);

impl Write for Shared<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Sorter<'a> {
    text: &'a RefCell<Vec<u8>>,
    /// Those of every object that is open.
    members: Vec<Member>,
    /// For each object that is open, where it starts in `text` and in `members`.
    objects: Vec<(usize, usize)>,
    spare: Vec<u8>,
}

struct Member {
    /// With its quotes. The member starts where it does.
    key: Range<usize>,
    end: usize,
}

impl Sorter<'_> {
    fn here(&self) -> usize {
        self.text.borrow().len()
    }
}

impl Formatter for Sorter<'_> {
    fn write_f64<W: ?Sized + Write>(&mut self, writer: &mut W, number: f64) -> io::Result<()> {
        writer.write_all(&serde_json_canonicalizer::to_vec(&number)?)
    }

    fn write_f32<W: ?Sized + Write>(&mut self, writer: &mut W, number: f32) -> io::Result<()> {
        self.write_f64(writer, number.into())
    }

    fn write_u64<W: ?Sized + Write>(&mut self, writer: &mut W, number: u64) -> io::Result<()> {
        match number {
            ..=MAX_EXACT => self.write_u128(writer, number.into()),
            _ => self.write_f64(writer, number as f64),
        }
    }

    fn write_i64<W: ?Sized + Write>(&mut self, writer: &mut W, number: i64) -> io::Result<()> {
        writer.write_all(if number < 0 { b"-" } else { b"" })?;
        self.write_u64(writer, number.unsigned_abs())
    }

    fn begin_object<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        self.objects.push((self.here(), self.members.len()));
        Ok(())
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, _: &mut W, _: bool) -> io::Result<()> {
        self.members.push(Member { key: self.here()..0, end: 0 });
        Ok(())
    }

    fn end_object_key<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        let here = self.here();
        self.members.last_mut().into_iter().for_each(|member| member.key.end = here);
        Ok(())
    }

    fn end_object_value<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        let here = self.here();
        self.members.last_mut().into_iter().for_each(|member| member.end = here);
        Ok(())
    }

    fn end_object<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        let (start, first) = self.objects.pop().unwrap_or_default();
        let (mut text, members) = (self.text.borrow_mut(), &mut self.members[first..]);
        let key = |member: &Member| &text[member.key.clone()];
        members.sort_by(|a, b| in_order(key(a), key(b)));
        self.spare.clear();
        for same in members.chunk_by(|a, b| key(a) == key(b)) {
            self.spare.push(b',');
            self.spare.extend_from_slice(&text[same[0].key.start..same[0].end]);
        }
        text.truncate(start);
        text.push(b'{');
        text.extend_from_slice(self.spare.get(1..).unwrap_or_default());
        text.push(b'}');
        self.members.truncate(first);
        Ok(())
    }
}

/// Compares two JSON strings by the UTF-16 of what they hold.
fn in_order(a: &[u8], b: &[u8]) -> Ordering {
    if a.iter().chain(b).all(|byte| byte.is_ascii() && *byte != b'\\') {
        return a[..a.len() - 1].cmp(&b[..b.len() - 1]);
    }
    let [a, b] = [a, b].map(|key| serde_json::from_slice::<String>(key).unwrap_or_default());
    a.encode_utf16().cmp(b.encode_utf16())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[derive(Serialize)]
    struct Unsorted<T> {
        z: T,
        #[serde(rename = "a b")]
        longer: f32,
        a: [T; 1],
    }

    #[test]
    fn it_agrees_with_the_canonicalizer() {
        let text: String = ('\0'..='\u{ff}').chain(['\u{2028}', '😀']).collect();
        let value = json!({
            "\u{ff21}": [0, -1, 1.0, -0.0, 1e21, 1e-7, 0.1, u64::MAX, i64::MIN],
            "😀": {"b": null, "\n": 1, "A": 2, "a": [true, {}], &text: text},
        });
        let value = Unsorted { z: &value, longer: 0.5, a: [&value] };
        assert_eq!(to_vec(&value).unwrap(), serde_json_canonicalizer::to_vec(&value).unwrap());
    }
}
