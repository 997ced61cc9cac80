//! The session of a revision with a handshake, and its replacement when it expires.

use std::sync::Arc;

use reqwest::StatusCode;

use toolwire::adapters::Tree;

use super::{Failure, Streamable};
use crate::lock;
use crate::message::{Message, own_id};
use crate::upstream::Event;
use crate::upstream::http::header;

/// What a handshake settled.
#[derive(Clone, Default)]
pub(super) struct Session {
    pub(super) id: Option<String>,
    pub(super) revision: Option<String>,
    /// The client's `initialize`, which starts the next session too.
    pub(super) handshake: Option<Arc<Message>>,
}

impl Session {
    /// Whether a response says that the server does not know this session. MCP asks for 404, and
    /// many servers answer 400. An error with the request's id may be about anything else.
    pub(super) fn has_expired(&self, status: StatusCode, body: &str, sent: &Message) -> bool {
        // A tool may fail for a session of its own, such as a browser's, and must not run twice.
        const PHRASES: [&str; 6] = [
            "sessionid",
            "unknownsession",
            "validsession",
            "sessionnotfound",
            "nosession",
            "notinitialized",
        ];
        let names_session = || {
            let letters = body.to_lowercase().replace(|c: char| !c.is_ascii_alphabetic(), "");
            PHRASES.iter().any(|phrase| letters.contains(phrase))
        };
        let is_answer = || Message::parse(body).is_ok_and(|answer| answer.id == sent.id);
        self.id.is_some()
            && match status {
                StatusCode::NOT_FOUND => names_session() || !is_answer(),
                StatusCode::BAD_REQUEST => names_session() && !is_answer(),
                _ => false,
            }
    }
}

impl Streamable {
    pub(super) fn session(&self) -> Session {
        lock(&self.session).clone()
    }

    /// Sends `initialize`, and gives the new session and the server's answer.
    pub(super) async fn shake_hands(
        &self,
        handshake: &Message,
    ) -> Result<(Session, Option<Message>), Failure> {
        let response = self.exchange(self.posting(handshake, &[], &Session::default())).await?;
        if matches!(response.status().as_u16(), 400 | 404 | 405) {
            self.refuse_old_transport().await?;
        }
        let id = Some(header(&response, "mcp-session-id").to_owned()).filter(|id| !id.is_empty());
        let id = id.filter(|_| response.status().is_success());
        let mut session =
            Session { id, revision: None, handshake: Some(Arc::new(handshake.clone())) };
        let answer = self.read_answer(response, handshake, &session).await?;
        session.revision = answer.as_ref().and_then(|answer| {
            answer.json["result"]["protocolVersion"].as_str().map(str::to_owned)
        });
        Ok((session, answer))
    }

    /// Gives the session that replaces `expired`.
    pub(super) async fn renew(self: &Arc<Self>, expired: Session) -> Result<Session, Failure> {
        let _alone = self.renewal.lock().await;
        let current = self.session();
        let Some(handshake) = expired.handshake.filter(|_| current.id == expired.id) else {
            return Ok(current);
        };
        let params = handshake.params().clone();
        let (session, answer) =
            self.shake_hands(&Message::request(Some(&own_id()), "initialize", params)).await?;
        if session.revision.is_none() {
            return Err(Failure::Request(
                "the server has ended the session, and refuses a new one".into(),
            ));
        }
        self.post(
            &Message::request(None, "notifications/initialized", Tree::object([])),
            &[],
            &session,
        )
        .await?;
        *lock(&self.session) = session.clone();
        self.start_listening();
        // A server that has restarted may have other tools.
        if answer.is_some_and(|answer| announces_changes(&answer)) {
            (self.sink)(Event::Message(Message::request(
                None,
                "notifications/tools/list_changed",
                Tree::object([]),
            )));
        }
        Ok(session)
    }
}

fn announces_changes(handshake_answer: &Message) -> bool {
    handshake_answer.json["result"]["capabilities"]["tools"]["listChanged"] == Tree::of(&true)
}
