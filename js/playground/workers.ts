/** Starts a worker with the core. If that fails, `onFailure` gets words for the user. */
export function startWorker(onFailure: (why: string) => void): Worker {
  const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  const lacksWebAssembly = typeof WebAssembly !== "object";
  const fail = () =>
    onFailure(
      lacksWebAssembly
        ? "The compiler needs WebAssembly, which this browser lacks or has turned off."
        : "The compiler could not be downloaded. Check the connection, and load the page again.",
    );
  worker.addEventListener("error", fail);
  if (lacksWebAssembly) {
    worker.terminate();
    queueMicrotask(fail);
  }
  return worker;
}
