"""What `xc qa` heals, what it leaves alone, and the scenarios that it adds."""

import json

from qa import files
from shop import swap
from shop_project import Scenario, ShopTest

CART = """import type { Page } from "@xchecker/qa";

export class Cart {
  constructor(readonly page: Page) {}

  async open() {
    await this.page.goto("/cart");
  }

  async redeem(code: string) {
    await this.page.getByLabel("Coupon code").fill(code);
    await this.page.getByRole("button", { name: "Apply coupon" }).click();
  }

  async order() {
    await this.page.getByRole("button", { name: "Place order" }).click();
  }
}
"""
OPEN = "const cart = new Cart(page) | await cart.open()"
THANKED = 'await expect(page.getByRole("status")).toHaveText("Thank you")'
BUY = Scenario(
    "A shopper orders",
    'When the shopper orders | Then the page says "Thank you"',
    f"{OPEN} | await cart.order() | {THANKED}",
)
SUM = Scenario(
    "The cart adds up",
    'When the cart is opened | Then the total is "$42"',
    f'{OPEN} | await expect(page.getByTestId("cart-total")).toHaveText("$42")',
)
RENAMED = ("Place order", "Place your order")


class HealCase(ShopTest):
    def setUp(self):
        super().setUp()
        self.point_at_shop()
        self.cart = self.folder("cart") / "page-objects/cart.page.ts"
        self.tests = self.folder("cart") / "tests.spec.ts"

    def have(self, *scenarios):
        imports = 'import { Cart } from "./page-objects/cart.page";\n'
        self.write_spec("cart", *scenarios, imports=imports)
        self.write(self.cart, CART)

    def offer(self, line):
        """The model takes any failure for drift, and any request for a line as one for this."""
        verdict = {"number": 1, "class": "SELECTOR_DRIFT", "confidence": 1, "rationale": "Renamed."}
        self.answer = lambda prompt: json.dumps(
            [verdict] if "Say why each" in prompt else {"line": line, "confidence": 0.95}
        )

    def heals(self):
        return json.loads(max(self.folder("cart").glob("verdicts/*.json")).read_text())["heals"]

    def assert_healed(self, *arguments):
        self.assertEqual(self.qa("heal", "cart", *arguments)["verdict"], "PASS")


