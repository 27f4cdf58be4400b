//! The config's `test_data`.

use serde_json::{Value, json};
use xchecker_protocol::Failure;

type Lookup<'a> = dyn Fn(&str) -> Option<Result<[&'a str; 2], Failure>> + 'a;

/// Test data, in which each `from_auth` has become that role's credentials, or nothing.
pub fn with_credentials(data: &Value, lookup: &Lookup<'_>) -> Result<Value, Failure> {
    let Value::Object(members) = data else { return Ok(data.clone()) };
    let others = members.iter().filter(|(key, _)| *key != "from_auth");
    let mut filled: Value = others
        .map(|(key, value)| Ok((key.clone(), with_credentials(value, lookup)?)))
        .collect::<Result<_, Failure>>()?;
    if let Some([email, password]) = data["from_auth"].as_str().and_then(lookup).transpose()? {
        (filled["email"], filled["password"]) = (email.into(), password.into());
    }
    Ok(filled)
}

/// Test data as a model may see it.
pub fn shape_of(data: &Value) -> Value {
    match data {
        Value::Object(_) if data["from_auth"].is_string() => {
            json!({"email": "string", "password": "string", "(only with the tag)": format!("@role:{}", data["from_auth"].as_str().unwrap_or_default())})
        }
        Value::Object(members) => {
            members.iter().map(|(key, value)| (key.clone(), shape_of(value))).collect()
        }
        Value::Array(items) => items.iter().take(1).map(shape_of).collect(),
        Value::Number(_) => "number".into(),
        Value::Bool(_) => "boolean".into(),
        _ => "string".into(),
    }
}
