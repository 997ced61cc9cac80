//! A server that is a program.

use serde_json::json;
use toolwire_http::Secrets;
use toolwire_mcp::{Address, Program};

use crate::support::{Client, anybody};

/// A server that answers `initialize`, and runs `otherwise` for any other message.
fn strict_server(otherwise: &str) -> Client {
    let script = format!(
        r#"while read -r line; do case $line in
            *'"initialize"'*) echo '{{"jsonrpc":"2.0","id":1,"result":{{}}}}';;
            *) {otherwise};;
        esac; done"#
    );
    let command = ["sh", "-c", &script].map(Into::into).to_vec();
    Client::of(
        Address::Program(Program { command, ..Program::default() }),
        anybody(),
        Secrets::default(),
    )
}

#[test]
fn a_server_that_exits_on_discovery_is_started_again_for_the_handshake() {
    let refusal = r#"echo '{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"no"}}'"#;
    for otherwise in ["exit 1".to_owned(), format!("{refusal}; exit 1")] {
        let mut client = strict_server(&otherwise);
        assert_eq!(client.ask("server/discover", json!({}))["error"]["code"], -32601);
        assert_eq!(client.greet("anybody")["result"], json!({}));
        assert!(client.leave().is_ok());
    }
}

#[test]
fn a_server_that_exits_later_ends_the_proxy() {
    let mut client = strict_server("exit 1");
    client.ask("server/discover", json!({}));
    client.greet("anybody");
    assert!(client.ask("ping", json!({})).to_string().contains("the server ended"));
    assert_eq!(client.leave().unwrap_err().code, "server-ended");
}
