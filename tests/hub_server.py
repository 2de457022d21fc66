"""As much of the Hugging Face Hub as its client needs, on the loopback interface."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "hf_" + "dummy" * 7


@dataclass
class Repo:
    private: bool = False
    gated: bool = False
    commits: dict = field(default_factory=dict)
    head: str | None = None

    @property
    def files(self):
        return self.commits.get(self.head, {})

    def commit(self, files):
        files = self.files | files
        self.head = hashlib.sha1(repr((self.head, files)).encode()).hexdigest()
        self.commits[self.head] = files
        return self.head


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.large, self.requests = {}, {}, []
        self.status = None  # An answer to every request.
        self.spoilers = {}  # By file name: an iterator of functions, each of which spoils one GET.
        self.ignores_revisions = False

    @property
    def downloads(self):
        fetched = (path for verb, path in self.requests if verb == "GET" and "/resolve/" in path)
        return [path.split("/")[-1] for path in fetched]


class Handler(BaseHTTPRequestHandler):
    def route(self):
        path = self.path.partition("?")[0]
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.trusted = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        self.server.requests.append((self.command, path))
        if self.server.status:
            return self.answer(status=self.server.status)
        if self.command == "POST" and not self.trusted:
            return self.answer(status=401)
        routes = {
            r"/api/repos/create": self.create,
            r"/api/validate-yaml": lambda: self.answer({}),
            r"/api/models/(.+)/preupload/main": self.preupload,
            r"/.+\.git/info/lfs/objects/batch": self.batch,
            r"/large/(\w+)": self.store,
            r"/api/models/(.+)/commit/main": self.commit,
            r"/api/models/([^/]+/[^/]+)(?:/revision/main)?": self.info,
            r"/(.+)/resolve/(.+)/(.+)": self.resolve,
        }
        for pattern, respond in routes.items():
            if match := re.fullmatch(pattern, path):
                return respond(*match.groups())
        return self.answer(status=404)

    do_GET = do_HEAD = do_POST = do_PUT = route

    def create(self):
        request = json.loads(self.body)
        name = f"{request['organization']}/{request['name']}"
        status = 409 if name in self.server.repos else 200
        self.server.repos.setdefault(name, Repo(private=request.get("visibility") == "private"))
        self.answer({"url": f"{self.server.url}/{name}"}, status)

    def preupload(self, name):
        held = self.server.repos[name].files
        files = [
            {
                "path": path,
                "uploadMode": "lfs" if is_large(path) else "regular",
                "shouldIgnore": False,
                "oid": oid(path, held[path]) if path in held else None,
            }
            for path in (file["path"] for file in json.loads(self.body)["files"])
        ]
        self.answer({"files": files})

    def batch(self):
        objects = [
            each | {"actions": {"upload": {"href": f"{self.server.url}/large/{each['oid']}"}}}
            for each in json.loads(self.body)["objects"]
        ]
        self.answer({"objects": objects})

    def store(self, digest):
        self.server.large[digest] = self.body
        self.answer()

    def commit(self, name):
        _, *changes = (json.loads(line)["value"] for line in self.body.splitlines())
        files = {
            each["path"]: self.server.large.get(each.get("oid"))
            or base64.b64decode(each["content"])
            for each in changes
        }
        head = self.server.repos[name].commit(files)
        self.answer({"commitUrl": f"{self.server.url}/{name}/commit/{head}", "commitOid": head})

    def info(self, name):
        repo = self.server.repos[name]
        info = {"id": name, "sha": repo.head, "private": repo.private}
        if library := re.search(rb"^library_name: (.+)", repo.files.get("README.md", b""), re.M):
            info["library_name"] = library[1].decode()
        self.answer(info | {"siblings": [{"rfilename": path} for path in repo.files]})

    def resolve(self, name, revision, path):
        repo = self.server.repos.get(name)
        if not repo or (repo.private and not self.trusted):
            return self.refuse(401, "RepoNotFound")
        if repo.gated:
            return self.refuse(403, "GatedRepo")
        commit = repo.head if revision == "main" or self.server.ignores_revisions else revision
        if commit not in repo.commits:
            return self.refuse(404, "RevisionNotFound")
        if (content := repo.commits[commit].get(path)) is None:
            return self.refuse(404, "EntryNotFound")
        headers = {"ETag": oid(path, content), "X-Repo-Commit": commit}
        headers["Content-Length"] = len(content)
        if self.command == "GET":
            content = next(self.server.spoilers.get(path, iter([])), bytes)(content)
        return self.answer(content, headers=headers)

    def refuse(self, status, code):
        self.answer(status=status, headers={"X-Error-Code": code})

    def answer(self, content=b"", status=200, headers=None):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(content)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def log_message(self, *_):
        pass


def is_large(path):
    return path.endswith((".onnx", ".safetensors"))


def oid(path, content):
    if is_large(path):
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
