"""Whether `xc qa exec` says rightly why tests have failed."""

import json
import secrets

import shop_faults
from shop import Shop, data, instead, jwt, swap
from shop_project import Scenario, ShopTest

UNAVAILABLE = 69
VAGUE = Scenario(
    "The order suits the client",
    "When a client reads the order | Then it is suitable",
    'const order = await (await request.get("/orders/7")).json()'
    " | expect(order.items.length > order.id).toBeTruthy()",
)
TOTAL = Scenario(
    "The total adds up",
    "When a client reads the order | Then its total is 42",
    'const order = await (await request.get("/orders/7")).json() | expect(order.total).toBe(42)',
)


def says(label, confidence=0.9, **more):
    entry = {"number": 1, "class": label, "confidence": confidence, "rationale": "It shows."}
    return lambda _: json.dumps([entry | more])


class SeededFaultTest(ShopTest):
    def run_seeds(self, adapter, seeds, dead):
        scenarios = []
        for number, seed in enumerate(seeds):
            query = f"?v={adapter}{number}"
            if seed.fault:
                self.shop.faults[seed.path + query] = seed.fault
            code = seed.scenario.code.replace("?V", query).replace("DEAD", dead)
            scenarios.append(seed.scenario._replace(code=code))
        self.write_spec(adapter, *scenarios)
        return self.judged("exec", adapter, "--adapter", adapter, exits=1)

    def test_rules_alone_class_nine_faults_in_ten(self):
        dead = self.dead_address()
        self.env["TEST_REGULAR_TOKEN"] = jwt(-3600)
        common = f'allowed_origins = ["{dead}"]\nauth.roles.shopper = {{}}\n'
        self.point_at_shop(
            web=f'{common}auth.strategy = "storageState"',
            http=f'{common}auth.strategy = "bearer"\nauth.roles.regular = {{}}',
            retries=1,
        )
        judged = self.run_seeds("http", shop_faults.API, dead)
        judged |= self.run_seeds("web", shop_faults.WEB, dead)

        seeds = {it.scenario.title: it for it in shop_faults.API + shop_faults.WEB}
        self.assertEqual(len(seeds), len(shop_faults.API + shop_faults.WEB))
        self.assertEqual(set(judged), set(seeds))
        faults = [title for title, it in seeds.items() if it.label not in ("PASS", "SKIPPED")]
        misses = [title for title in faults if judged[title]["class"] != seeds[title].label]
        print(f"\n{len(faults) - len(misses)} of {len(faults)} faults are classed rightly")
        for title in misses:
            print(f"{title}: {seeds[title].label}, not {judged[title]['class']}")
            print(f"    {judged[title]['evidence']!r}")

        for title, seed in seeds.items():
            found = judged[title]
            with self.subTest(title):
                if title in faults:
                    self.assertNotIn(found["class"], ("PASS", "SKIPPED"))
                if seed.is_hard:
                    self.assertEqual((found["class"], found["decided_by"]), (seed.label, "rule"))
                    is_asked = any(f"{title}\n" in prompt for prompt in self.prompts)
                    self.assertFalse(is_asked, f"a model was asked: {found}")
        self.assertGreaterEqual(len(faults), 44)
        self.assertLessEqual(len(misses), len(faults) / 10, misses)


class DoubtfulFaultTest(ShopTest):
    def setUp(self):
        super().setUp()
        self.point_at_shop()

    def only(self, exits=1):
        [found] = self.judged("exec", "orders", "--adapter", "http", exits=exits).values()
        return found

    def test_a_failure_that_nothing_explains_is_unclassified(self):
        self.write_spec("orders", VAGUE)
        self.answer = says("REAL_BUG", confidence=0.2)
        self.assertEqual(self.only()["class"], "UNCLASSIFIED")

    def test_a_models_verdict_is_reused(self):
        self.write_spec("orders", VAGUE)
        self.answer = says("TEST_BUG")
        for _ in range(2):
            found = self.only()
            self.assertEqual((found["class"], found["decided_by"]), ("TEST_BUG", "model"))
            self.assertEqual(len(self.prompts), 1)

    def test_a_later_ticket_outdates_a_test(self):
        github = Shop()
        issue = {
            "title": "Add shipping to the total",
            "body": "## Acceptance Criteria\n- The total includes 6 for shipping.\n",
            "html_url": "https://example.com/issues/9",
            "labels": [{"name": "area:checkout"}],
        }
        github.faults["/repos/shop/site/issues/9"] = instead(data(200, issue))
        self.configure(f'[github]\nrepo = "shop/site"\napi_url = "{self.serve(github.handler())}"')
        self.env["GITHUB_TOKEN"] = secrets.token_hex(12)
        self.write_spec("orders", TOTAL)
        self.answer = lambda _: "NO CHANGE"
        self.qa("script", "orders", "--adapter", "http")
        self.qa("fetch", "GH-9")
        self.answer = lambda _: f"```\n@area:checkout\nFeature: Shipping\n{TOTAL.gherkin()}```"
        self.qa("feature", "GH-9")

        self.shop.faults["/api/orders/7"] = swap("42", "48")
        self.answer = says("TEST_OUTDATED", changed_by="GH-9")
        found = self.only()
        self.assertEqual((found["class"], found["outdated_by"]), ("TEST_OUTDATED", "GH-9"))
        self.assertIn("6 for shipping", self.prompts[-1])

    def test_an_application_that_is_down_is_the_environment(self):
        self.url = self.dead_address()
        self.point_at_shop()
        self.write_spec("orders", TOTAL)
        self.assertEqual(self.only(exits=UNAVAILABLE)["class"], "ENVIRONMENT")
        self.assertEqual(self.prompts, [])
