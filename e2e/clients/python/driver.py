"""What the Python drivers share: the tool, and the lines that `launch.py` reads."""

import json
import sys
import traceback


def report(**line):
    print(json.dumps(line), flush=True)


def weather(city: str | None = None, days: int | None = None) -> str:
    """Tells the weather."""
    report(ran={"city": city, "days": days})
    return "4 C in Oslo"


def drive(loop):
    """Runs `loop(api, streams, url)`, which gives the model's last words, for each URL."""
    api, delivery, *urls = sys.argv[1:]
    for url in urls:
        try:
            report(said=loop(api, delivery == "streamed", url) or "")
        except Exception:  # noqa: BLE001 - whatever the client raises is its outcome
            report(error=traceback.format_exc())
