//! Compressed bodies.

use std::io;
use std::pin::Pin;
use std::sync::mpsc;
use std::task::Poll;

use async_compression::tokio::bufread::{BrotliDecoder, GzipDecoder, ZlibDecoder, ZstdDecoder};
use bytes::Bytes;
use futures_util::{FutureExt, stream};
use reqwest::Response;
use reqwest::header::{self, HeaderMap, HeaderValue};
use tokio::io::{AsyncBufRead, AsyncReadExt, BufReader};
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

/// Like [`decoded`], for a body whose pieces pass by on their way to somebody else.
pub struct Decompressor {
    /// The way in and the way out. `None` once nothing more is to be read.
    pipe: Option<(mpsc::Sender<Bytes>, Reader<'static>)>,
}

impl Decompressor {
    /// It gives at most `limit` bytes in all, and none for a coding that is not known.
    pub fn new(headers: &HeaderMap, limit: u64) -> Self {
        let (sender, receiver) = mpsc::channel();
        let pieces = stream::poll_fn(move |_| match receiver.try_recv() {
            Ok(piece) => Poll::Ready(Some(io::Result::Ok(piece))),
            // Nobody needs waking, since each `push` reads again.
            Err(_) => Poll::Pending,
        });
        let reader = decoded(headers, StreamReader::new(pieces));
        Self { pipe: reader.map(|reader| (sender, Box::pin(reader.take(limit)) as Reader)) }
    }

    /// The bytes that this piece completes. After a damaged piece there are no more.
    pub fn push(&mut self, piece: Bytes) -> Vec<u8> {
        let mut plain = Vec::new();
        if let Some((sender, reader)) = &mut self.pipe {
            _ = sender.send(piece);
            // Reading is over only at the body's end, at the limit, or after an error.
            if reader.read_to_end(&mut plain).now_or_never().is_some() {
                self.pipe = None;
            }
        }
        plain
    }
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
