"""`xc qa` against a real Gitea, with mock trackers and recorded replies."""

import base64
import json
import re
from collections import Counter
from pathlib import Path

import gitea
import paths
from mock_trackers import GitHub, Jira, node, self_signed
from qa import QaTest

REPLIES = Path(__file__).parent / "qa_replies"
# It keeps the session's cookies outside the project, so that the test knows what to look for.
KEEP_COOKIES = """  const cookies = JSON.stringify(await page.context().cookies());
  require("node:fs").appendFileSync(%s, `${cookies}\\n`);
};"""
TYPES = {"object": dict, "array": list, "string": str, "integer": int, "boolean": bool}


def resolved(document, part):
    while "$ref" in part:
        _, section, name = part["$ref"].split("/")
        part = document[section][name]
    return part


def body_faults(document, schema, value, pointer=""):
    """Only as much of JSON Schema as Gitea's responses need."""
    schema = resolved(document, schema)
    if value is None:
        if "type" in schema and not schema.get("x-nullable"):
            yield pointer, "null"
    elif type(value) is not TYPES.get(schema.get("type"), type(value)):
        yield pointer, "type"
    elif value not in schema.get("enum", [value]):
        yield pointer, "enum"
    elif schema.get("format") == "email" and "@" not in value:
        yield pointer, "email"
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from body_faults(document, schema.get("items", {}), item, f"{pointer}/{index}")
    elif isinstance(value, dict):
        for name, item in value.items():
            inner = schema.get("properties", {}).get(name, schema.get("additionalProperties", {}))
            yield from body_faults(document, inner, item, f"{pointer}/{name}")


def faults(document, entry):
    """The pointer and kind of each violation, found with none of xc's code."""
    request, response = entry["request"], entry["response"]
    path = request["url"].split("/api/v1")[1].split("?")[0]

    def fits(template):
        pattern = re.sub(r"\{(filepath|ref|branch)\}$", ".+", template.replace(".", r"\."))
        return re.fullmatch(re.sub(r"\{.*?\}", "[^/]+", pattern), path)

    fitting = list(filter(fits, document["paths"]))
    if not fitting:
        return [("", "path")]
    template = max(fitting, key=lambda it: len(re.sub(r"\{.*?\}", "", it)))
    operation = document["paths"][template][request["method"].lower()]
    if str(response["status"]) not in operation["responses"]:
        return [("", "status")]
    schema = resolved(document, operation["responses"][str(response["status"])]).get("schema")
    kind = response["content"]["mimeType"].split(";")[0]
    if not schema or schema.get("type") == "file":
        return []
    if kind not in operation.get("produces", document["produces"]):
        return [("", "content type")]
    text = response["content"]["text"]
    return list(body_faults(document, schema, json.loads(text) if "json" in kind else text))


def kind_of(message):
    kinds = {
        "no such path": "path",
        "^the status": "status",
        "^the content type": "content type",
        "^it is null": "null",
        "is not of type": "type",
        "is not one of": "enum",
        'is not a "email"': "email",
        'is not a "date-time"': "date-time",
    }
    return next((kind for words, kind in kinds.items() if re.search(words, message)), message)


