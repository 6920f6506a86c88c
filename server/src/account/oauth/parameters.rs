//! The parameters of a query or a form, under OAuth's rules.

use std::collections::HashMap;

use super::{ErrorCode, OAuthError};

const MAX_BYTES: usize = 8 * 1024;

pub struct Parameters(HashMap<String, String>);

impl Parameters {
    /// An empty value counts as absent, and a name may not have two values.
    pub fn parse(encoded: &[u8]) -> Result<Self, OAuthError> {
        let invalid = |message: String| Err(ErrorCode::InvalidRequest.because(message));
        if encoded.len() > MAX_BYTES {
            return invalid(format!("The parameters take more than {MAX_BYTES} bytes."));
        }
        let mut all = HashMap::new();
        for (name, value) in url::form_urlencoded::parse(encoded).filter(|pair| !pair.1.is_empty())
        {
            if (all.insert(name.to_string(), value.to_string())).is_some_and(|other| other != value)
            {
                return invalid("A parameter is given twice, with different values.".to_owned());
            }
        }
        Ok(Self(all))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn require(&self, name: &str) -> Result<&str, OAuthError> {
        self.get(name).ok_or_else(|| {
            ErrorCode::InvalidRequest.because(format!("The parameter {name} is missing."))
        })
    }
}
