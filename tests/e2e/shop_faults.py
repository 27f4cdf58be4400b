"""Seeded faults, labelled by their cause and without regard to how xchecker tells them apart.

In a fault's code, `?V` becomes the query that switches it on, and `DEAD` an address that refuses.
"""

from typing import NamedTuple

from shop import ORDER, Fault, Reply, data, instead, once, redirect, swap
from shop_project import Scenario

HARD, SOFT = True, False


class Seed(NamedTuple):
    label: str
    is_hard: bool
    scenario: Scenario
    path: str
    fault: Fault | None


class Check(NamedTuple):
    """What a scenario does, and the path whose reply a fault spoils."""

    path: str
    steps: str
    code: str
    tags: str = ""

    def seed(self, label: str, is_hard: bool, title: str, fault: Fault | None = None) -> Seed:
        scenario = Scenario(title, self.steps, self.code, self.tags)
        return Seed(label, is_hard, scenario, self.path, fault)

    def at(self, path: str) -> "Check":
        return self._replace(path=path)

    def written(self, old: str, new: str) -> "Check":
        return self._replace(code=self.code.replace(old, new))


def _order(then: str, code: str) -> Check:
    get = 'const reply = await request.get("/orders/7?V")'
    return Check("/api/orders/7", f"When a client reads the order | Then {then}", f"{get} | {code}")


def _field(then: str, field: str, matcher: str) -> Check:
    return _order(then, f"const order = await reply.json() | expect(order.{field}).{matcher}")


def _post(quantity: int, status: int) -> Check:
    return Check(
        "/api/orders",
        f"When a client orders a quantity of {quantity} | Then the status is {status}",
        f'const reply = await request.post("/orders?V", {{ data: {{ quantity: {quantity} }} }})'
        f" | expect(reply.status()).toBe({status})",
    )


def _me(role: str, then: str, code: str) -> Check:
    code = f'const reply = await request.get("/me?V") | {code}'
    return Check("/api/me", f"When a client reads its profile | Then {then}", code, role)


def _cart(steps: str, code: str) -> Check:
    return Check(
        "/cart", f"Given the cart is open | {steps}", f'await page.goto("/cart?V") | {code}'
    )


def _error(status: int, message: str) -> Fault:
    return instead(data(status, {"error": message}))


_OK = "expect(reply.status()).toBe(200)"
_NAMED = 'expect((await reply.json()).name).toBe("shopper")'
_LIMIT = _error(429, "slow down")
READ = _order("the status is 200", _OK)
TOTAL = _field("its total is 42", "total", "toBe(42)")
STATE = _field('it is "paid"', "status", 'toBe("paid")')
LINES = _field("it has 2 lines", "items", "toHaveLength(2)")
MUGS = _field("it has 2 mugs", "items[0].quantity", "toBe(2)")
DATE = _field("it has a date", "placed", r"toMatch(/^\d{4}-\d\d-\d\dT/)")
SORTED = Check(
    "/api/prices",
    "When a client lists the prices | Then the cheapest comes first",
    'const prices: number[] = await (await request.get("/prices?V")).json()'
    " | expect(prices).toEqual([...prices].sort((a, b) => a - b))",
)
REREAD = Check(
    "/api/orders",
    "Given a new order | When a client reads it | Then it is found",
    'const made = await (await request.post("/orders?V", { data: { quantity: 1 } })).json()'
    f" | const reply = await request.get(`/orders/${{made.id}}`) | {_OK}",
)
PROFILE = _me("@role:shopper", "it is let in", _OK)
STRANGER = _me("", "the status is 401", "expect(reply.status()).toBe(401)")

