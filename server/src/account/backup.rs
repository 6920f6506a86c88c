//! The backup file: a snapshot as JSON, encrypted with age.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use age::secrecy::SecretString;
use age::{DecryptError, Decryptor, Encryptor, Identity, IdentityFile, Recipient};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::store::Snapshot;

const FORMAT: u32 = 2;
/// Room for about a million credentials with their events.
const MAX_BYTES: u64 = 1 << 30;
/// age's own bound follows the speed of the moment, so a busy machine would refuse a sound file.
const MAX_SCRYPT_WORK: u8 = 22;

#[derive(Serialize, Deserialize)]
struct Contents<Data> {
    format: u32,
    data: Data,
}

#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    #[error(
        "a --recipient is not an age public key; it begins with age1, and `age-keygen -y KEY_FILE` prints it"
    )]
    BadRecipient,
    #[error("{0} holds no age key; give the file that age-keygen wrote")]
    BadIdentity(String),
    #[error("{0} is not UTF-8 text, as a file with a key or passphrase must be")]
    NotText(String),
    #[error("{0} holds no passphrase")]
    EmptyPassphrase(String),
    #[error("{0} exists, and was left alone; choose another name")]
    Exists(String),
    #[error("cannot {action} {path}: {cause}")]
    File {
        action: &'static str,
        path: String,
        cause: io::Error,
    },
    #[error("cannot encrypt: {0}")]
    Encrypt(#[from] age::EncryptError),
    #[error("the key or passphrase does not open this backup, so nothing was changed")]
    WrongKey,
    #[error("the file is damaged or is not a forgeline backup ({0}), so nothing was changed")]
    Damaged(String),
    #[error("the backup has format {0}, which this version does not know; use a newer forgeline")]
    UnknownFormat(u32),
    #[error("the backup is over the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
}

fn failed_to(action: &'static str, path: &Path) -> impl Fn(io::Error) -> BackupError {
    move |cause| BackupError::File {
        action,
        path: path.display().to_string(),
        cause,
    }
}

/// Who can open a backup.
pub struct Lock(Vec<Box<dyn Recipient>>);

impl Lock {
    pub fn for_recipients(recipients: &[String]) -> Result<Self, BackupError> {
        recipients
            .iter()
            .map(|text| recipient(text.trim()))
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub fn for_passphrase(file: &Path) -> Result<Self, BackupError> {
        Ok(Self(vec![Box::new(age::scrypt::Recipient::new(
            passphrase(file)?,
        ))]))
    }
}

#[expect(
    deprecated,
    reason = "X25519 keys are what the age-keygen of today's distributions makes"
)]
fn recipient(text: &str) -> Result<Box<dyn Recipient>, BackupError> {
    match (
        text.parse::<age::pq::Recipient>(),
        text.parse::<age::x25519::Recipient>(),
    ) {
        (Ok(key), _) => Ok(Box::new(key)),
        (_, Ok(key)) => Ok(Box::new(key)),
        _ => Err(BackupError::BadRecipient),
    }
}

/// What opens a backup.
pub struct Key(Vec<Box<dyn Identity + Send + Sync>>);

impl Key {
    pub fn from_identity(file: &Path) -> Result<Self, BackupError> {
        let lines: String = read_text(file)?
            .lines()
            .flat_map(|line| [line.trim(), "\n"])
            .collect();
        let keys = IdentityFile::from_buffer(lines.as_bytes())
            .ok()
            .and_then(|keys| keys.into_identities().ok());
        keys.filter(|keys| !keys.is_empty())
            .map(Self)
            .ok_or_else(|| BackupError::BadIdentity(file.display().to_string()))
    }

    pub fn from_passphrase(file: &Path) -> Result<Self, BackupError> {
        let mut key = age::scrypt::Identity::new(passphrase(file)?);
        key.set_max_work_factor(MAX_SCRYPT_WORK);
        Ok(Self(vec![Box::new(key)]))
    }
}

fn passphrase(file: &Path) -> Result<SecretString, BackupError> {
    match read_text(file)?.trim() {
        "" => Err(BackupError::EmptyPassphrase(file.display().to_string())),
        text => Ok(text.into()),
    }
}

fn read_text(file: &Path) -> Result<String, BackupError> {
    let bytes = std::fs::read(file).map_err(failed_to("read", file))?;
    let text =
        String::from_utf8(bytes).map_err(|_| BackupError::NotText(file.display().to_string()))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// Writes a new file that only its owner can read. It appears whole or not at all.
pub fn write(snapshot: &Snapshot, lock: &Lock, path: &Path) -> Result<(), BackupError> {
    let failed = failed_to("write", path);
    let json = serde_json::to_vec(&Contents {
        format: FORMAT,
        data: snapshot,
    })
    .map_err(|error| failed(error.into()))?;
    if json.len() as u64 > MAX_BYTES {
        return Err(BackupError::TooLarge);
    }
    let encryptor = Encryptor::with_recipients(
        lock.0
            .iter()
            .map(|recipient| &**recipient as &dyn Recipient),
    )?;

    let file = NamedTempFile::new_in(path.parent().unwrap_or(Path::new("."))).map_err(&failed)?;
    let mut output = encryptor.wrap_output(file).map_err(&failed)?;
    output.write_all(&json).map_err(&failed)?;
    let file = output.finish().map_err(&failed)?;
    file.as_file().sync_all().map_err(&failed)?;
    file.persist_noclobber(path)
        .map(drop)
        .map_err(|refusal| match refusal.error.kind() {
            io::ErrorKind::AlreadyExists => BackupError::Exists(path.display().to_string()),
            _ => failed(refusal.error),
        })
}

/// Reads and authenticates the whole file before giving any of it.
pub fn read(key: &Key, path: &Path) -> Result<Snapshot, BackupError> {
    fn damaged(cause: impl ToString) -> BackupError {
        BackupError::Damaged(cause.to_string())
    }
    let file = File::open(path).map_err(failed_to("read", path))?;
    let keys = key.0.iter().map(|key| &**key as &dyn Identity);
    let plain = Decryptor::new_buffered(BufReader::new(file)).and_then(|file| file.decrypt(keys));
    let plain = plain.map_err(|error| match error {
        DecryptError::NoMatchingKeys | DecryptError::DecryptionFailed => BackupError::WrongKey,
        error => damaged(error),
    })?;
    let mut json = Vec::new();
    if plain
        .take(MAX_BYTES + 1)
        .read_to_end(&mut json)
        .map_err(damaged)? as u64
        > MAX_BYTES
    {
        return Err(BackupError::TooLarge);
    }

    match serde_json::from_slice::<Contents<serde::de::IgnoredAny>>(&json)
        .map_err(damaged)?
        .format
    {
        // Format 2 only added fields, and each has a default.
        1..=FORMAT => Ok(serde_json::from_slice::<Contents<Snapshot>>(&json)
            .map_err(damaged)?
            .data),
        other => Err(BackupError::UnknownFormat(other)),
    }
}
