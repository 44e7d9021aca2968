"""GitHub on loopback: the API, held to its published description, and git over HTTP."""

import base64
import functools
import itertools
import json
import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from jsonschema import Draft202012Validator
from openapi_schema_validator import OAS30Validator
from support import need

NODE_MODULES = Path(sys.prefix, "node/node_modules")
TOKEN = "ghs_" + "t0k3n" * 7
NAME = "project/library"
BOT = {"login": "github-actions[bot]", "type": "Bot"}
LONG_AGO = "2020-01-01T00:00:00Z"
REPO = "/repos/{owner}/{repo}"


class Description:
    def __init__(self, package, validator):
        path = NODE_MODULES / f"@octokit/{package}/generated/api.github.com.json"
        need(path.exists(), f"@octokit/{package}: see .ci/run")
        self.whole, self._validator = json.loads(path.read_bytes()), validator

    def resolved(self, part):
        while "$ref" in part:
            part = functools.reduce(dict.get, part["$ref"].split("/")[1:], self.whole)
        return part

    def check(self, schema, value):
        self._validator({**schema, "components": self.whole["components"]}).validate(value)
        return value

    def filled(self, schema, given=...):
        """What is given, and the least that the schema demands besides."""
        schema = self.resolved(schema)
        kinds = schema.get("type", [])
        kinds = [kinds] if isinstance(kinds, str) else sorted(kinds, key="null".__eq__)
        if parts := schema.get("allOf"):
            return functools.reduce(lambda value, part: self.filled(part, value), parts, given)
        if choices := schema.get("oneOf") or schema.get("anyOf"):
            fitting = (one for one in choices if "object" in self.resolved(one).get("type", ""))
            return self.filled(next(fitting, choices[0]), given)
        if isinstance(given, list):
            return [self.filled(schema["items"], one) for one in given]
        if isinstance(given, dict) or (given is ... and "object" in kinds):
            given, known = {} if given is ... else given, schema.get("properties", {})
            assert not known or given.keys() <= known.keys() or schema.get("title") is None, given
            names = [*schema.get("required", []), *given]
            return {name: self.filled(known.get(name, {}), given.get(name, ...)) for name in names}
        if given is not ...:
            return given
        text = LONG_AGO if schema.get("format") == "date-time" else "x" * schema.get("minLength", 1)
        blanks = {"string": text, "integer": 1, "number": 1, "boolean": False, "array": []}
        return schema.get("enum", [blanks.get(kinds[0]) if kinds else None])[0]


@functools.cache
def api():
    return Description("openapi", OAS30Validator)


@functools.cache
def webhooks():
    return Description("openapi-webhooks", Draft202012Validator)


def event(kind, **given):
    schema = {"$ref": f"#/components/schemas/webhook-{kind}"}
    return webhooks().check(schema, webhooks().filled(schema, given))


class RefusalError(Exception):
    def __init__(self, status, message, headers=None):
        self.status, self.body, self.headers = status, {"message": message}, headers or {}


