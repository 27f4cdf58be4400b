//! Logins at rest, under AES-256-GCM with the key in `XCHECKER_AUTH_KEY`.

use std::path::PathBuf;

use aws_lc_rs::aead::{AES_256_GCM, Aad, Nonce, RandomizedNonceKey};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use xchecker_protocol::Failure;

use crate::config::Project;
use crate::config::qa::AUTH_KEY;
use crate::store::{Hash, SchemaVersion, files};

#[derive(Serialize, Deserialize)]
struct Envelope {
    schema_version: SchemaVersion,
    nonce: String,
    ciphertext: String,
}

pub struct Vault {
    key: RandomizedNonceKey,
    dir: PathBuf,
}

/// 64 hex digits.
pub fn new_key() -> Result<String, Failure> {
    let mut bytes = [0; 32];
    aws_lc_rs::rand::fill(&mut bytes)
        .map_err(|_| Failure::failed("the system gives no random numbers"))?;
    Ok(blake3::Hash::from_bytes(bytes).to_string())
}

impl Vault {
    /// `None` if there is no key.
    pub fn of(project: &Project) -> Result<Option<Self>, Failure> {
        let Some(hex) = project.keys.get(AUTH_KEY) else { return Ok(None) };
        let key = blake3::Hash::from_hex(hex)
            .ok()
            .and_then(|bytes| RandomizedNonceKey::new(&AES_256_GCM, bytes.as_bytes()).ok());
        let key = key.ok_or_else(|| {
            Failure::usage(format!("{AUTH_KEY} is not 64 hex digits"))
                .hint("remove it, and `xc qa init` makes one")
        })?;
        Ok(Some(Self { key, dir: project.state_dir.join("run/auth") }))
    }

    fn file(&self, name: &str) -> PathBuf {
        self.dir.join(format!("{}.json", Hash::of_bytes(name).prefix(32)))
    }

    /// `None` unless it was sealed with this key and this `binding`.
    pub fn open(&self, name: &str, binding: &str) -> Option<Vec<u8>> {
        let envelope: Envelope =
            serde_json::from_slice(&files::read(&self.file(name)).ok()??).ok()?;
        let nonce =
            Nonce::try_assume_unique_for_key(&BASE64_STANDARD.decode(envelope.nonce).ok()?).ok()?;
        let mut bytes = BASE64_STANDARD.decode(envelope.ciphertext).ok()?;
        Some(self.key.open_in_place(nonce, Aad::from(binding), &mut bytes).ok()?.to_vec())
    }

    pub fn seal(&self, name: &str, binding: &str, mut bytes: Vec<u8>) -> Result<(), Failure> {
        let nonce = self
            .key
            .seal_in_place_append_tag(Aad::from(binding), &mut bytes)
            .map_err(|_| Failure::failed("cannot encrypt a login"))?;
        let [nonce, ciphertext] =
            [&nonce.as_ref()[..], &bytes].map(|bytes| BASE64_STANDARD.encode(bytes));
        files::create_private_dir(&self.dir)?;
        // Jobs of several specs may log in at once, so each stages its own file.
        let staging = self.file(&nonce);
        let envelope =
            serde_json::json!(Envelope { schema_version: SchemaVersion::One, nonce, ciphertext });
        Ok(files::write_via(&staging, &self.file(name), envelope.to_string().as_bytes())?)
    }
}
