//! A value that travels as its RFC 8785 text.
//!
//! For the parts of an answer that may run to megabytes. The daemon spells each once and remembers
//! that, and `--json` prints it as it has come.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::Failure;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Canonical<T> {
    json: Arc<RawValue>,
    #[serde(skip)]
    kind: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Canonical<T> {
    pub fn of(value: &T) -> Self {
        let json = serde_json_canonicalizer::to_string(value).and_then(RawValue::from_string);
        Self { json: json.expect("the API's types are JSON").into(), kind: PhantomData }
    }

    pub fn read(&self) -> Result<T, Failure> {
        serde_json::from_str(self.json.get())
            .map_err(|error| Failure::failed(format!("cannot read the daemon's answer: {error}")))
    }
}

impl<T: JsonSchema> JsonSchema for Canonical<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}
