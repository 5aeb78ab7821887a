#!/usr/bin/env python3
"""A whole scheduler that uses preemptd, on a pretend cluster, with only the standard library.

    preemptd serve &
    examples/python/scheduler.py [SECONDS_PER_ROUND]

The queue "batch" has borrowed every GPU, and a gang of the queue "ads" wants its share back.
The program ends once the gang has finished. It needs Python 3.11, and reads PREEMPTD_URL and PREEMPTD_TOKEN.
"""

import http.client
import json
import math
import os
import sys
import time
import urllib.error
import urllib.request
import uuid
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

JSON = dict[str, Any]

NODES = {"n1": 8, "n2": 8}
GUARANTEES = {"ads": 8, "batch": 8}
ATTEMPTS = 3
TIMEOUT_SECONDS = 10


def stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


@dataclass
class Task:
    name: str
    needs_seconds: float
    # When it was submitted, or when its last run stopped.
    waiting_since: float = field(default_factory=time.time)
    runs: int = 0
    node: str | None = None
    started: float = 0.0


@dataclass
class App:
    id: str
    queue: str
    gpus_per_task: int
    # Those that have not finished.
    tasks: list[Task]
    gang: bool = False

    def waiting(self) -> list[Task]:
        return sorted((task for task in self.tasks if task.node is None), key=lambda task: task.waiting_since)

    def running(self) -> list[Task]:
        return [task for task in self.tasks if task.node is not None]

    def container_id(self, task: Task) -> str:
        """Names one run, so that a late kill cannot hit the next."""
        return f"{self.id}/{task.name}/{task.runs}"

    def describe(self) -> JSON:
        size = {"gpu": self.gpus_per_task}
        app: JSON = {"id": self.id, "queue": self.queue}
        app["containers"] = [
            {"id": self.container_id(task), "task": task.name, "node": task.node, "resources": size, "startedAt": stamp(task.started)}
            for task in self.running()
        ]
        if waiting := self.waiting():
            app["requests"] = [{"id": "tasks", "resources": size, "count": len(waiting), "pendingSince": stamp(waiting[0].waiting_since)}]
        if self.gang:
            # A worker that has finished is not missing.
            app["minContainers"] = len(self.tasks)
        return app


class Cluster:
    """Stands for the state that a scheduler has anyway."""

    def __init__(self) -> None:
        self.apps: dict[str, App] = {}

    def free_gpus(self) -> Counter[str]:
        free = Counter(NODES)
        for app in self.apps.values():
            for task in app.tasks:
                if task.node is not None:
                    free[task.node] -= app.gpus_per_task
        return free

    def start(self, app: App, nodes: list[str], room: Counter[str]) -> list[str]:
        """Starts waiting tasks on those of nodes that have room, a gang only whole, and returns the nodes used."""
        waiting, left, used = app.waiting(), room.copy(), list[str]()
        for node in nodes:
            if len(used) < len(waiting) and left[node] >= app.gpus_per_task:
                left[node] -= app.gpus_per_task
                used.append(node)
        if app.gang and len(used) < len(waiting):
            return []
        for task, node in zip(waiting, used, strict=False):
            task.node, task.started, task.runs = node, time.time(), task.runs + 1
            print("start", app.container_id(task), "on", node)
        return used

    def stop(self, app: App, container: str) -> None:
        """Does nothing for a container that has gone. The rest of a gang goes with its member."""
        victims = [task for task in app.running() if app.container_id(task) == container]
        for task in app.running() if victims and app.gang else victims:
            task.node, task.waiting_since = None, time.time()

    def reap(self) -> None:
        for app in list(self.apps.values()):
            for task in app.running():
                if time.time() >= task.started + task.needs_seconds:
                    print("finish", app.container_id(task))
                    app.tasks.remove(task)
            if not app.tasks:
                del self.apps[app.id]


class Refused(Exception):
    """Asking again cannot help: a newer leader, a bad token or a bad snapshot."""


