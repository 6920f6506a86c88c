//! The secrets that holders keep, and what is derived from them.
//!
//! The store sees only a digest and a sealed box. Both come from the secret through HKDF under different
//! labels, so neither leads to the secret, and the digest does not open the box.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use forgeline_sdk::Token;
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce};
use ring::{hkdf, hmac, rand};
use secrecy::zeroize::Zeroizing;
use serde::{Deserialize, Serialize};

use crate::auth::{CREDENTIAL_PREFIX, Tokens};

const ID_BYTES: usize = 12;

#[derive(Debug, thiserror::Error)]
#[error("the system gave no random bytes, or a sealed record is damaged")]
pub struct CryptoError;

impl From<ring::error::Unspecified> for CryptoError {
    fn from(_: ring::error::Unspecified) -> Self {
        Self
    }
}

#[derive(Serialize, Deserialize)]
struct PlainTokens<Text> {
    gocd: Option<Text>,
    forgejo: Option<Text>,
}

#[derive(Clone, Copy)]
pub enum Holder {
    Session,
    Credential,
    /// OAuth's authorization code, access token, refresh token and client secret.
    Code,
    Access,
    Refresh,
    Client,
}

impl Holder {
    /// Whether the text holds one of forgeline's own secrets, which no other server may be sent.
    pub fn any_in(text: &str) -> bool {
        use Holder::*;
        [Session, Credential, Code, Access, Refresh, Client]
            .iter()
            .any(|holder| text.contains(holder.prefix()))
    }

    pub fn prefix(self) -> &'static str {
        match self {
            Self::Session => "fl_session_",
            Self::Credential => CREDENTIAL_PREFIX,
            Self::Code => "fl_code_",
            Self::Access => "fl_at_",
            Self::Refresh => "fl_rt_",
            Self::Client => "fl_cs_",
        }
    }
}

/// 32 random bytes that only their holder keeps.
pub struct Secret {
    holder: Holder,
    bytes: Zeroizing<Vec<u8>>,
}

impl Secret {
    const LENGTH: usize = 32;

    pub fn generate(holder: Holder) -> Result<Self, CryptoError> {
        Ok(Self {
            holder,
            bytes: Zeroizing::new(random::<{ Self::LENGTH }>()?.to_vec()),
        })
    }

    pub fn parse(holder: Holder, text: &str) -> Option<Self> {
        let bytes = Zeroizing::new(BASE64.decode(text.strip_prefix(holder.prefix())?).ok()?);
        (bytes.len() == Self::LENGTH).then_some(Self { holder, bytes })
    }

    pub fn expose(&self) -> String {
        format!("{}{}", self.holder.prefix(), BASE64.encode(&*self.bytes))
    }

    /// What the store looks the holder up by.
    pub fn digest(&self) -> Result<String, CryptoError> {
        self.sign("digest", b"").map(|tag| BASE64.encode(tag))
    }

    /// Proves that a request comes from a page that could read this session's replies.
    pub fn csrf_token(&self) -> Result<String, CryptoError> {
        self.sign("csrf", b"").map(|tag| BASE64.encode(tag))
    }

    pub fn accepts_csrf_token(&self, token: &str) -> bool {
        match (self.derive("csrf", hmac::HMAC_SHA256), BASE64.decode(token)) {
            (Ok(key), Ok(tag)) => hmac::verify(&key, b"", &tag).is_ok(),
            _ => false,
        }
    }

    /// The same id for the same request, so that a request sent twice issues once.
    pub fn id_for_request(&self, request_key: &str) -> Result<String, CryptoError> {
        self.sign("id", request_key.as_bytes())
            .map(|tag| as_id(tag.as_ref()))
    }

    /// Encrypts the tokens for the record `id`, and for no other.
    pub fn seal(&self, id: &str, tokens: &Tokens) -> Result<String, CryptoError> {
        let plain = PlainTokens {
            gocd: tokens.gocd.as_ref().map(Token::expose),
            forgejo: tokens.forgejo.as_ref().map(Token::expose),
        };
        self.encrypt(id, serde_json::to_vec(&plain).map_err(|_| CryptoError)?)
    }

    pub fn unseal(&self, id: &str, sealed: &str) -> Result<Tokens, CryptoError> {
        let plain: PlainTokens<String> =
            serde_json::from_slice(&self.decrypt(id, sealed)?).map_err(|_| CryptoError)?;
        let token =
            |text: Option<String>| text.map(Token::new).transpose().map_err(|_| CryptoError);
        Ok(Tokens {
            gocd: token(plain.gocd)?,
            forgejo: token(plain.forgejo)?,
        })
    }

    /// Encrypts the secret that replaces this one, for a holder who missed it.
    pub fn seal_successor(&self, id: &str, successor: &Self) -> Result<String, CryptoError> {
        self.encrypt(id, successor.bytes.to_vec())
    }

    pub fn unseal_successor(&self, id: &str, sealed: &str) -> Result<Self, CryptoError> {
        Ok(Self {
            holder: self.holder,
            bytes: self.decrypt(id, sealed)?,
        })
    }