class HealTest(HealCase):
    def test_code_heals_a_plainly_renamed_button(self):
        self.have(BUY)
        self.shop.faults["/cart"] = swap(*RENAMED)
        self.assert_healed()
        self.assertEqual(self.cart.read_text(), CART.replace(*RENAMED))
        self.assertEqual(len(self.shop.headers_at("/api/orders")), 1)
        self.assertEqual((len(self.heals()), self.prompts), (1, []))

    def test_a_model_heals_a_button_with_a_new_name(self):
        self.have(BUY)
        self.shop.faults["/cart"] = swap("Place order", "Buy now")
        self.offer('await this.page.getByRole("button", { name: "Buy now" }).click();')
        self.assert_healed()
        self.assertEqual(self.cart.read_text(), CART.replace("Place order", "Buy now"))
        self.assertEqual(len(self.shop.headers_at("/api/orders")), 1)
        self.assertIn("Buy now", self.prompts[-1])

    def test_two_renamed_controls_in_one_scenario(self):
        code = f'{OPEN} | await cart.redeem("SPRING") | await cart.order() | {THANKED}'
        self.have(BUY._replace(code=code))
        other = ("Apply coupon", "Apply my coupon")
        self.shop.faults["/cart"] = swap(*RENAMED, *other)
        self.assert_healed()
        self.assertEqual(self.cart.read_text(), CART.replace(*RENAMED).replace(*other))
        self.assertEqual(len(self.heals()), 2)

    def test_a_heal_that_fails_leaves_hand_edits(self):
        self.have(BUY)
        self.execute("git", "add", self.folder("cart")).check_returncode()
        self.cart.write_bytes(CART.encode() + "// Größe: kept by hand \t\r\n// no end".encode())
        before = (self.cart.read_bytes(), self.tests.read_bytes())
        self.shop.faults["/cart"] = swap(*RENAMED, "Thank you", "Declined")
        self.qa("heal", "cart", exits=1)
        self.assertTrue(self.shop.headers_at("/api/orders"), "no heal was tried")
        self.assertEqual((self.cart.read_bytes(), self.tests.read_bytes()), before)

    def test_a_wrong_total_is_never_healed(self):
        self.have(SUM)
        before = self.tests.read_bytes()
        self.shop.faults["/api/orders/7"] = swap("42", "48")
        self.offer('await expect(page.getByTestId("cart-total")).toHaveText("$48");')
        self.assertEqual(self.qa("heal", "cart", exits=1)["verdict"], "REAL_BUG")
        self.assertIn("no heal", self.xc("qa", "heal", "cart", "--approve", exits=2))
        self.assertEqual(self.tests.read_bytes(), before)

    def test_a_heal_of_an_assertion_waits_for_approval(self):
        button = 'page.getByRole("button", { name: "Place order" })'
        code = f"{OPEN} | await expect({button}).toBeVisible()"
        self.have(
            Scenario("Ordering is offered", "When the cart is open | Then it can be ordered", code)
        )
        before = self.tests.read_text()
        self.shop.faults["/cart"] = swap(*RENAMED)
        self.assertEqual(self.qa("heal", "cart", exits=1)["verdict"], "SELECTOR_DRIFT")
        self.assertEqual(self.tests.read_text(), before)
        self.assert_healed("--approve")
        self.assertEqual(self.tests.read_text(), before.replace(*RENAMED))

    def test_a_heal_of_a_shared_page_object_runs_its_other_users(self):
        self.have(BUY)
        self.qa("promote", "cart", "cart")
        shared = self.repo / ".xchecker/shared/page-objects/cart.page.ts"
        self.assertEqual((shared.read_text(), self.cart.exists()), (CART, False))
        code = f'await page.goto("/cart?v=1") | await new Cart(page).order() | {THANKED}'
        imports = 'import { Cart } from "@shared/page-objects/cart.page";\n'
        self.write_spec("outlet", BUY._replace(code=code), imports=imports)

        # The other spec's page still has the old name, so the heal would break it.
        self.shop.faults["/cart"] = swap(*RENAMED)
        self.qa("heal", "cart", exits=1)
        self.assertEqual(shared.read_text(), CART)

        self.shop.faults["/cart?v=1"] = swap(*RENAMED)
        self.shop.requests.clear()
        self.assert_healed()
        self.assertEqual(shared.read_text(), CART.replace(*RENAMED))
        self.assertEqual(len(self.shop.headers_at("/api/orders?v=1")), 1)

    def test_an_api_assertion_is_realigned_on_approval(self):
        code = (
            'const order = await (await request.get("/orders/7")).json()'
            " | expect(order.sum).toBe(42)"
        )
        self.write_spec("cart", Scenario("It adds up", "When it is read | Then it costs 42", code))
        before = self.tests.read_text()
        line = json.dumps({"line": "expect(order.total).toBe(42);", "confidence": 0.95})
        self.answer = lambda prompt: "[]" if "Say why each" in prompt else line
        self.qa("heal", "cart", "--adapter", "http", exits=1)
        self.assertEqual(self.tests.read_text(), before)
        self.assert_healed("--approve")
        self.assertEqual(self.tests.read_text(), before.replace("order.sum", "order.total"))


class ExploreTest(HealCase):
    def test_an_accepted_scenario_is_run(self):
        def ordering(title, quantity, status, tags=""):
            return Scenario(
                title,
                f"When a client orders {quantity} | Then the status is {status}",
                f"const data = {{ quantity: {quantity} }}"
                ' | const reply = await request.post("/orders", { data })'
                f" | expect(reply.status()).toBe({status})",
                tags,
            )

        usual = ordering("One is ordered", 1, 201)
        passed_over = ordering("None is ordered", 0, 422, "@boundary @severity:low")
        accepted = ordering("Less than none is ordered", -1, 422, "@negative @severity:high")
        self.write_spec("cart", usual)
        self.answer = lambda _: (
            f"```\nFeature: Abuse\n{passed_over.gherkin()}{accepted.gherkin()}```"
        )
        self.assertIn(accepted.title, self.xc("qa", "explore", "cart", "--adapter", "http"))
        self.qa("explore", "cart", "--accept", "2")

        script = files({"tests.spec.ts": self.tests.read_text() + accepted.test()})
        self.answer = lambda prompt: script if "Write the Playwright" in prompt else "NO CHANGE"
        classes = {title: it["class"] for title, it in self.judged("run", "cart").items()}
        self.assertEqual(classes, {usual.title: "PASS", accepted.title: "PASS"})
