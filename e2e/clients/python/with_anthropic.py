"""The tool runner of Anthropic's SDK."""

from anthropic import Anthropic, beta_tool
from driver import drive, weather


def loop(_api, streams, url):
    runner = Anthropic(base_url=url, api_key="none").beta.messages.tool_runner(
        model="m",
        max_tokens=1000,
        messages=[{"role": "user", "content": "go"}],
        tools=[beta_tool(weather)],
        stream=streams,
    )
    return "".join(block.text for block in runner.until_done().content if block.type == "text")


drive(loop)
