"""Automatic function calling in Google's SDK."""

from driver import drive, weather
from google import genai


def loop(_api, streams, url):
    with genai.Client(vertexai=False, api_key="none", http_options={"base_url": url}) as client:
        chat = client.chats.create(model="m", config={"tools": [weather]})
        chunks = chat.send_message_stream("go") if streams else [chat.send_message("go")]
        return "".join(chunk.text or "" for chunk in chunks)


drive(loop)
