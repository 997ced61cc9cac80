// The SDK that Node 20 installs. It takes each event's `response` for the whole answer so far.

import OpenAI from "openai-6";
import { drive } from "./driver.mjs";
import { loopWith } from "./openai-loops.mjs";

await drive(loopWith(OpenAI));
