//! A body's bytes.

use super::body::{Body, BodyFormat, FormField, MULTIPART};
use super::style::{Format, plain};
use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;
use crate::result::Media;
use crate::util::{Text, fingerprint};

impl Body {
    /// Encodes a value as this body, and returns the content type and the bytes.
    pub(super) fn write(&self, value: &Value) -> Result<(String, Vec<u8>), Error> {
        let own_type = self.media_type.to_string();
        Ok(match self.kind {
            BodyFormat::Json => (own_type, value.to_string().into_bytes()),
            BodyFormat::Text => (own_type.replace("/*", "/plain"), plain(value).into_bytes()),
            BodyFormat::Binary => {
                let file = File::read(value.text())?;
                (if own_type.contains('*') { file.media_type } else { own_type }, file.bytes)
            }
            BodyFormat::Form => {
                let pairs = self.given(value).flat_map(|(name, value, field)| {
                    match field.and_then(|field| field.format) {
                        Some(format) => format.pairs(name, value),
                        None => Format { is_json: value.as_object().is_some(), ..Format::FORM }
                            .pairs(name, value),
                    }
                });
                (own_type, pairs.collect::<Vec<_>>().join("&").into_bytes())
            }
            BodyFormat::Multipart => self.multipart(value)?,
        })
    }

    fn given<'a>(
        &'a self,
        form: &'a Value,
    ) -> impl Iterator<Item = (&'a str, &'a Value, Option<&'a FormField>)> {
        let field = |name: &Text| {
            self.fields.iter().find(|(known, _)| known == name).map(|(_, field)| field)
        };
        form.members()
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(move |(name, value)| (&**name, value, field(name)))
    }

    fn multipart(&self, form: &Value) -> Result<(String, Vec<u8>), Error> {
        let quoted = |text: &str| {
            text.replace('"', "%22").replace('\\', "%5C").replace('\r', "%0D").replace('\n', "%0A")
        };
        let mut parts: Vec<Vec<u8>> = Vec::new();
        for (name, value, field) in self.given(form) {
            let stated = field.and_then(|field| field.media_type.as_deref());
            let joined = field.and_then(|field| field.format?.joined(value));
            let is_whole = stated.is_some_and(|name| BodyFormat::of(name) == BodyFormat::Json)
                || joined.is_some();
            let value = joined.as_ref().unwrap_or(value);
            for item in
                value.as_array().filter(|_| !is_whole).unwrap_or(std::slice::from_ref(value))
            {
                let mut head = format!("Content-Disposition: form-data; name=\"{}\"", quoted(name));
                let (media_type, bytes) =
                    match item.as_str().filter(|_| field.is_some_and(|field| field.is_file)) {
                        Some(text) => {
                            let file = File::read(text)?;
                            head += &format!("; filename=\"{}\"", quoted(&file.name));
                            (Some(stated.map_or(file.media_type, str::to_owned)), file.bytes)
                        }
                        None => {
                            let media_type =
                                stated.or(item.is_container().then_some("application/json"));
                            (media_type.map(str::to_owned), plain(item).into_bytes())
                        }
                    };
                head.extend(media_type.map(|name| format!("\r\nContent-Type: {name}")));
                parts.push([head.as_bytes(), b"\r\n\r\n", &bytes].concat());
            }
        }
        // The boundary is a hash of the content, retried until the content does not contain it.
        let content = String::from_utf8_lossy(&parts.concat()).into_owned();
        let mut boundaries =
            (0..).map(|salt| format!("toolwire-{:08x}", fingerprint(&content, salt)));
        let boundary = boundaries.find(|boundary| !content.contains(boundary)).unwrap_or_default();
        let framed = parts
            .iter()
            .flat_map(|part| [format!("--{boundary}\r\n").as_bytes(), part, b"\r\n"].concat());
        Ok((
            format!("{MULTIPART}; boundary={boundary}"),
            framed.chain(format!("--{boundary}--\r\n").into_bytes()).collect(),
        ))
    }
}

struct File {
    name: String,
    media_type: String,
    bytes: Vec<u8>,
}

impl File {
    /// Reads a file argument, which is the file's text or a data URL.
    fn read(text: &str) -> Result<Self, Error> {
        if !(text.starts_with("data:") && text.contains(',')) {
            return Ok(Self {
                name: "file.txt".into(),
                media_type: "text/plain".into(),
                bytes: text.into(),
            });
        }
        let is_token = |c: char| c.is_ascii_alphanumeric() || "/+-.".contains(c);
        let read =
            Media::from_data_url(text).filter(|(media, _)| media.media_type.chars().all(is_token));
        let (media, name) = read.ok_or_else(|| {
            Error::new(ErrorCode::InvalidArguments, "a file's data URL is malformed")
        })?;
        let name = name.and_then(|name| name.rsplit(['/', '\\']).next().map(str::to_owned));
        Ok(Self {
            name: name.unwrap_or_else(|| format!("file.{}", media.extension().unwrap_or("bin"))),
            media_type: media.media_type.to_string(),
            bytes: media.bytes().unwrap_or_default().to_vec(),
        })
    }
}
