//! One request, from the client to the upstream.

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
use toolwire::Gateway;
use toolwire::adapters::other_path;
use toolwire_http::coding;

use crate::answer::Answer;
use crate::guard::{self, Guard};
use crate::headers::to_pairs;
use crate::log::{Logs, RequestLog};
use crate::passing::passed_on;
use crate::recording::Recorder;
use crate::upstream::{Outgoing, Upstream};
use crate::{Error, HEALTH_PATH, METRICS_PATH, Refusal, Response, Settings, whole_body};

/// How long the body of a refused request is still read.
const DRAINING: Duration = Duration::from_secs(5);

pub(crate) struct Relay {
    pub(crate) upstream: Upstream,
    gateway: Gateway,
    guard: Guard,
    max_body_bytes: usize,
    keep_alive: Duration,
    pub(crate) logs: Arc<Logs>,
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
            logs: Arc::new(Logs {
                file: settings.log,
                recorder: settings.recording.map(|own| Recorder::new(own, &settings.upstream)),
                metrics: Default::default(),
                tally: Default::default(),
                watchers: Default::default(),
            }),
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
        if head.uri.path() == METRICS_PATH && self.guard.check(&head, own).is_ok() {
            let mut response = Response::new(whole_body(self.logs.metrics.text()));
            response.headers_mut().insert(
                header::CONTENT_TYPE,
                HeaderValue::from_static("text/plain; version=0.0.4"),
            );
            return response;
        }
        let (origin, mut log) = (
            self.guard.allowed_origin(&head.headers),
            RequestLog::new(&head, &self.upstream, self.logs.clone()),
        );
        let mut response =
            match self.guard.check(&head, own).and_then(|()| self.upstream.outgoing(&head)) {
                Err(refusal) => self.refuse(head.uri.path(), refusal, Some(body), log).await,
                Ok(outgoing) => match guard::preflight(&head).filter(|_| origin.is_some()) {
                    Some(response) => {
                        log.end(response.status().as_u16());
                        response
                    }
                    None => self.relay(head, outgoing, body, log).await,
                },
            };
        origin.into_iter().for_each(|origin| guard::share_with(origin, &mut response));
        response
    }

    async fn relay(
        &self,
        head: Parts,
        outgoing: Outgoing,
        mut body: Incoming,
        mut log: RequestLog,
    ) -> Response {
        let target = head.uri.path_and_query().map_or("/", |target| target.as_str());
        let path = self.upstream.url(target).path().to_owned();
        if head.method != Method::POST || !self.gateway.rewrites(&path) {
            let Some(target) =
                other_path(&self.gateway, self.upstream.base(), target, &to_pairs(&head.headers))
            else {
                let refusal = Refusal::new(
                    StatusCode::NOT_FOUND,
                    "not-translated",
                    "only requests for a model's answer are translated",
                );
                return self.refuse(&path, refusal, Some(body), log).await;
            };
            let body = log.watching_for_tools(body);
            return match outgoing.send(target, &head.headers, reqwest::Body::wrap(body)).await {
                Ok(response) => {
                    log.answered(response.status().as_u16(), &to_pairs(response.headers()));
                    passed_on(response, log)
                }
                Err(refusal) => self.refuse(&path, refusal, None, log).await,
            };
        }
        let read = async {
            let given = self.read(&mut body).await?;
            Ok((self.decompressed(&head.headers, &given).await?, given))
        };
        let (plain, given) = match read.await {
            Ok(bodies) => bodies,
            Err(refusal) => return self.refuse(&path, refusal, Some(body), log).await,
        };
        let (headers, recorder) = (to_pairs(&head.headers), self.logs.recorder.as_ref());
        log.tape = recorder.map(|own| {
            Box::new(own.start(target, &head.headers, plain.as_deref().unwrap_or(&given)))
        });
        let driver = self.gateway.drive(
            self.upstream.base(),
            target,
            headers,
            plain.as_deref().unwrap_or(&given),
        );
        drop((plain, head, body));
        Answer::new(driver, log, outgoing, given, self.keep_alive).respond().await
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
        mut log: RequestLog,
    ) -> Response {
        log.note(&refusal);
        // A client that is still sending would see a broken connection in place of the answer.
        if let Some(mut body) = unread {
            _ = tokio::time::timeout(DRAINING, async {
                while let Some(Ok(_)) = body.frame().await {}
            })
            .await;
        }
        error_response(
            refusal.status,
            self.gateway.error_body(
                path,
                refusal.status.as_u16(),
                &format!("toolwire: {}", refusal.message),
            ),
        )
    }
}

fn error_response(status: StatusCode, body: Vec<u8>) -> Response {
    let mut response = Response::new(whole_body(body));
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
