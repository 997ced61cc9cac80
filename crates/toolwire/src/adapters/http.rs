//! What the server, Python's transport and JavaScript's `fetch` must know of HTTP.

/// The headers that describe a body's bytes, and are wrong once it is rewritten.
pub const BODY_HEADERS: [&str; 7] = [
    "content-length",
    "content-encoding",
    "content-md5",
    "content-digest",
    "repr-digest",
    "digest",
    "etag",
];

/// Why a request with this `Authorization` header and this query cannot be rewritten, if it cannot.
pub fn signature_refusal(authorization: &str, query: &str) -> Option<&'static str> {
    (authorization.starts_with("AWS4-") || query.contains("X-Amz-Signature=")).then_some(
        "a SigV4 signature covers the host and the body, which change here; use a Bedrock API key (AWS_BEARER_TOKEN_BEDROCK)",
    )
}