def decide(snapshot: JSON, pause: float) -> JSON | None:
    """Returns None if the service gave no answer. With one key for all attempts, the round is decided once."""
    headers = {"Content-Type": "application/json", "Idempotency-Key": str(uuid.uuid4())}
    if token := os.environ.get("PREEMPTD_TOKEN"):
        headers["Authorization"] = f"Bearer {token}"
    url = os.environ.get("PREEMPTD_URL", "http://127.0.0.1:8080").rstrip("/") + "/decide"
    request = urllib.request.Request(url, json.dumps(snapshot).encode(), headers)
    for _ in range(ATTEMPTS):
        try:
            with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as reply:
                decision: JSON = json.load(reply)
                return decision
        except urllib.error.HTTPError as error:
            if error.code < 500 and error.code not in (408, 429):
                raise Refused(f"preemptd answered {error.code}: {error.read().decode()}") from None
            print("no decision:", error)
            asked = error.headers.get("Retry-After", "")
            time.sleep(int(asked) if asked.isdigit() else pause)
        except (OSError, http.client.HTTPException) as error:
            print("no decision:", error)
            time.sleep(pause)
    return None


class Scheduler:
    def __init__(self, cluster: Cluster, interval: float) -> None:
        self.cluster, self.interval = cluster, interval
        # With several replicas, use the term of the leader election.
        self.epoch = time.time_ns() // 1_000_000
        self.applied = 0
        # The app and node of each container for which room is held.
        self.holds: list[tuple[str, str]] = []
        self.valid_until = 0.0

    def snapshot(self) -> JSON:
        return {
            "cluster": "example-python",
            "time": stamp(time.time()),
            "epoch": self.epoch,
            "applied": self.applied,
            "policy": {"grace": f"{round(3000 * self.interval)}ms"},
            "queues": [{"name": name, "guaranteed": {"gpu": gpus}} for name, gpus in GUARANTEES.items()],
            "nodes": [{"id": name, "capacity": {"gpu": gpus}} for name, gpus in NODES.items()],
            "apps": [app.describe() for app in self.cluster.apps.values()],
        }

    def round(self) -> None:
        self.cluster.reap()
        # No answer, no kills: not even of a container whose deadline has passed.
        if decision := decide(self.snapshot(), self.interval):
            self.valid_until = datetime.fromisoformat(decision["validUntil"]).timestamp()
        if time.time() >= self.valid_until:
            self.holds = []  # An outage must not leave room idle.
        elif decision:
            self.obey(decision)
        self.schedule()

    def obey(self, decision: JSON) -> None:
        # Each decision's claims replace the last one's. A gathering claim is held like any other.
        self.holds = [(claim["app"], claim["node"]) for claim in decision["claims"] for _ in range(claim["count"])]
        for event in decision["events"]:
            # Repeat is for logs only: the decision that it repeats may never have arrived.
            if not event["repeat"]:
                print(f"{event['type']} {event['container']}: {event['message']}")
            # A job under "preemptd run" hears of a warning or a cancel by itself. Tell any other here.
            if event["type"] == "kill":
                self.cluster.stop(self.cluster.apps[event["app"]], event["container"])
        for app in self.cluster.apps.values():
            ready = [claim["node"] for claim in decision["claims"] if claim["app"] == app.id for _ in range(claim["ready"])]
            for node in self.cluster.start(app, ready, self.cluster.free_gpus()):
                self.holds.remove((app.id, node))
        self.applied = decision["id"]

    def schedule(self) -> None:
        """First come, first served, in room that is not held. Otherwise a victim would take its room straight back."""
        for app in self.cluster.apps.values():
            room = self.cluster.free_gpus()
            for holder, node in self.holds:
                if holder in self.cluster.apps:
                    room[node] -= self.cluster.apps[holder].gpus_per_task
            self.cluster.start(app, [node for node in NODES for _ in app.waiting()], room)


def main(interval: float) -> None:
    cluster = Cluster()
    scheduler = Scheduler(cluster, interval)
    cluster.apps["sweep"] = App("sweep", "batch", 4, [Task(f"trial-{i}", math.inf) for i in range(1, 5)])
    scheduler.schedule()
    cluster.apps["train"] = App("train", "ads", 4, [Task("worker-1", interval), Task("worker-2", 10 * interval)], gang=True)
    while "train" in cluster.apps:
        scheduler.round()
        time.sleep(interval)


if __name__ == "__main__":
    try:
        main(float(sys.argv[1]) if len(sys.argv) > 1 else 1.0)
    except Refused as refusal:
        sys.exit(str(refusal))
