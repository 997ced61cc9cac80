// Runs the WebAssembly module, and keeps its memory in bounds.
//
// The garbage collector neither sees that memory nor frees any of it during a loop. So each value
// in it is only a cache: it is freed when others need the room, and made again when it is next used.

import * as core from "#core";
import { compiledModule } from "#module";
import { ToolwireError } from "./error.js";

/** The source text that the kept values may add up to. Compiled, it takes some ten times as much. */
const ROOM = 16 << 20;
/** What the smallest value counts for. */
const OVERHEAD = 2048;

interface Native {
  free(): void;
}

/** The values that are in memory, with the one that was unused longest first. */
const kept = new Map<object, { native: Native; size: number }>();
let used = 0;
let isStarted = false;

/** Every call into the module goes through here. */
export function inCore<T>(work: (module: typeof core) => T): T {
  if (!isStarted) core.initSync({ module: compiledModule() });
  isStarted = true;
  try {
    return work(core);
  } catch (thrown) {
    if (typeof thrown === "string") throw new ToolwireError(JSON.parse(thrown));
    if (!(thrown instanceof WebAssembly.RuntimeError || thrown instanceof RangeError)) throw thrown;
    // The module stopped halfway, so nothing in it can be trusted.
    kept.clear();
    used = 0;
    core.__wbg_reset_state();
    const message = "the WebAssembly module ran out of memory or of stack";
    throw new ToolwireError({ code: "limit-exceeded", message }, { cause: thrown });
  }
}

/** A value in the module's memory, together with the way to make it. */
export class Kept<T extends Native> {
  /** `size` is the length of the text that it is made from. */
  constructor(
    private readonly make: (module: typeof core) => T,
    private size: number,
  ) {}

  use<R>(work: (native: T) => R): R {
    return inCore((module) => {
      const native = (this.take() as T | undefined) ?? this.make(module);
      const size = this.size + OVERHEAD;
      for (const [owner] of used + size > ROOM ? kept : []) {
        // A quarter goes at once, so that a loop over new values need not search each time.
        if (used + size <= (ROOM * 3) / 4) break;
        (owner as Kept<Native>).take()?.free();
      }
      kept.set(this, { native, size });
      used += size;
      return work(native);
    });
  }

  /** Says that the value has grown, as a stream does. */
  grow(size: number): void {
    this.size += size;
  }

  /** Like `use`, for work that consumes the value. */
  finish<R>(work: (native: T) => R): R {
    return inCore((module) => work((this.take() as T | undefined) ?? this.make(module)));
  }

  private take(): Native | undefined {
    const entry = kept.get(this);
    kept.delete(this);
    used -= entry?.size ?? 0;
    return entry?.native;
  }
}
