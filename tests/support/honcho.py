"""A test's own view of one workspace, in the double or in a real Honcho."""

import uuid

import httpx

from honcho_mcp.text.ids import CHANGE_LOG


class HonchoView:
    def __init__(self, url, key=None, workspace=None):
        self.url = url
        self.key = key
        self.workspace = workspace or f"test-{uuid.uuid4().hex[:12]}"

    def request(self, method, path, body=None, **query):
        """`path` follows /v3/workspaces/{workspace}."""
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        url = f"{self.url}/v3/workspaces/{self.workspace}{path}"
        reply = httpx.request(
            method, url, json=body, params=query, headers=headers, verify=False, trust_env=False, timeout=30
        )
        reply.raise_for_status()
        return reply.json() if reply.content else None

    def listed(self, path):
        items, page = [], 1
        while found := self.request("POST", f"{path}/list", {}, page=page, size=100)["items"]:
            items, page = items + found, page + 1
        return items

    def messages(self, session):
        """(peer, text), in Honcho's order."""
        return [(item["peer_id"], item["content"]) for item in self.listed(f"/sessions/{session}/messages")]

    def facts(self):
        return [item["content"] for item in self.listed("/conclusions")]

    def ids(self, kind):
        """Of "peers" or "sessions", without the change log's."""
        return sorted(item["id"] for item in self.listed(f"/{kind}") if item["id"] != CHANGE_LOG)

    def add_messages(self, session, *said):
        """As another Honcho tool would: `said` are (peer, text)."""
        messages = [{"peer_id": peer, "content": text} for peer, text in said]
        return self.request("POST", f"/sessions/{session}/messages", {"messages": messages})

    def add_fact(self, text, peer="dana", session=None):
        self.request("POST", "/peers", {"id": peer})
        fact = {"content": text, "observer_id": peer, "observed_id": peer, "session_id": session}
        return self.request("POST", "/conclusions", {"conclusions": [fact]})[0]["id"]
