//! RFC 8785, for results of some megabytes.
//!
//! The canonicalizer copies an object's text once for each object around it. `serde_json` spells
//! strings and small integers as the RFC does, so only the order of keys and other numbers are left.

use serde::ser::{Error, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

pub struct Canonical<'a>(pub &'a Value);

impl Serialize for Canonical<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => serializer.collect_seq(items.iter().map(Canonical)),
            Value::Object(fields) => {
                let mut fields: Vec<_> = fields.iter().collect();
                fields.sort_by(|(a, _), (b, _)| a.encode_utf16().cmp(b.encode_utf16()));
                serializer.collect_map(fields.into_iter().map(|(key, it)| (key, Canonical(it))))
            }
            Value::Number(number) if number.as_u64().is_none_or(|it| it > u32::MAX.into()) => {
                let spelt = serde_json_canonicalizer::to_string(number);
                spelt.and_then(RawValue::from_string).map_err(Error::custom)?.serialize(serializer)
            }
            plain => plain.serialize(serializer),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_canonicalizer() {
        let text: String = ('\0'..='\u{ff}').chain(['\u{2028}', '😀']).collect();
        let value = serde_json::json!({
            "\u{ff21}": [0, -1, 1.0, -0.0, 1e21, 1e-7, 0.1, u64::MAX, i64::MIN],
            "😀": {"b": null, "a": [true, {}], &text: text},
        });
        assert_eq!(
            serde_json::to_string(&Canonical(&value)).unwrap(),
            serde_json_canonicalizer::to_string(&value).unwrap()
        );
    }
}
