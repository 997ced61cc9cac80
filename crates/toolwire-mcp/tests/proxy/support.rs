use std::io::{BufRead, BufReader, PipeReader, PipeWriter, Read, Write, pipe};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use serde_json::{Value, json};
use toolwire::Options;
use toolwire_http::Secrets;
use toolwire_mcp::{Address, Audience, Error, MAX_MESSAGE_BYTES, Server, Settings};

pub(crate) fn anybody() -> Audience {
    Audience { client: None, target: None, prefix: None, server_name: None, kept_names: Vec::new() }
}

/// A client, and the proxy that it talks to.
pub(crate) struct Client {
    requests: PipeWriter,
    answers: BufReader<PipeReader>,
    proxy: JoinHandle<Result<(), Error>>,
}

impl Client {
    pub(crate) fn of(address: Address, audience: Audience, secrets: Secrets) -> Self {
        let ((input, requests), (answers, output)) = (pipe().unwrap(), pipe().unwrap());
        let settings = Settings {
            audience,
            options: Options::new(),
            keeps: Box::new(|_| true),
            plain_results: false,
            output_schemas: true,
            log: None,
            max_message_bytes: MAX_MESSAGE_BYTES,
        };
        let serve =
            || settings.serve_on(BufReader::new(input), output, Server { address, secrets });
        Self { requests, answers: BufReader::new(answers), proxy: thread::spawn(serve) }
    }

    pub(crate) fn ask(&mut self, method: &str, params: Value) -> Value {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        writeln!(self.requests, "{request}").unwrap();
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    pub(crate) fn greet(&mut self, name: &str) -> Value {
        self.ask(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "clientInfo": {"name": name}}),
        )
    }

    pub(crate) fn call(&mut self, name: &str) -> Value {
        self.ask("tools/call", json!({"name": name, "arguments": {}}))
    }

    pub(crate) fn leave(self) -> Result<(), Error> {
        drop(self.requests);
        self.proxy.join().unwrap()
    }
}

/// The status and further headers of an answer, and its body.
pub(crate) type Reply = (&'static str, Vec<u8>);

/// What a server with these tools answers. A call gets the name that it came with.
pub(crate) fn usual(request: &Value, tools: &Value) -> Reply {
    let result = match request["method"].as_str() {
        Some("initialize") => json!({"protocolVersion": "2025-11-25"}),
        Some("tools/list") => json!({"tools": tools, "_meta": null}),
        _ => json!({"content": [{"type": "text", "text": request["params"]["name"]}]}),
    };
    ("200 OK", json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string().into())
}

/// An HTTP server on loopback, which listens until it is dropped.
pub(crate) struct Mock {
    pub(crate) address: SocketAddr,
    is_over: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Mock {
    pub(crate) fn start(port: u16, reply: impl Fn(&Value) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind(("127.0.0.1", port)).unwrap();
        let (address, is_over) = (listener.local_addr().unwrap(), Arc::new(AtomicBool::new(false)));
        let flag = is_over.clone();
        let thread = thread::spawn(move || {
            for stream in listener.incoming().take_while(|_| !flag.load(Ordering::SeqCst)) {
                answer(stream.unwrap(), &reply);
            }
        });
        Self { address, is_over, thread: Some(thread) }
    }

    pub(crate) fn url(&self) -> Address {
        Address::Url(format!("http://{}", self.address), Vec::new())
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::SeqCst);
        _ = TcpStream::connect(self.address);
        _ = self.thread.take().map(JoinHandle::join);
    }
}

fn answer(stream: TcpStream, reply: &impl Fn(&Value) -> Reply) {
    let mut reader = BufReader::new(&stream);
    let head = (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    let lengths = head.filter_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; lengths.last().unwrap_or(0)];
    reader.read_exact(&mut body).unwrap();
    let (head, body) = reply(&serde_json::from_slice(&body).unwrap_or_default());
    let head =
        format!("HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len());
    (&stream).write_all(&[head.as_bytes(), &body].concat()).unwrap();
}

pub(crate) fn text_of(answer: &Value) -> &str {
    answer["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{answer}"))
}
