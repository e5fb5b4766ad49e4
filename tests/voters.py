"""Many people voting at once on real servers, over the socket that a browser would use."""

import json
import threading
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from sqlalchemy import select
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from odm.store.backup import back_up, restore
from odm.store.schema import Task, Vote, VoteChange
from odm.store.workspace import Workspace
from odm.ui.shell.gate import cookie_name
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import list_sectors
from odm.workflows.voting import ballots
from odm.workflows.voting.campaigns import start_campaign
from tests.centre import signed_in
from tests.dashboard import Server
from tests.waiting import PATIENCE_S, wait_until


class Tab:
    """The Annotate page, without a screen."""

    def __init__(self, socket):
        self.socket, self.page, self.fragment = socket, "", ""
        self._run(BackMsg())

    def answer(self, level, comment, token=None):
        """Whether the server acknowledged the vote."""
        message = BackMsg()
        message.rerun_script.fragment_id = self.fragment
        trigger = message.rerun_script.widget_states.widgets.add()
        trigger.id = f"$$STREAMLIT_INTERNAL_KEY_{self.component}__events"
        value = {"token": token or self.ballot["token"], "action": str(level), "comment": comment}
        trigger.json_trigger_value = json.dumps([{"event": "answer", "value": value}])
        self._run(message)
        return self.finished or self.ballot["status"].startswith("Saved")

    def _run(self, message):
        message.rerun_script.page_name, message.rerun_script.page_script_hash = (
            "annotate",
            self.page,
        )
        self.socket.send(message.SerializeToString())
        self.ballot, self.finished = None, False
        while not (reply := ForwardMsg.FromString(self.socket.recv(PATIENCE_S))).HasField(
            "script_finished"
        ):
            element = reply.delta.new_element
            self.page = reply.navigation.page_script_hash or self.page
            self.finished |= element.alert.body.startswith("Nothing is left")
            if element.bidi_component.component_name == "ballot":
                self.component, self.fragment = element.bidi_component.id, reply.delta.fragment_id
                self.ballot = json.loads(element.bidi_component.json)["data"]
        assert self.ballot or self.finished, "the page shows an error"


def vote_through_a_crash(caller, *, people, scenes, processes):
    """Everybody rates every scene. A backup is taken a quarter in, and a server killed halfway.

    Whoever is cut off sends their last two votes again: the one on its way, and one that is stored.

    Returns counts by name. `lost`, `doubled` and `missing from the backup` must be 0.
    """
    tokens = [signed_in(caller, f"controller-{i}").token for i in range(people)]
    start_campaign(
        caller, "load", [s.name for s in list_sectors(caller)], scenes, votes_per_scene=people
    )
    workspace, stop = caller.workspace, threading.Event()
    acknowledged, dropped, resent = [], [], []
    servers = [
        Server(workspace.root, database_url=workspace.database_url or "") for _ in range(processes)
    ]

    killed, restarted = threading.Event(), threading.Event()
    last = [deque(maxlen=2) for _ in range(people)]  # votes, each with the token of its ballot

    def resend(person, tab, cast, token):
        """To the new session, and then to the store, past the page's guard."""
        resent.append(cast)
        if not tab.finished:
            tab.answer(*cast, token=token)
        with workspace.read() as db:
            its_vote = (Vote.scene_id == Task.scene_id) & (Vote.comment == cast[1])
            task = db.scalar(select(Task.id).join(Vote, its_vote))
        if task:
            ballots.vote(Caller(workspace, workspace, tokens[person]), task, *cast)

    def vote_on(server, person, numbers):
        address = f"ws://127.0.0.1:{server.port}/_stcore/stream"
        name = cookie_name(workspace, f"127.0.0.1:{server.port}")
        cookie = {"Cookie": f"{name}={tokens[person]}"}
        with connect(
            address,
            additional_headers=cookie,
            proxy=None,
            ping_interval=None,
            open_timeout=PATIENCE_S,
        ) as socket:
            tab = Tab(socket)
            for cast, token in last[person]:
                resend(person, tab, cast, token)
            while not (tab.finished or stop.is_set()):
                sent = next(numbers)
                ballot = (sent % 5 + 1, f"{person}-{sent}")
                last[person].append((ballot, tab.ballot["token"]))
                if tab.answer(*ballot):
                    acknowledged.append(ballot)

    def vote(person):
        """The kill alone may cut somebody off, who then goes on at the last server."""
        numbers = iter(range(1, 2 * scenes + 1))  # ends a page that never runs out of ballots
        try:
            vote_on(server := servers[person % processes], person, numbers)
        except (OSError, WebSocketException):
            if server is not servers[0] or not killed.is_set():
                raise
            dropped.append(person)
            assert processes > 1 or restarted.wait(PATIENCE_S)
            vote_on(servers[-1], person, numbers)

    def until(share):
        wanted = share * people * scenes
        wait_until(
            lambda: len(acknowledged) >= wanted or any(v.done() for v in voters),
            PATIENCE_S + wanted,
        )

    with ExitStack() as stack:
        for server in servers:
            stack.enter_context(server)
        pool = stack.enter_context(ThreadPoolExecutor(people + 1))
        stack.callback(stop.set)
        voters = [pool.submit(vote, person) for person in range(people)]
        until(0.25)
        before_backup = list(acknowledged)
        backup = pool.submit(back_up, workspace, workspace.root.with_name("backup.zip"))
        until(0.5)
        killed.set()
        servers[0].kill()
        servers[0].start()
        restarted.set()
        for task in (backup, *voters):
            task.result(PATIENCE_S + people * scenes)

    restore(
        restored := Workspace(workspace.root.with_name("restored")),
        workspace.root.with_name("backup.zip"),
    )
    stored, history, copied = (
        _votes(workspace, Vote),
        _votes(workspace, VoteChange),
        _votes(restored, Vote),
    )
    return {
        "stored": stored.total(),
        "acknowledged": len(acknowledged),
        "people cut off": len(set(dropped)),
        "sent again": len(resent),
        "lost": sum(vote not in stored for vote in acknowledged),
        "doubled": sum(count > 1 for count in (stored | history).values()),
        "acknowledged before the backup": len(before_backup),
        "missing from the backup": sum(vote not in copied for vote in before_backup),
    }


def _votes(workspace, table):
    with workspace.read() as db:
        return Counter(map(tuple, db.execute(select(table.level, table.comment))))
