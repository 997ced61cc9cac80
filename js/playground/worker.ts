// Does the work beside the page, so that typing stays quick however long the source is.

import { type Compilation, compilationOf, type Outcome, outcomesOf } from "./analysis";
import { answer, type Question } from "./recording/service";
import type { State } from "./state";

/** `compilation` is left out if it is the same as before. */
export type Reply = "ready" | { compilation?: Compilation; outcomes: Outcome[]; failure?: string };

let sent: Compilation | undefined;
const reply = (message: Reply) => postMessage(message);

addEventListener("message", ({ data: state }: MessageEvent<State | Question>) => {
  if ("file" in state) return void answer(state);
  try {
    const compilation = compilationOf(state.source, state.target);
    reply({
      compilation: compilation === sent ? undefined : compilation,
      outcomes: outcomesOf(state),
    });
    sent = compilation;
  } catch (error) {
    reply({ outcomes: [], failure: String(error) });
  }
});
reply("ready");
