//! Images, sounds and files. Their types are checked against their bytes.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use data_url::DataUrl;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use crate::util::Text;

pub(crate) const UNKNOWN_TYPE: &str = "application/octet-stream";

#[derive(Clone, Debug)]
pub(crate) struct Media {
    pub(crate) origin: Origin,
    pub(crate) media_type: Text,
    /// A file's name, or a resource's URI.
    pub(crate) name: Option<Text>,
    /// OpenAI's level of detail for an image.
    pub(crate) detail: Option<Text>,
    /// The declared type has a signature, such as PNG's, that the bytes do not start with.
    pub(crate) is_damaged: bool,
    /// What tells it from all other media of its conversation.
    pub(crate) label: Option<Text>,
}

#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Bytes(Arc<[u8]>),
    /// Bytes as a request had them. They are not decoded only to be encoded again.
    Base64(Text),
    Url(Text),
    /// In a provider's file store.
    FileId(Text),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MediaKind {
    Image,
    Audio,
    Video,
    File,
}

const EXTENSIONS: [(&str, &str); 20] = [
    ("txt", "text/plain"),
    ("log", "text/plain"),
    ("md", "text/markdown"),
    ("csv", "text/csv"),
    ("html", "text/html"),
    ("json", "application/json"),
    ("xml", "application/xml"),
    ("svg", "image/svg+xml"),
    ("png", "image/png"),
    ("jpeg", "image/jpeg"),
    ("jpg", "image/jpeg"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
    ("pdf", "application/pdf"),
    ("wav", "audio/wav"),
    ("mp3", "audio/mpeg"),
    ("doc", "application/msword"),
    ("xls", "application/vnd.ms-excel"),
    ("docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"),
    ("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
];

impl Media {
    pub(crate) fn new(bytes: Arc<[u8]>, declared: &str) -> Self {
        let declared = standard_name(declared);
        // Trust the detected type only for PDF and binary media: text can start with any signature,
        // and many formats are detected as ZIP.
        let is_telling = |found: &String| {
            let is_media =
                ["image/", "audio/", "video/"].iter().any(|kind| found.starts_with(kind));
            found == "application/pdf"
                || (is_media && (str::from_utf8(&bytes).is_err() || found == "image/gif"))
        };
        let found =
            infer::get(&bytes).map(|found| standard_name(found.mime_type())).filter(is_telling);
        let has_signature = matches!(
            &*declared,
            "image/png" | "image/jpeg" | "image/gif" | "image/webp" | "application/pdf"
        );
        let is_damaged = found.is_none() && has_signature;
        Self { is_damaged, ..Self::at(Origin::Bytes(bytes), &found.unwrap_or(declared)) }
    }

    pub(crate) fn at(origin: Origin, media_type: &str) -> Self {
        Self {
            origin,
            media_type: Text::copy(media_type),
            name: None,
            detail: None,
            is_damaged: false,
            label: None,
        }
    }

    /// The media at a URL in a request. `assumed` is its type, unless it is a data URL.
    pub(crate) fn linked(url: &Text, assumed: &str) -> Self {
        let head = url.strip_prefix("data:").and_then(|rest| rest.split_once(',')).unzip().0;
        match head.and_then(|head| Some((head.strip_suffix(";base64")?, head.len()))) {
            Some((media_type, length)) => {
                let data = url.slice("data:,".len() + length..url.len());
                Self::at(Origin::Base64(data), &standard_name(media_type))
            }
            None => Self::at(Origin::Url(url.clone()), assumed),
        }
    }

    /// The same with its bytes at hand, if it has any.
    pub(crate) fn decoded(&self) -> Self {
        let Origin::Base64(text) = &self.origin else { return self.clone() };
        let bytes = decode_base64(text).unwrap_or_default();
        Self { origin: Origin::Bytes(bytes.into()), ..self.clone() }
    }

    /// Reads base64 or a data URL. `None` if the data is malformed or empty.
    pub(crate) fn from_base64(text: &str, declared: &str) -> Option<Self> {
        let media = if text.starts_with("data:") {
            Self::from_data_url(text)?.0
        } else {
            Self::new(decode_base64(text)?.into(), declared)
        };
        (media.bytes() != Some(&[])).then_some(media)
    }

    /// Reads a data URL, and also returns its `name` parameter.
    pub(crate) fn from_data_url(url: &str) -> Option<(Self, Option<String>)> {
        // A model leaves `#`, spaces and line breaks unescaped, and URL parsing would drop them.
        const AS_WRITTEN: &AsciiSet = &CONTROLS.add(b'#').add(b' ');
        let (head, body) = url.split_once(',')?;
        let escaped = format!("{head},{}", utf8_percent_encode(body, AS_WRITTEN));
        let url = DataUrl::process(&escaped).ok()?;
        let bytes =
            url.decode_to_vec().ok().map(|(bytes, _)| bytes).or_else(|| decode_base64(body))?;
        // A data URL without a type means plain text, but here the bytes or the name decide the
        // type.
        let declared = if head.contains('/') { url.mime_type().to_string() } else { String::new() };
        let name = url.mime_type().get_parameter("name");
        let name = name.map(|name| percent_decode_str(name).decode_utf8_lossy().into_owned());
        Some((Self::new(bytes.into(), &declared), name))
    }

    pub(crate) fn named(mut self, name: &str) -> Self {
        let extension = name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase());
        let known = EXTENSIONS.iter().find(|(known, _)| Some(*known) == extension.as_deref());
        match (known, &self.origin) {
            (Some((_, media_type)), Origin::Bytes(bytes)) if self.media_type == UNKNOWN_TYPE => {
                self = Self::new(Arc::clone(bytes), media_type);
            }
            (Some((_, media_type)), _) if self.media_type == UNKNOWN_TYPE => {
                self.media_type = (*media_type).into()
            }
            _ => {}
        }
        Self { name: (!name.is_empty()).then(|| Text::copy(name)), ..self }
    }

    /// Whether it is an image of a type that every model with vision takes.
    pub(crate) fn is_common_image(&self) -> bool {
        !self.is_damaged
            && matches!(&*self.media_type, "image/png" | "image/jpeg" | "image/gif" | "image/webp")
    }

    /// Whether it is a common image, or an image by URL or file id, whose type cannot be checked.
    pub(crate) fn is_usable_image(&self) -> bool {
        self.kind() == MediaKind::Image && (!self.is_inline() || self.is_common_image())
    }

    /// Whether it is a file with one of these extensions, by its type.
    pub(crate) fn is_one_of(&self, extensions: &[&str]) -> bool {
        self.extension().is_some_and(|extension| extensions.contains(&extension))
    }

    /// Whether it is only an id in a provider's file store.
    pub(crate) fn is_stored(&self) -> bool {
        matches!(self.origin, Origin::FileId(_))
    }

    /// An image's longest side in pixels, or 0 if that is not known.
    pub(crate) fn longest_side(&self) -> usize {
        let size = self.bytes().and_then(|bytes| imagesize::blob_size(bytes).ok());
        size.map_or(0, |size| size.width.max(size.height))
    }

    /// The last step of its name or URI.
    pub(crate) fn file_name(&self) -> Option<&str> {
        self.name.as_deref()?.rsplit('/').next().filter(|name| !name.is_empty())
    }

    pub(crate) fn kind(&self) -> MediaKind {
        match self.media_type.split('/').next() {
            Some("image") => MediaKind::Image,
            Some("audio") => MediaKind::Audio,
            Some("video") => MediaKind::Video,
            _ => MediaKind::File,
        }
    }

    pub(crate) fn extension(&self) -> Option<&'static str> {
        EXTENSIONS
            .iter()
            .find(|(_, media_type)| self.media_type == *media_type)
            .map(|(extension, _)| *extension)
    }

    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        if let Origin::Bytes(bytes) = &self.origin { Some(bytes) } else { None }
    }

    /// Whether it has its content with it, and is no URL or file id.
    pub(crate) fn is_inline(&self) -> bool {
        matches!(self.origin, Origin::Bytes(_) | Origin::Base64(_))
    }

    /// The number of its bytes, or 0 if it is elsewhere.
    pub(crate) fn size(&self) -> usize {
        match &self.origin {
            Origin::Base64(text) => text.trim_end_matches('=').len() * 3 / 4,
            _ => self.bytes().map_or(0, <[u8]>::len),
        }
    }

    /// Its content, if that is text that a model could read.
    pub(crate) fn as_text(&self) -> Option<&str> {
        let text = str::from_utf8(self.bytes()?).ok()?;
        let may_be_text = !self.is_damaged
            && (self.kind() == MediaKind::File || self.media_type.ends_with("+xml"));
        let is_binary = self.media_type == "application/pdf"
            || text.contains(|c: char| c.is_control() && !c.is_whitespace());
        (may_be_text && !is_binary).then_some(text)
    }

    pub(crate) fn base64(&self) -> Text {
        match &self.origin {
            // Google's SDK writes the alphabet for URLs, which only Google reads.
            Origin::Base64(text) if memchr::memchr2(b'-', b'_', text.as_bytes()).is_none() => {
                text.clone()
            }
            _ => STANDARD.encode(self.decoded().bytes().unwrap_or_default()).into(),
        }
    }

    /// Its URL, which for bytes is a data URL.
    pub(crate) fn url(&self) -> Text {
        match &self.origin {
            Origin::Bytes(_) | Origin::Base64(_) => {
                format!("data:{};base64,{}", self.media_type, self.base64()).into()
            }
            Origin::Url(text) | Origin::FileId(text) => text.clone(),
        }
    }

    /// A few words for the model: the name, the type, and the size or the URL.
    pub(crate) fn summary(&self) -> String {
        let place = if self.is_inline() {
            format!("{} bytes", self.size())
        } else {
            self.url().to_string()
        };
        let media_type =
            Some(self.media_type.as_str()).filter(|name| self.is_inline() || *name != UNKNOWN_TYPE);
        self.name
            .as_deref()
            .into_iter()
            .chain(media_type)
            .chain([&*place])
            .collect::<Vec<_>>()
            .join(", ")
    }
}

/// Decodes standard or URL-safe base64, with any padding and line breaks.
pub(crate) fn decode_base64(text: &str) -> Option<Vec<u8>> {
    let standard = |byte: u8| match byte {
        b'-' => Some(b'+'),
        b'_' => Some(b'/'),
        _ => (byte != b'=' && !byte.is_ascii_whitespace()).then_some(byte),
    };
    STANDARD_NO_PAD.decode(text.bytes().filter_map(standard).collect::<Vec<u8>>()).ok()
}

fn standard_name(media_type: &str) -> String {
    let name = media_type.split(';').next().unwrap_or_default().trim().to_lowercase();
    match &*name {
        "" => UNKNOWN_TYPE,
        "image/jpg" => "image/jpeg",
        "audio/x-wav" | "audio/wave" => "audio/wav",
        "audio/mp3" => "audio/mpeg",
        "audio/x-flac" => "audio/flac",
        "audio/m4a" | "audio/x-m4a" => "audio/mp4",
        other => other,
    }
    .to_owned()
}