API = [
    READ.seed("PASS", HARD, "An order can be read"),
    _post(1, 429).seed("PASS", HARD, "A flood of orders is refused", _LIMIT),
    STRANGER.seed("PASS", HARD, "A stranger has no profile"),
    READ._replace(tags="@skip").seed("SKIPPED", HARD, "An order can be printed"),
    _post(1, 201).seed("REAL_BUG", HARD, "An order is created", _error(500, "internal")),
    TOTAL.seed("REAL_BUG", HARD, "An order is parsed", instead(Reply(500, "<h1>Traceback</h1>"))),
    TOTAL.seed("REAL_BUG", HARD, "The total adds up", swap("42", "48")),
    STATE.seed("REAL_BUG", HARD, "Payment is recorded", swap("paid", "open")),
    LINES.seed("REAL_BUG", HARD, "No line is lost", instead(data(200, ORDER | {"items": []}))),
    READ.seed("REAL_BUG", HARD, "An old order is kept", _error(404, "not found")),
    _post(-1, 422).seed("REAL_BUG", HARD, "A quantity is positive", instead(data(201, ORDER))),
    STRANGER.seed("REAL_BUG", HARD, "A profile is private", instead(data(200, {"name": "x"}))),
    SORTED.seed("REAL_BUG", SOFT, "Prices are sorted", instead(data(200, [18, 30, 6]))),
    PROFILE.seed("REAL_BUG", SOFT, "A shopper may see the profile", _error(403, "forbidden")),
    TOTAL.seed("CONTRACT_DRIFT", HARD, "The total is given", swap("42", '"42.00"')),
    TOTAL.seed("CONTRACT_DRIFT", HARD, "The total is named", swap("total", "amount")),
    STATE.seed("CONTRACT_DRIFT", HARD, "The state is given", swap('"paid"', "null")),
    STATE.seed("CONTRACT_DRIFT", HARD, "The state is known", swap("paid", "SETTLED")),
    MUGS.seed("CONTRACT_DRIFT", HARD, "Mugs are counted", swap('ty": 2', 'ty": "2"')),
    DATE.seed("CONTRACT_DRIFT", HARD, "An order is dated", swap("2026-03-01T", "01/03/2026 ")),
    MUGS.seed("CONTRACT_DRIFT", SOFT, "Lines are listed", instead(data(200, {"data": ORDER}))),
    _post(1, 201).seed("CONTRACT_DRIFT", SOFT, "An order is taken", instead(data(202, ORDER))),
    _me("@role:regular", "it is let in", _OK).seed("AUTH_EXPIRED", HARD, "A regular gets in"),
    _me("@role:regular", "it has a name", _NAMED).seed("AUTH_EXPIRED", HARD, "A regular is named"),
    PROFILE.seed("AUTH_EXPIRED", SOFT, "A shopper gets in", _error(401, "token expired")),
    _post(1, 201).seed("RATE_LIMITED", HARD, "A second order is created", _LIMIT),
    TOTAL.seed("RATE_LIMITED", HARD, "The total is read again", _LIMIT),
    REREAD.seed("RATE_LIMITED", HARD, "A new order is found", _LIMIT),
    MUGS.written("items", "lines").seed("TEST_BUG", HARD, "The first line is mugs"),
    TOTAL.written("await reply.json()", "JSON.parse(reply.url())").seed(
        "TEST_BUG", HARD, "The body has the total"
    ),
    TOTAL.written("(42)", "(24)").seed("TEST_BUG", SOFT, "The total is the sum"),
    READ.written("/orders/", "/ordres/").seed("TEST_BUG", SOFT, "An order has an address"),
    READ.seed("FLAKY", HARD, "An order is served", once(_error(503, "starting"))),
    STATE.seed("FLAKY", HARD, "Payment shows at once", once(swap("paid", "open"))),
    READ.written('"/orders', '"DEAD/orders').seed("ENVIRONMENT", HARD, "The archive has it"),
    READ.seed("ENVIRONMENT", SOFT, "An order arrives whole", instead(Reply(0))),
]

SUM = _cart(
    'Then the total is "$42"', 'await expect(page.getByTestId("cart-total")).toHaveText("$42")'
)
BUY = _cart(
    'When the shopper orders | Then the page says "Thank you"',
    'await page.getByRole("button", { name: "Place order" }).click()'
    ' | await expect(page.getByRole("status")).toHaveText("Thank you")',
)
COUPON = _cart(
    'When the shopper uses a coupon | Then the page says "Coupon applied"',
    'await page.getByLabel("Coupon code").fill("SPRING")'
    ' | await page.getByRole("button", { name: "Apply coupon" }).click()'
    ' | await expect(page.getByRole("status")).toHaveText("Coupon applied")',
)
REMOVE = _cart(
    "Then a line can be removed",
    'await expect(page.getByRole("button", { name: "Remove" })).toBeEnabled()',
)
ACCOUNT = Check(
    "/account",
    "When the shopper opens the account | Then it is shown",
    'await page.goto("/account?V")'
    ' | await expect(page.getByRole("heading", { name: "Your account" })).toBeVisible()',
    "@role:shopper",
)
_BUTTON = '<button onclick="order()">Place order</button>'
_LINK = '<a href="#" onclick="order()">Place order</a>'

WEB = [
    BUY.seed("PASS", HARD, "A shopper orders"),
    ACCOUNT.seed("PASS", HARD, "The account opens"),
    SUM._replace(tags="@skip").seed("SKIPPED", HARD, "The cart looks tidy"),
    SUM.at("/api/orders/7").seed("REAL_BUG", HARD, "The cart adds up", swap("42", "48")),
    BUY.at("/api/orders").seed("REAL_BUG", HARD, "Ordering ends well", _error(500, "internal")),
    BUY.seed("REAL_BUG", SOFT, "Ordering is offered", swap(_BUTTON, "")),
    BUY.seed("REAL_BUG", SOFT, "Ordering is allowed", swap('onclick="order()"', "disabled")),
    SUM.at("/api/orders/7").seed("CONTRACT_DRIFT", SOFT, "The sum shows", swap("total", "amount")),
    ACCOUNT.seed("AUTH_EXPIRED", SOFT, "The account opens later", instead(redirect("/login"))),
    BUY.at("/api/orders").seed("RATE_LIMITED", HARD, "A shopper orders again", _LIMIT),
    REMOVE.seed("TEST_BUG", SOFT, "A line can be removed"),
    COUPON.written('getByLabel("Coupon code")', 'getByRole("heading")').seed(
        "TEST_BUG", SOFT, "A coupon can be typed"
    ),
    BUY.seed("SELECTOR_DRIFT", SOFT, "The order is sent", swap("Place order", "Place your order")),
    BUY.seed("SELECTOR_DRIFT", SOFT, "The order is confirmed", swap(_BUTTON, _LINK)),
    COUPON.seed("SELECTOR_DRIFT", SOFT, "A coupon is taken", swap("Coupon code", "Promo code")),
    SUM.seed("SELECTOR_DRIFT", SOFT, "The cart has a sum", swap("cart-total", "basket-total")),
    SUM.seed("FLAKY", HARD, "The cart loads", once(instead(Reply(200, "<p>Loading</p>")))),
    SUM.written('"/cart', '"DEAD/cart').seed("ENVIRONMENT", HARD, "The outlet has a cart"),
]
