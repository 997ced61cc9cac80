"""The results as Markdown."""

from clients import CLIENTS
from scenarios import SCENARIOS, UNREADABLE

LEGEND = """\
A cell is `direct → gateway`, or one entry if both are the same. Bold is worse through the gateway.

- *runs*: the tool ran and the loop went on. Arguments are given where they were wrong.
- *goes on*: the tool did not run, the provider got a next request, and the client finished.
- *ends*, *fails*: the loop stopped, quietly or with an error.
- *shown*: whether the gateway's next request shows the model its unreadable text. *held* means that
  the provider holds the history, and *stand-in* that a call under another name was not turned back.
- n/a: the API cannot express it, or there was no next request."""


def table(results):
    """Forms of one client share a row where they fare alike."""
    rows = {}
    for (name, form), cells in results.items():
        shown = cells[UNREADABLE].shown if UNREADABLE in cells else None
        texts = [str(cells.get(scenario, "n/a")) for scenario in SCENARIOS]
        rows.setdefault((name, *texts, shown or "n/a"), []).append(form)
    head = ["Client", "API", *(scenario.name for scenario in SCENARIOS), "shown"]
    lines = [head, ["---"] * len(head)]
    for (name, *texts), forms in rows.items():
        lines.append([f"{name} {CLIENTS[name].version}", label(forms), *texts])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def label(forms):
    apis = {}
    for form in forms:
        apis.setdefault(form.delivery, []).append(form.api)
    return "; ".join(f"{', '.join(names)} ({delivery})" for delivery, names in apis.items())
