"""The tool and the output of the manual's agents. Each has a map."""

from pydantic import BaseModel


def weather(city: str, units: dict[str, str]) -> str:
    """Tells the weather."""
    return f"4 {units['heat']} in {city}"


class Forecast(BaseModel):
    """The weather to come."""

    degrees: dict[str, int]