class GitHub:
    def __init__(self, repo):
        self.repo, self.url = repo, ""
        self.permissions = {"maintainer": "write", "admin": "admin", "triager": "read"}
        self.pulls, self.pushes, self.labels = {}, {}, set()
        self.comments, self.statuses, self.calls, self.mistakes = [], [], [], []
        self.most_characters = 65_536
        self._faults, self._ids, self._lock = [], itertools.count(100), threading.Lock()

    def fail(self, call, status, message="", headers=None, times=1, has_effect=False):
        """The next calls that match, like 'POST .*/comments'."""
        self._faults += [(call, RefusalError(status, message, headers), has_effect)] * times

    def calm(self):
        self._faults.clear()

    def add_comment(self, thread, body, user):
        self.comments.append({"id": next(self._ids), "thread": thread, "body": body, "user": user})
        return self.comments[-1]

    @property
    def replies(self):
        return [comment["body"] for comment in self.comments if comment["user"] == BOT]

    def answer(self, verb, target, headers, body):
        with self._lock:
            self.calls.append(call := f"{verb} {urlsplit(target).path}")
            fault = next((one for one in self._faults if re.fullmatch(one[0], call)), None)
            if fault:
                self._faults.remove(fault)
            try:
                if headers["Authorization"] not in (f"token {TOKEN}", f"Bearer {TOKEN}"):
                    raise RefusalError(401, "Bad credentials")
                answer = self._described(verb, target, body) if not fault or fault[2] else None
                if fault:
                    raise fault[1]
            except RefusalError as refusal:
                api().check({"$ref": "#/components/schemas/basic-error"}, refusal.body)
                return refusal.status, refusal.headers, refusal.body
            return answer

    def _described(self, verb, target, body):
        url = urlsplit(target)
        for (own_verb, template), handle in self._routes().items():
            pattern = re.sub(r"{\w+}", "([^/]+)", re.sub(r"{(ref|path)}", "(.+)", template))
            if own_verb != verb or not (found := re.fullmatch(pattern, url.path)):
                continue
            operation, query = (
                api().whole["paths"][template][verb.lower()],
                dict(parse_qsl(url.query)),
            )
            assert query.keys() <= {
                api().resolved(p)["name"] for p in operation.get("parameters", [])
            }
            if verb in ("POST", "PATCH"):
                schema = operation["requestBody"]["content"]["application/json"]["schema"]
                query = api().check(schema, json.loads(body))
                assert query.keys() <= schema["properties"].keys()
            names = [unquote(name) for name in found.groups()]
            assert verb == "GET" or "/".join(names[:2]) == NAME
            value, headers = handle(query, *names[2:], *names[:2] * ("activity" in template)), {}
            if isinstance(value, list):
                size, page = min(100, int(query.get("per_page", 30))), int(query.get("page", 1))
                if value[page * size :]:
                    following = urlencode(query | {"page": page + 1})
                    headers["Link"] = f'<{self.url}{url.path}?{following}>; rel="next"'
                value = value[(page - 1) * size : page * size]
            status, response = next(iter(operation["responses"].items()))
            schema = response["content"]["application/json"]["schema"]
            return int(status), headers, api().check(schema, api().filled(schema, value))
        raise AssertionError(f"{verb} {target} is not expected")

    def _routes(self):
        issue, commit = f"{REPO}/issues/{{issue_number}}", f"{REPO}/commits/{{commit_sha}}"
        return {
            ("GET", "/user"): self._user,
            ("GET", f"{REPO}/collaborators/{{username}}/permission"): self._permission,
            ("GET", f"{REPO}/pulls/{{pull_number}}"): lambda _, number: self.pulls[int(number)],
            ("GET", f"{REPO}/git/ref/{{ref}}"): self._ref,
            ("GET", f"{REPO}/compare/{{basehead}}"): self._compare,
            ("GET", f"{REPO}/contents/{{path}}"): self._contents,
            ("GET", f"{REPO}/activity"): lambda query, *_: self.pushes.get(query["ref"], []),
            ("DELETE", f"{issue}/labels/{{name}}"): self._remove_label,
            ("POST", f"{REPO}/statuses/{{sha}}"): self._set_status,
            **{("GET", f"{thread}/comments"): self._list for thread in (issue, commit)},
            **{("POST", f"{thread}/comments"): self._create for thread in (issue, commit)},
            ("PATCH", f"{REPO}/issues/comments/{{comment_id}}"): self._edit,
            ("PATCH", f"{REPO}/comments/{{comment_id}}"): self._edit,
        }

    def _git(self, *args):
        try:
            return self.repo.git(*args)
        except subprocess.CalledProcessError:
            raise RefusalError(404, "Not Found") from None

    def _user(self, _):
        raise RefusalError(403, "Resource not accessible by integration")

    def _permission(self, _, login):
        if login not in self.permissions:
            raise RefusalError(404, f"{login} is not a user")
        return {"permission": self.permissions[login]}

    def _ref(self, _, name):
        return {"object": {"sha": self._git("rev-parse", "--verify", f"refs/{name}")}}

    def _compare(self, _, pair):
        return {"merge_base_commit": {"sha": self._git("merge-base", *pair.split("..."))}}

    def _contents(self, query, path):
        content = self._git("show", f"{query['ref']}:{path}").encode()
        return {
            "type": "file",
            "encoding": "base64",
            "content": base64.encodebytes(content).decode(),
        }

    def _remove_label(self, _, number, name):
        if name not in self.labels:
            raise RefusalError(404, "Label does not exist")
        self.labels.remove(name)
        return []

    def _set_status(self, body, commit):
        self.statuses.append({**body, "commit": commit})
        return {"state": body["state"]}

    def _list(self, _, thread):
        return [_public(one) for one in self.comments if one["thread"] == thread]

    def _create(self, body, thread):
        return _public(self.add_comment(thread, self._checked(body), BOT))

    def _edit(self, body, number):
        if not (comment := next((c for c in self.comments if c["id"] == int(number)), None)):
            raise RefusalError(404, "Not Found")
        comment["body"] = self._checked(body)
        return _public(comment)

    def _checked(self, body):
        if len(body["body"].encode()) > self.most_characters:
            raise RefusalError(422, "Validation Failed")
        return body["body"]

    def answer_git(self, verb, target, headers, body):
        """As a private repository does."""
        login = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
        if headers["Authorization"] != f"Basic {login}":
            return 401, {}, b""
        url = urlsplit(target)
        variables = {
            "GIT_PROJECT_ROOT": str(self.repo.path / ".git"),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": url.path.removeprefix(f"/{NAME}"),
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": verb,
            "REMOTE_USER": "workflow",
            "CONTENT_TYPE": headers["Content-Type"] or "",
            "HTTP_CONTENT_ENCODING": headers["Content-Encoding"] or "",
            "GIT_PROTOCOL": headers["Git-Protocol"] or "",
        }
        printed = subprocess.check_output(
            ["git", "http-backend"], input=body, env=os.environ | variables
        )
        head, _, content = printed.partition(b"\r\n\r\n")
        return 200, dict(line.split(": ", 1) for line in head.decode().splitlines()), content


def _public(comment):
    return {name: value for name, value in comment.items() if name != "thread"}


@contextmanager
def serving(repo):
    hub = GitHub(repo)

    class Handler(BaseHTTPRequestHandler):
        def handle_call(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            answer = hub.answer_git if self.path.startswith(f"/{NAME}") else hub.answer
            try:
                status, headers, content = answer(self.command, self.path, self.headers, body)
            except Exception as mistake:
                hub.mistakes.append(mistake)
                status, headers, content = 400, {}, b""
            content = content if isinstance(content, bytes) else json.dumps(content).encode()
            self.send_response(status)
            usual = {"Content-Type": "application/json", "Content-Length": len(content)}
            for name, value in (usual | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PATCH = do_DELETE = handle_call  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        hub.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield hub
        finally:
            server.shutdown()
    if hub.mistakes:
        raise hub.mistakes[0]
