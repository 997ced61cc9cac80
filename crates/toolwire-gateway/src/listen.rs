//! Takes connections until a signal comes, and then lets the running answers finish.

use std::convert::Infallible;
use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::{TcpListener, TcpSocket};

use crate::log::say;
use crate::relay::Relay;
use crate::{Error, Settings};

/// Longer than clients and load balancers keep an idle connection, so that it is they who close it.
const IDLE: Duration = Duration::from_secs(620);
/// A connection's buffer, which is also the limit on a request's headers.
const BUFFER_BYTES: usize = 32 << 10;
/// The main thread's, for which the library's limits on nesting are made.
const STACK_BYTES: usize = 8 << 20;
const BACKLOG: u32 = 4096;
/// How long the end of the process waits for tasks.
const WAIT_AT_EXIT: Duration = Duration::from_secs(1);

impl Settings {
    /// Serves until SIGTERM or Ctrl-C.
    ///
    /// # Errors
    ///
    /// When the upstream's URL is unusable, or the address cannot be listened on.
    pub fn serve(self) -> Result<(), Error> {
        self.listen(async |server| {
            let mut signals = Signals::new().map_err(Error::of_signals)?;
            say(format_args!("listening on http://{}", server.address));
            let (running, ()) = server.accept_until(signals.next()).await;
            say("stopping when the running answers have ended; a second signal stops at once");
            tokio::select! {
                () = running.shutdown() => {}
                () = signals.next() => {}
            }
            Ok(())
        })
    }

    /// Binds the address and runs `work`. Answers that still run after that are cut off.
    pub(crate) fn listen<T>(
        self,
        work: impl AsyncFnOnce(Server) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let address = self.listen.clone();
        let failure = |error: io::Error| {
            Error::new("io", format_args!("cannot listen on {address}: {error}"))
        };
        let relay = Arc::new(Relay::new(self)?);
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime =
            runtime.thread_stack_size(STACK_BYTES).enable_all().build().map_err(failure)?;
        let outcome = runtime.block_on(async {
            let listener = bind(&address).map_err(failure)?;
            let address = listener.local_addr().map_err(failure)?;
            relay.upstream.refuse_to_be(address)?;
            let watchers = relay.logs.watchers.clone();
            let outcome = work(Server { address, listener, relay }).await;
            // The last answer may have reached its client, and not yet the log.
            watchers.close();
            _ = tokio::time::timeout(WAIT_AT_EXIT, watchers.wait()).await;
            outcome
        });
        runtime.shutdown_timeout(WAIT_AT_EXIT);
        outcome
    }
}

fn bind(address: &str) -> io::Result<TcpListener> {
    let address: SocketAddr =
        address.to_socket_addrs()?.min().ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// A bound address. Connections wait there until they are accepted.
pub(crate) struct Server {
    pub(crate) address: SocketAddr,
    listener: TcpListener,
    pub(crate) relay: Arc<Relay>,
}

impl Server {
    /// Gives the connections that are still open, and the output of `end`.
    pub(crate) async fn accept_until<T>(
        self,
        end: impl Future<Output = T>,
    ) -> (GracefulShutdown, T) {
        // Each stream takes two descriptors, and the usual allowance is 1,024.
        _ = rlimit::increase_nofile_limit(u64::MAX);
        let (Self { listener, relay, .. }, mut end) = (self, pin!(end));
        let (mut http, running) = (http1::Builder::new(), GracefulShutdown::new());
        http.timer(TokioTimer::new()).header_read_timeout(IDLE).max_buf_size(BUFFER_BYTES);
        loop {
            let accepted = tokio::select! {
                accepted = listener.accept() => accepted,
                output = &mut end => return (running, output),
            };
            let Ok((stream, _)) = accepted
                .inspect_err(|error| say(format_args!("cannot take a connection: {error}")))
            else {
                // Most likely there is no descriptor left, until some connection ends.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            _ = stream.set_nodelay(true);
            let (relay, own) = (Arc::clone(&relay), stream.local_addr().ok().map(|own| own.ip()));
            let service = service_fn(move |request| {
                let relay = Arc::clone(&relay);
                async move { Ok::<_, Infallible>(relay.respond(request, own).await) }
            });
            tokio::spawn(running.watch(http.serve_connection(TokioIo::new(stream), service)));
        }
    }
}

/// The signals that ask the server to stop.
#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]))
    }

    async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
