"""A LangChain agent."""

from driver import drive, weather
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI


def loop(api, streams, url):
    common = {"model": "m", "api_key": "none", "streaming": streams}
    if api == "messages":
        model = ChatAnthropic(base_url=url, max_tokens=1000, **common)
    else:
        model = ChatOpenAI(base_url=f"{url}/v1", use_responses_api=api == "responses", **common)
    state = create_agent(model, [weather]).invoke({"messages": [("user", "go")]})
    return state["messages"][-1].text


drive(loop)