class Gitea(QaTest):
    @classmethod
    def setUpClass(cls):
        cls.gitea = cls.enterClassContext(gitea.running())
        cls.entries = gitea.tour(cls.gitea)
        cls.gitea.api("POST", "/user/repos", {"name": "notes", "private": True}, 201)

    def setUp(self):
        self.printed = []
        super().setUp()

    def execute(self, *command, stdin=""):
        done = super().execute(*command, stdin=stdin)
        self.printed.append(done.stdout + done.stderr)
        return done

    def reply_with(self, *names):
        replies = iter([(REPLIES / f"{name}.md").read_text() for name in names])
        self.answer = lambda _: next(replies, "No call was expected.")

    def edit(self, name, old, new):
        text = (self.repo / name).read_text()
        self.assertIn(old, text)
        self.write(name, text.replace(old, new))

    def assert_nothing_leaks(self, tracker, secrets):
        # The daemon's log is under one of these.
        self.xc("daemon", "stop")
        kept = [*(self.repo / ".xchecker").rglob("*"), *self.home.rglob("*")]
        kept += (self.root / "tmp").rglob("*")
        places = {str(path): path.read_bytes() for path in kept if path.is_file()}
        self.assertTrue(any(name.endswith("daemon.log") for name in places), list(places))
        said = {"prompts": self.prompts, "comments": tracker.comments, "output": self.printed}
        places |= {name: json.dumps(texts).encode() for name, texts in said.items()}
        secrets = [*secrets, tracker.token, tracker.authorization.split()[1]]
        forms = [form for it in secrets for form in (it.encode(), base64.b64encode(it.encode()))]
        self.assertEqual([(at, it) for at in places for it in forms if it in places[at]], [])

    def test_a_web_ticket_from_jira(self):
        criteria = ["A member can sign in.", "A member can report an issue in tester/notes."]
        listed = (node("listItem", node("paragraph", text)) for text in criteria)
        fields = {
            "summary": "Reporting an issue",
            "description": node("doc", node("paragraph", "Members tell us what is broken.")),
            "customfield_10100": node("doc", node("bulletList", *listed)),
        }
        jira = Jira("PROJ-7", fields)
        self.enterContext(jira.serving())
        remarks, cookies = list(jira.comments), self.root / "cookies.jsonl"
        self.env |= {"JIRA_EMAIL": jira.email, "JIRA_API_TOKEN": jira.token}
        self.env |= {"TEST_MEMBER_EMAIL": gitea.EMAIL, "TEST_MEMBER_PWD": self.gitea.password}
        flags = f"--ju {jira.url} --pk PROJ --ac customfield_10100 --su {self.gitea.url}"
        self.xc("qa", "init", "--yes", *flags.split(), "--roles", "member")
        self.configure('[reporting]\ntransition.on_pass = "Done"\n[run]\nretries = 0')
        self.edit(".xchecker/shared/auth-setup.ts", '"/login"', '"/user/login"')
        self.edit(".xchecker/shared/auth-setup.ts", "\n};", "\n" + KEEP_COOKIES % f'"{cookies}"')
        self.reply_with("web-feature", "web-script")
        logins = self.gitea.logins()

        self.assertEqual(self.qa("run", "PROJ-7")["verdict"], "PASS")
        feature_prompt, script_prompt = self.prompts
        for text in (*criteria, "Members tell us what is broken."):
            self.assertIn(text, feature_prompt)
        # The repository is private, so only a browser that is signed in sees this.
        self.assertIn('button "Create Issue"', script_prompt)
        self.assertIn('textbox "Username or Email Address', script_prompt)
        self.assertEqual(len(self.gitea.api("GET", "/repos/tester/notes/issues")), 1)
        self.assertEqual((jira.writes, jira.status), ([("POST", 201), ("POST", 204)], "Done"))
        self.assertIn("A member reports an issue", json.dumps(jira.comments[-1]))
        self.assertEqual(self.gitea.logins() - logins, 2, "the script's, and the scenario's own")

        self.xc("daemon", "stop")
        self.assertIn("PASS", self.xc("qa", "run", "PROJ-7"))
        self.assertEqual(len(self.prompts), 2)
        self.assertEqual(self.gitea.logins() - logins, 3, "only the scenario's own is new")
        self.assertEqual(jira.writes[2:], [("PUT", 200)])

        # Playwright's errors now quote the password and the session's cookie.
        tests = ".xchecker/specs/PROJ-7/qa/tests.spec.ts"
        self.edit(tests, "(/Dashboard/)", "(data.users.member.password, { timeout: 500 })")
        self.edit(
            tests,
            "expect(issue.heading).toContainText(title)",
            "expect((await page.context().cookies()).map((it) => it.value).join(' ')).toBe('')",
        )
        judged = {"class": "TEST_BUG", "confidence": 0.9, "rationale": "The story differs."}
        self.answer = lambda _: json.dumps([{"number": it, **judged} for it in (1, 2)])
        failed = self.qa("run", "PROJ-7", exits=1)
        for scenario in failed["scenarios"]:
            self.assertNotIn(scenario["class"], ("PASS", "SKIPPED"))
            self.assertIn("[scrubbed]", scenario["evidence"])
        self.xc("qa", "report", "PROJ-7", "--junit", ".xchecker/junit.xml")
        self.assertEqual(jira.comments[:-1], remarks)
        self.assertIn(failed["verdict"], json.dumps(jira.comments[-1]))
        (login,) = cookies.read_text().splitlines()
        session = {cookie["name"]: cookie["value"] for cookie in json.loads(login)}
        self.assert_nothing_leaks(
            jira, [self.gitea.password, session["i_like_gitea"], session["_csrf"]]
        )

    def set_up_api(self):
        self.env["TEST_USER_TOKEN"] = self.gitea.token
        flags = f"--shape api --tracker github --gr {GitHub.repo} --as bearer"
        places = f"--au {self.gitea.url}/api/v1 --op {self.gitea.url}/swagger.v1.json"
        self.xc("qa", "init", "--yes", *flags.split(), *places.split())

    def test_an_api_ticket_through_gh(self):
        story = (
            "Scripts make repositories.\r\n\r\n## Acceptance Criteria\r\n\r\n"
            "- [ ] A user can create a repository.\r\n- [ ] A visitor is refused with 401.\r\n"
        )
        github, certificate = GitHub(42, "Creating a repository", story), self.root / "mock.pem"
        self.enterContext(github.serving(self_signed(certificate)))
        remarks = list(github.comments)
        (self.bin / "gh").symlink_to(paths.tool("gitea/bin/gh"))
        self.env |= {
            "GH_HOST": github.url.removeprefix("https://"),
            "GH_ENTERPRISE_TOKEN": github.token,
            "SSL_CERT_FILE": str(certificate),
            "GH_NO_UPDATE_NOTIFIER": "1",
            "GH_TELEMETRY": "false",
            "DO_NOT_TRACK": "1",
        }
        self.set_up_api()
        self.reply_with("api-feature", "api-script", "api-repair")

        passed = self.qa("run", "GH-42")
        self.assertEqual([it["class"] for it in passed["scenarios"]], ["PASS", "PASS"])
        _, script_prompt, repair_prompt = self.prompts
        self.assertIn("auto_init", script_prompt)
        self.assertIn("Property 'statusCode' does not exist", repair_prompt)
        # Gitea does refuse a visitor, but its document does not say so.
        (violation,) = passed["scenarios"][1]["violations"]
        self.assertIn("the status 401 is not documented", violation["message"])
        self.assertEqual(github.writes, [("POST", 201)])

        self.assertIn("PASS", self.xc("qa", "run", "GH-42"))
        self.assertEqual(len(self.prompts), 3)
        self.assertEqual(github.writes, [("POST", 201), ("PATCH", 200)])
        self.assertEqual(github.comments[:-1], remarks)
        self.assertIn("A user creates a repository", github.comments[-1])
        self.assertTrue(all(it.startswith("GitHub CLI") for it in github.agents), github.agents)
        self.assert_nothing_leaks(github, [self.gitea.token])

    def test_a_feature_from_the_document(self):
        self.set_up_api()
        operations = "issueCreateLabel,issueGetLabel"
        self.qa("feature", "labels", "--from-openapi", "--operation", operations)
        feature = (self.repo / ".xchecker/specs/labels/qa/test.feature").read_text()
        labels = "/repos/{owner}/{repo}/labels"
        self.assertCountEqual(
            re.findall(r"@role:user\n +Scenario: (.*)\n.*\n +Then the status is (\d+)", feature),
            [
                (f"POST {labels} with a valid request", "201"),
                (f'POST {labels} without "name"', "422"),
                (f'POST {labels} without "color"', "422"),
                (f"POST {labels} for what does not exist", "404"),
                (f"GET {labels}/{{id}} with a valid request", "200"),
                (f"GET {labels}/{{id}} for what does not exist", "404"),
            ],
        )
        self.assertEqual(self.prompts, [])

    def violations(self, entries):
        self.write("gitea.json", self.gitea.document())
        self.write("calls.har", json.dumps({"log": {"version": "1.2", "entries": entries}}))
        report = self.qa("contract", "--openapi", "gitea.json", "calls.har", exits=1)
        self.assertEqual((report["checked"], report["warnings"]), (len(entries), []))
        return Counter(
            (it["method"], it["url"], it["pointer"], kind_of(it["message"]))
            for it in report["violations"]
        )

    def test_real_traffic_has_the_violations_that_another_checker_finds(self):
        document = json.loads(self.gitea.document())
        confirmed = Counter(
            (entry["request"]["method"], entry["request"]["url"], *fault)
            for entry in self.entries
            for fault in faults(document, entry)
        )
        reported = self.violations(self.entries)
        self.assertEqual(list(reported - confirmed), [], "these are not confirmed")
        self.assertEqual(list(confirmed - reported), [], "these were missed")
        self.assertLessEqual({"null", "status", "path"}, {kind for *_, kind in confirmed})

    def test_seeded_drift_is_found_at_its_pointer(self):
        seeds = [
            ("/issues?labels=bug", "/0/labels/0/id", "7", "type"),
            ("/issues?labels=bug", "/0/assignees/0/created", "yesterday", "date-time"),
            ("/issues?labels=bug", "/0/milestone/created_at", "2027-02-30T00:00:00Z", "date-time"),
            ("/pulls", "/0/head/repo/object_format_name", "md5", "enum"),
            ("/pulls", "/0/base/repo/permissions/admin", 1, "type"),
            ("/orgs/guild/teams", "/0/units/1", {}, "type"),
            ("/branches/topic/guide", "/commit/author/name", None, "null"),
            ("/contents/docs/en/guide.md?ref=topic/guide", "/_links/self", [], "type"),
        ]
        entries, seeded = json.loads(json.dumps(self.entries)), Counter()
        gets = {it["request"]["url"]: it for it in entries if it["request"]["method"] == "GET"}
        for ending, pointer, value, kind in seeds:
            (url,) = (url for url in gets if url.endswith(ending))
            content = gets[url]["response"]["content"]
            body = parent = json.loads(content["text"])
            *way, last = (int(it) if it.isdigit() else it for it in pointer.split("/")[1:])
            for step in way:
                parent = parent[step]
            parent[last] = value
            content["text"] = json.dumps(body)
            seeded["GET", url, pointer, kind] += 1
        before, after = self.violations(self.entries), self.violations(entries)
        self.assertEqual((after - before, before - after), (seeded, Counter()))
