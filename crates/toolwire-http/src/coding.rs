//! Compressed bodies.

use std::io;
use std::pin::Pin;

use async_compression::tokio::bufread::{BrotliDecoder, GzipDecoder, ZlibDecoder, ZstdDecoder};
use futures_util::stream;
use reqwest::Response;
use reqwest::header::{self, HeaderMap, HeaderValue};
use tokio::io::{AsyncBufRead, BufReader};
use tokio_util::io::StreamReader;

const KNOWN: [&str; 5] = ["identity", "gzip", "deflate", "br", "zstd"];

/// The value of `Accept-Encoding` that asks for any of them.
pub const ACCEPTED: &str = "gzip, deflate, br, zstd";

/// The bytes of a body.
pub type Reader<'a> = Pin<Box<dyn AsyncBufRead + Send + 'a>>;

/// A body without the coding that its headers name. `None` for a coding that is not known.
pub fn decoded<'a>(headers: &HeaderMap, body: impl AsyncBufRead + Send + 'a) -> Option<Reader<'a>> {
    let coding = headers.get(header::CONTENT_ENCODING).map_or(Ok(""), HeaderValue::to_str).ok()?;
    Some(match coding.trim().to_lowercase().as_str() {
        // Some servers mistake this header for the charset's.
        "" | "identity" | "none" | "utf-8" => Box::pin(body),
        "gzip" | "x-gzip" => {
            let mut decoder = GzipDecoder::new(body);
            decoder.multiple_members(true);
            Box::pin(BufReader::new(decoder))
        }
        "zstd" => {
            let mut decoder = ZstdDecoder::new(body);
            decoder.multiple_members(true);
            Box::pin(BufReader::new(decoder))
        }
        "deflate" => Box::pin(BufReader::new(ZlibDecoder::new(body))),
        "br" => Box::pin(BufReader::new(BrotliDecoder::new(body))),
        _ => return None,
    })
}

/// Like [`decoded`], for an answer. Its errors do not quote the URL, which may hold a key.
pub fn body_of(response: Response) -> Option<Reader<'static>> {
    // An empty body is no valid gzip, and yet may be called so.
    let is_empty = response.content_length() == Some(0);
    let headers = if is_empty { HeaderMap::new() } else { response.headers().clone() };
    let chunks = stream::try_unfold(response, async |mut response| {
        let chunk =
            response.chunk().await.map_err(|error| io::Error::other(error.without_url()))?;
        io::Result::Ok(chunk.map(|chunk| (chunk, response)))
    });
    decoded(&headers, StreamReader::new(Box::pin(chunks)))
}

/// Narrows what the client accepts to what can be read here. An error passes as it is, so the
/// client must be able to read it too.
pub fn accept_only_known(headers: &mut HeaderMap) {
    let Some(accepted) = headers.remove(header::ACCEPT_ENCODING) else { return };
    let is_known =
        |coding: &&str| KNOWN.contains(&coding.split(';').next().unwrap_or_default().trim());
    let known: Vec<&str> =
        accepted.to_str().unwrap_or_default().split(',').filter(is_known).collect();
    let known =
        HeaderValue::from_str(known.join(",").trim()).ok().filter(|known| !known.is_empty());
    headers.insert(header::ACCEPT_ENCODING, known.unwrap_or(HeaderValue::from_static("identity")));
}
