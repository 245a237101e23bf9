"""An agent that shares Fleetline's memory. It needs Python 3.10 or later, and no package.

    export FLEETLINE_URL=http://127.0.0.1:8088
    export FLEETLINE_KEY=$(env -u FLEETLINE_URL fleetline keys create --agent python-example)
    python3 agent.py
"""

import json
import os
import time
import urllib.error
import urllib.request
import uuid
from typing import Any

ATTEMPTS = 5


class Refused(Exception):
    """Fleetline did not do what was asked, and says why."""


def call(tool: str, arguments: dict[str, Any]) -> Any:
    """Send one request, and send it again while its outcome is unknown."""
    request = urllib.request.Request(
        f"{os.environ['FLEETLINE_URL']}/v1/{tool}",
        data=json.dumps(arguments).encode(),
        headers={"Authorization": f"Bearer {os.environ['FLEETLINE_KEY']}", "Content-Type": "application/json"},
    )
    failure: OSError | None = None
    for attempt in range(ATTEMPTS):
        time.sleep(0.25 * (2**attempt - 1))
        try:
            with urllib.request.urlopen(request, timeout=60) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            if error.code < 500 and error.code != 429:
                raise Refused(error.read().decode()) from None
            failure = error
        except OSError as error:
            failure = error
    raise ConnectionError("Fleetline gave no answer") from failure


def recall(action: str, **arguments: Any) -> Any:
    return call("recall", {"action": action, **arguments})


def remember(action: str, **arguments: Any) -> Any:
    # Every attempt carries the same key, so the write happens once.
    return call("remember", {"action": action, "idempotency_key": str(uuid.uuid4()), **arguments})


def main() -> None:
    print(recall("brief")["data"]["brief"]["text"])

    reply = remember("record", kind="fact", text="The API listens on 8080.", subject="api", predicate="port", value=8080)
    print("Recorded claim", reply["data"]["claim"]["id"])
    for conflict in reply["conflicts"]:
        for claim in conflict["members"]:
            print(f"In conflict: {claim['actor']} says {claim['text']}")

    for hit in recall("search", query="which port does the API use?", kind="claim")["data"]["hits"]:
        print("Found:", hit["claim"]["text"])


if __name__ == "__main__":
    main()