    fn encrypt(&self, id: &str, mut sealed: Vec<u8>) -> Result<String, CryptoError> {
        let nonce = random::<NONCE_LEN>()?;
        self.sealing_key()?.seal_in_place_append_tag(
            Nonce::assume_unique_for_key(nonce),
            Aad::from(id),
            &mut sealed,
        )?;
        Ok(BASE64.encode([&nonce[..], &sealed].concat()))
    }

    fn decrypt(&self, id: &str, sealed: &str) -> Result<Zeroizing<Vec<u8>>, CryptoError> {
        let mut sealed = Zeroizing::new(BASE64.decode(sealed).map_err(|_| CryptoError)?);
        let (nonce, rest) = sealed
            .split_first_chunk_mut::<NONCE_LEN>()
            .ok_or(CryptoError)?;
        let plain = self.sealing_key()?.open_in_place(
            Nonce::assume_unique_for_key(*nonce),
            Aad::from(id),
            rest,
        )?;
        Ok(Zeroizing::new(plain.to_vec()))
    }

    fn sealing_key(&self) -> Result<LessSafeKey, CryptoError> {
        self.derive("seal", &CHACHA20_POLY1305)
            .map(LessSafeKey::new)
    }

    fn sign(&self, purpose: &str, message: &[u8]) -> Result<hmac::Tag, CryptoError> {
        Ok(hmac::sign(
            &self.derive(purpose, hmac::HMAC_SHA256)?,
            message,
        ))
    }

    fn derive<Kind, Key>(&self, purpose: &str, kind: Kind) -> Result<Key, CryptoError>
    where
        Kind: hkdf::KeyType,
        Key: for<'a> From<hkdf::Okm<'a, Kind>>,
    {
        let root = hkdf::Salt::new(hkdf::HKDF_SHA256, b"forgeline account 1").extract(&self.bytes);
        let label = [self.holder.prefix().as_bytes(), purpose.as_bytes()];
        Ok(Key::from(root.expand(&label, kind)?))
    }
}

/// A record's public name. It says nothing about any secret.
pub fn new_id() -> Result<String, CryptoError> {
    Ok(as_id(&random::<ID_BYTES>()?))
}

pub fn is_id(text: &str) -> bool {
    text.len() == 2 * ID_BYTES && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn as_id(bytes: &[u8]) -> String {
    bytes
        .iter()
        .take(ID_BYTES)
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

fn random<const LENGTH: usize>() -> Result<[u8; LENGTH], CryptoError> {
    let mut bytes = [0; LENGTH];
    rand::SecureRandom::fill(&rand::SystemRandom::new(), &mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokens() -> Tokens {
        Tokens {
            gocd: Some(Token::new("gocd-token").unwrap()),
            forgejo: None,
        }
    }

    #[test]
    fn a_credential_is_its_prefix_and_32_bytes() {
        let text = Secret::generate(Holder::Credential).unwrap().expose();
        assert_eq!(
            BASE64
                .decode(text.strip_prefix("fl_ro_").unwrap())
                .unwrap()
                .len(),
            32
        );
        assert_eq!(
            Secret::parse(Holder::Credential, &text).unwrap().expose(),
            text
        );
        for other in [
            "",
            "fl_ro_",
            &text[..text.len() - 1],
            &format!("{text}AAAA"),
            &format!("{text}="),
        ] {
            assert!(
                Secret::parse(Holder::Credential, other).is_none(),
                "{other}"
            );
        }
        assert!(Secret::parse(Holder::Session, &text).is_none());
    }

    #[test]
    fn sealed_tokens_open_only_with_their_own_secret_and_record() {
        let secret = Secret::generate(Holder::Credential).unwrap();
        let sealed = secret.seal("a", &tokens()).unwrap();
        assert_eq!(
            secret.unseal("a", &sealed).unwrap().gocd.unwrap().expose(),
            "gocd-token"
        );

        assert!(secret.unseal("b", &sealed).is_err());
        assert!(secret.unseal("a", &sealed[4..]).is_err());
        assert!(secret.unseal("a", "").is_err());
        let digest_as_secret = Secret::parse(
            Holder::Credential,
            &format!("fl_ro_{}", secret.digest().unwrap()),
        );
        let same_bytes_as_session = Secret {
            holder: Holder::Session,
            bytes: secret.bytes.clone(),
        };
        for other in [
            Secret::generate(Holder::Credential).unwrap(),
            digest_as_secret.unwrap(),
            same_bytes_as_session,
        ] {
            assert!(other.unseal("a", &sealed).is_err());
            assert_ne!(other.digest().unwrap(), secret.digest().unwrap());
        }
    }

    #[test]
    fn a_csrf_token_suits_one_session_and_is_not_in_the_store() {
        let [secret, other] = [(); 2].map(|()| Secret::generate(Holder::Session).unwrap());
        assert!(secret.accepts_csrf_token(&secret.csrf_token().unwrap()));
        for wrong in [
            other.csrf_token().unwrap(),
            secret.digest().unwrap(),
            String::new(),
        ] {
            assert!(!secret.accepts_csrf_token(&wrong));
        }
    }
}
