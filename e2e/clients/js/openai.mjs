// OpenAI's newest SDK.

import OpenAI from "openai";
import { drive } from "./driver.mjs";
import { loopWith } from "./openai-loops.mjs";

await drive(loopWith(OpenAI));
