//! Which media each API takes, where, and in what form.

use crate::api::Api;
use crate::json::Value;
use crate::result::{Kind, Media, Origin};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Result,
    UserMessage,
}

const MEGABYTE: usize = 1_000_000;

/// One refused file fails every later request too, so whatever is in doubt has no place.
/// `earlier` counts the media of its kind that this reply already has.
pub(super) fn place(api: Api, media: &Media, is_error: bool, earlier: usize) -> Option<Place> {
    use {Origin::*, Place::*};
    let (kind, origin, format) =
        (media.kind(), &media.origin, media.extension().unwrap_or_default());
    let is_bytes = matches!(origin, Bytes(_));
    let is_image =
        kind == Kind::Image && (!is_bytes || matches!(format, "png" | "jpeg" | "gif" | "webp"));
    let is_pdf = format == "pdf";
    let is_sound = matches!(format, "wav" | "mp3") && is_bytes;
    let is_stored = matches!(origin, FileId(_));
    let (place, most_bytes) = match api {
        _ if media.is_damaged || matches!(origin, Url(url) if !url.starts_with("http")) => {
            return None;
        }
        // Past 20 images, Anthropic takes only small ones.
        Api::Anthropic | Api::Bedrock
            if is_image && (earlier >= 20 || longest_side(media) > 8000) =>
        {
            return None;
        }
        Api::OpenAiResponses if is_image => (Result, 15 * MEGABYTE),
        Api::OpenAiResponses
            if !is_bytes || is_pdf || is_sound || (format == "txt" && media.name.is_some()) =>
        {
            (Result, 50 * MEGABYTE)
        }
        Api::OpenAiChat if is_image && !is_stored => (UserMessage, 15 * MEGABYTE),
        Api::OpenAiChat if is_sound || (is_pdf && is_bytes) || (is_stored && !is_image) => {
            (UserMessage, 50 * MEGABYTE)
        }
        _ if is_stored => return None,
        // A result that is marked as an error may hold only text.
        Api::Anthropic if is_image || is_pdf => (
            if is_error { UserMessage } else { Result },
            if is_pdf { 22 * MEGABYTE } else { 3_750_000 },
        ),
        Api::Mistral if is_image || is_pdf => (UserMessage, 10 * MEGABYTE),
        Api::Cohere if is_image => (UserMessage, 15 * MEGABYTE),
        _ if !is_bytes => return None,
        Api::Gemini if matches!(format, "png" | "jpeg" | "webp" | "pdf") => (Result, 50 * MEGABYTE),
        Api::Gemini if matches!(kind, Kind::Audio | Kind::Video) => (UserMessage, 50 * MEGABYTE),
        Api::GeminiInteractions
            if is_image || is_pdf || matches!(kind, Kind::Audio | Kind::Video) =>
        {
            (Result, 50 * MEGABYTE)
        }
        Api::Bedrock if is_image => (if is_error { UserMessage } else { Result }, 3_750_000),
        Api::Bedrock
            if matches!(format, "pdf" | "doc" | "docx" | "xls" | "xlsx") && earlier < 5 =>
        {
            (if is_error { UserMessage } else { Result }, 4_500_000)
        }
        Api::Ollama if matches!(format, "png" | "jpeg" | "webp") => (UserMessage, usize::MAX),
        _ => return None,
    };
    (media.bytes().map_or(0, <[u8]>::len) <= most_bytes).then_some(place)
}

fn longest_side(image: &Media) -> usize {
    image
        .bytes()
        .and_then(|bytes| imagesize::blob_size(bytes).ok())
        .map_or(0, |size| size.width.max(size.height))
}

pub(super) fn text_part(api: Api, text: &str) -> Value {
    let text = Value::from(text.to_owned());
    match api {
        Api::Gemini | Api::Bedrock => Value::object([("text", text)]),
        Api::OpenAiResponses => Value::typed("input_text").with("text", text),
        _ => Value::typed("text").with("text", text),
    }
}

/// For media that has a [`place`]. `name` is one that no other has.
pub(super) fn media_part(api: Api, media: &Media, name: &str) -> Value {
    let (kind, format) = (media.kind(), media.extension().unwrap_or("bin"));
    let (url, data) = (|| Value::from(media.url()), || Value::from(media.base64()));
    let media_type = || Value::from(media.media_type.clone());
    let detail = ("detail", media.detail.clone().map(Value::from));
    match (api, kind) {
        (Api::OpenAiResponses, Kind::Image) => {
            let key =
                if matches!(media.origin, Origin::FileId(_)) { "file_id" } else { "image_url" };
            Value::sparse([("type", Some("input_image".into())), (key, Some(url())), detail])
        }
        (Api::OpenAiResponses, Kind::Audio) if media.bytes().is_some() => {
            Value::typed("input_audio").with("audio_url", url())
        }
        (Api::OpenAiResponses, _) => Value::typed("input_file").joined(&openai_file(media)),
        (Api::Mistral, Kind::Image) => Value::typed("image_url").with("image_url", url()),
        (Api::Mistral, _) => Value::typed("document_url").with("document_url", url()),
        (Api::Anthropic, _) => {
            let source = match media.bytes() {
                Some(_) => {
                    Value::typed("base64").with("media_type", media_type()).with("data", data())
                }
                None => Value::typed("url").with("url", url()),
            };
            Value::typed(if kind == Kind::Image { "image" } else { "document" })
                .with("source", source)
        }
        (Api::Gemini, _) => Value::object([(
            "inlineData",
            Value::object([("mimeType", media_type()), ("data", data())]),
        )]),
        (Api::GeminiInteractions, _) => {
            let kind = match kind {
                Kind::Image => "image",
                Kind::Audio => "audio",
                Kind::Video => "video",
                Kind::File => "document",
            };
            Value::typed(kind).with("mime_type", media_type()).with("data", data())
        }
        (Api::Bedrock, _) => {
            let content = Value::object([
                ("format", format.into()),
                ("source", Value::object([("bytes", data())])),
            ]);
            match kind {
                Kind::Image => Value::object([("image", content)]),
                _ => Value::object([(
                    "document",
                    content.with("name", document_name(media, name).into()),
                )]),
            }
        }
        (Api::Ollama, _) => data(),
        (_, Kind::Image) => Value::typed("image_url")
            .with("image_url", Value::sparse([("url", Some(url())), detail])),
        (_, Kind::Audio) if media.bytes().is_some() => Value::typed("input_audio")
            .with("input_audio", Value::object([("data", data()), ("format", format.into())])),
        _ => Value::typed("file").with("file", openai_file(media)),
    }
}

fn file_name(media: &Media) -> Option<&str> {
    media.name.as_deref()?.rsplit('/').next().filter(|name| !name.is_empty())
}

fn openai_file(media: &Media) -> Value {
    let url = Value::from(media.url());
    match media.origin {
        Origin::FileId(_) => Value::object([("file_id", url)]),
        Origin::Url(_) => Value::object([("file_url", url)]),
        Origin::Bytes(_) => {
            let name = file_name(media).map_or_else(
                || format!("file.{}", media.extension().unwrap_or("bin")),
                str::to_owned,
            );
            Value::object([("file_data", url), ("filename", name.into())])
        }
    }
}

/// Bedrock takes only letters, digits and single spaces, and each name once in a request.
fn document_name(media: &Media, unique: &str) -> String {
    let name = format!("{:.100} {unique:.90}", file_name(media).unwrap_or("document"));
    name.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}
