//! One request, from the client to the upstream.

use std::borrow::Cow;
use std::fs::File;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body as _, Incoming};
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Method, Request, StatusCode};
use tokio::io::AsyncReadExt;
use toolwire::{Exchange, Gateway};
use toolwire_http::coding;

use crate::answer::Answer;
use crate::guard::{self, Guard};
use crate::log::Record;
use crate::upstream::{Outgoing, Upstream, end_to_end, forget_bytes};
use crate::{Error, HEALTH_PATH, Refusal, Response, Settings, whole_body};

/// How long the body of a refused request is still read.
const DRAINING: Duration = Duration::from_secs(5);

pub(crate) struct Relay {
    pub(crate) upstream: Upstream,
    gateway: Gateway,
    guard: Guard,
    max_body_bytes: usize,
    keep_alive: Duration,
    log: Option<Arc<File>>,
}

impl Relay {
    pub(crate) fn new(settings: Settings) -> Result<Self, Error> {
        let upstream = Upstream::new(&settings.upstream)?;
        Ok(Self {
            gateway: settings.gateway,
            upstream,
            guard: Guard { hosts: settings.allowed_hosts, origins: settings.allowed_origins },
            max_body_bytes: settings.max_body_bytes,
            keep_alive: settings.keep_alive,
            log: settings.log.map(Arc::new),
        })
    }

    /// `own` is the address that the client connected to.
    pub(crate) async fn respond(
        &self,
        request: Request<Incoming>,
        own: Option<IpAddr>,
    ) -> Response {
        let (head, body) = request.into_parts();
        // A load balancer's probe has any `Host`, and learns nothing here.
        if head.uri.path() == HEALTH_PATH {
            return Response::new(whole_body("ok\n"));
        }
        let (origin, record) =
            (self.guard.allowed_origin(&head.headers), Record::new(&head, self.log.clone()));
        let mut response =
            match self.guard.check(&head, own).and_then(|()| self.upstream.outgoing(&head)) {
                Err(refusal) => self.refuse(head.uri.path(), refusal, Some(body), record).await,
                Ok(outgoing) => match guard::preflight(&head).filter(|_| origin.is_some()) {
                    Some(response) => logged(response, record),
                    None => self.relay(head, outgoing, body, record).await,
                },
            };
        origin.into_iter().for_each(|origin| guard::share_with(origin, &mut response));
        response
    }

    async fn relay(
        &self,
        head: Parts,
        mut outgoing: Outgoing,
        mut body: Incoming,
        mut record: Record,
    ) -> Response {
        let path = outgoing.url.path().to_owned();
        let sent = if head.method == Method::POST && self.gateway.rewrites(&path) {
            match self.rewritten(&mut outgoing, &mut body).await {
                Ok((exchange, bytes)) => {
                    record.exchange = Some(exchange);
                    bytes.into()
                }
                Err(refusal) => return self.refuse(&path, refusal, Some(body), record).await,
            }
        } else {
            reqwest::Body::wrap(body)
        };
        let rewrites_answer = record.exchange.as_ref().is_some_and(Exchange::rewrites_answer);
        if rewrites_answer {
            coding::accept_only_known(&mut outgoing.headers);
        }
        match outgoing.send(sent).await {
            Err(refusal) => self.refuse(&path, refusal, None, record).await,
            Ok(response) if rewrites_answer && response.status().is_success() => {
                forget_bytes(&mut outgoing.headers);
                Answer::new(outgoing, record, self.keep_alive).respond(response).await
            }
            Ok(response) => {
                let mut response = hyper::Response::from(response).map(BodyExt::boxed_unsync);
                *response.headers_mut() = end_to_end(response.headers());
                *response.version_mut() = head.version;
                logged(response, record)
            }
        }
    }

    /// Starts the exchange, and gives the body to send.
    async fn rewritten(
        &self,
        outgoing: &mut Outgoing,
        body: &mut Incoming,
    ) -> Result<(Exchange, Bytes), Refusal> {
        let bytes = self.read(body).await?;
        let plain = self.decompressed(&outgoing.headers, &bytes).await?;
        let (exchange, sent) =
            self.gateway.exchange(outgoing.url.path(), plain.as_deref().unwrap_or(&bytes));
        let Cow::Owned(sent) = sent else { return Ok((exchange, bytes)) };
        forget_bytes(&mut outgoing.headers);
        Ok((exchange, sent.into()))
    }

    async fn read(&self, body: &mut Incoming) -> Result<Bytes, Refusal> {
        if body.size_hint().lower() > self.max_body_bytes as u64 {
            return Err(self.too_large());
        }
        match Limited::new(body, self.max_body_bytes).collect().await {
            Ok(collected) => Ok(collected.to_bytes()),
            Err(error) if error.is::<LengthLimitError>() => Err(self.too_large()),
            Err(error) => Err(Refusal::new(StatusCode::BAD_REQUEST, "broken-request", error)),
        }
    }

    /// `None` for a body that is not compressed, or that cannot be decompressed.
    async fn decompressed(
        &self,
        headers: &HeaderMap,
        bytes: &[u8],
    ) -> Result<Option<Vec<u8>>, Refusal> {
        let reader = coding::decoded(headers, bytes)
            .filter(|_| headers.contains_key(header::CONTENT_ENCODING));
        let Some(reader) = reader else { return Ok(None) };
        let mut plain = Vec::new();
        match reader
            .take((self.max_body_bytes as u64).saturating_add(1))
            .read_to_end(&mut plain)
            .await
        {
            Ok(length) if length > self.max_body_bytes => Err(self.too_large()),
            read => Ok(read.ok().map(|_| plain)),
        }
    }

    fn too_large(&self) -> Refusal {
        let message = format_args!(
            "the request is larger than {} bytes; see --max-body-bytes",
            self.max_body_bytes
        );
        Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "body-too-large", message)
    }

    async fn refuse(
        &self,
        path: &str,
        refusal: Refusal,
        unread: Option<Incoming>,
        mut record: Record,
    ) -> Response {
        record.note(&refusal);
        // A client that is still sending would see a broken connection in place of the answer.
        if let Some(mut body) = unread {
            _ = tokio::time::timeout(DRAINING, async {
                while let Some(Ok(_)) = body.frame().await {}
            })
            .await;
        }
        error_response(
            refusal.status,
            self.gateway.error_body(path, refusal.status.as_u16(), &refusal.message),
        )
    }
}

pub(crate) fn error_response(status: StatusCode, body: Vec<u8>) -> Response {
    let mut response = Response::new(whole_body(body));
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

/// Logs a response that is passed on unread, as it begins.
fn logged(response: Response, mut record: Record) -> Response {
    (record.status, record.error) = (Some(response.status().as_u16()), None);
    response
}
