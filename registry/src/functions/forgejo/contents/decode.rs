//! What a file's bytes are to a reader.

/// Git looks this far for a NUL, too.
const SNIFFED_BYTES: usize = 8000;

#[derive(Debug, PartialEq)]
pub(crate) enum Decoded {
    Utf8(String),
    Utf16(String),
    /// Text in another encoding, with U+FFFD for what is not UTF-8.
    Lossy(String),
    Binary,
}

impl From<Vec<u8>> for Decoded {
    fn from(bytes: Vec<u8>) -> Self {
        if let Some(text) = utf16(&bytes) {
            return Self::Utf16(text);
        }
        let start = &bytes[..bytes.len().min(SNIFFED_BYTES)];
        if start.contains(&0) {
            return Self::Binary;
        }
        let has_controls = (start.iter()).any(|byte| matches!(byte, 1..=8 | 14..=26 | 28..=31));
        match String::from_utf8(bytes) {
            Ok(text) => Self::Utf8(text),
            Err(_) if has_controls => Self::Binary,
            Err(error) => Self::Lossy(String::from_utf8_lossy(error.as_bytes()).into_owned()),
        }
    }
}

fn utf16(bytes: &[u8]) -> Option<String> {
    let ([mark, pairs @ ..], []) = bytes.as_chunks::<2>() else {
        return None;
    };
    let unit = match mark {
        [0xff, 0xfe] => u16::from_le_bytes,
        [0xfe, 0xff] => u16::from_be_bytes,
        _ => return None,
    };
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.ok().filter(|text| !text.contains('\0'))
}

#[cfg(test)]
mod tests {
    use super::Decoded::{self, *};

    #[test]
    fn text_is_told_from_binary_in_the_encodings_that_editors_save() {
        let cases: [(&[u8], Decoded); 6] = [
            (b"\xef\xbb\xbfa\r\n", Utf8("\u{feff}a\r\n".into())),
            (b"\xff\xfe\xe4\0\n\0", Utf16("ä\n".into())),
            (b"\xfe\xff\0\xe4", Utf16("ä".into())),
            (b"Gr\xf6n", Lossy("Gr\u{fffd}n".into())),
            (b"a\0b", Binary),
            (b"\x89PNG\r\n\x1a\n", Binary),
        ];
        for (bytes, expected) in cases {
            assert_eq!(Decoded::from(bytes.to_vec()), expected);
        }
    }
}
