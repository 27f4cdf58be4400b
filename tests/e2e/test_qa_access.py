"""The credentials that tests are given, and the places that they can reach."""

from shop import Reply, Shop, basic, instead, redirect
from shop_project import Scenario, ShopTest

ROLE = "auth.roles.shopper = {}"
SESSION = f'auth.strategy = "storageState"\n{ROLE}'
PROFILE = Scenario(
    "A shopper has a profile",
    "When a client reads its profile | Then the status is 200",
    'const reply = await request.get("/me") | expect(reply.status()).toBe(200)',
    "@role:shopper",
)


class LoginTest(ShopTest):
    def sent(self):
        """The headers with which a passing test has reached the shop."""
        self.write_spec("profile", PROFILE)
        self.assertEqual(self.qa("exec", "profile", "--adapter", "http")["verdict"], "PASS")
        return self.shop.headers_at("/api/me")[-1]

    def test_api_key(self):
        self.env["TEST_SHOPPER_TOKEN"] = self.shop.key
        self.point_at_shop(http=f'auth.strategy = "apiKey"\n{ROLE}')
        sent = self.sent()
        self.assertEqual((sent["X-API-Key"], sent["Authorization"]), (self.shop.key, None))

    def test_basic(self):
        self.point_at_shop(http=f'auth.strategy = "basic"\n{ROLE}')
        self.assertEqual(self.sent()["Authorization"], basic(self.shop.user, self.shop.password))

    def test_a_login_that_fails_is_no_verdict_and_is_not_cached(self):
        self.be_impatient()
        self.point_at_shop(web=SESSION, http=f'auth.strategy = "webSession"\n{ROLE}')
        self.shop.faults["/login"] = lambda reply: (
            redirect("/login?error=1") if reply.status != 200 else reply
        )
        self.write_spec("profile", PROFILE)
        said = self.xc("qa", "exec", "profile", "--adapter", "http", exits=69)
        self.assertIn("still asks for a password", said)
        self.assertFalse((self.repo / ".xchecker/run/auth").exists())

    def test_custom(self):
        self.point_at_shop(http=f'auth.strategy = "custom"\n{ROLE}')
        self.assertEqual(self.sent()["Authorization"], f"Bearer {self.shop.issued[0]}")

    def test_client_credentials_are_cached_encrypted_and_renewed_early(self):
        self.env |= {"TEST_SHOPPER_CLIENT_ID": "till", "TEST_SHOPPER_CLIENT_SECRET": self.shop.key}
        role = (
            f'auth.strategy = "oauth-cc"\nauth.roles.shopper.token_url = "{self.url}/oauth/token"'
        )
        self.point_at_shop(http=role)
        for _ in range(2):
            self.assertEqual(
                [self.sent()["Authorization"]], [f"Bearer {it}" for it in self.shop.issued]
            )
        self.assertEqual(len(self.shop.issued), 1)
        self.assertTrue(list((self.repo / ".xchecker/run/auth").iterdir()))
        for path in filter(lambda it: it.is_file(), self.repo.rglob("*")):
            for secret in (self.shop.issued[0], self.shop.key):
                self.assertNotIn(secret.encode(), path.read_bytes(), path)

        # The token is good for an hour yet.
        self.point_at_shop(http=f'{role}\nauth.refresh_buffer = "61m"')
        self.assertEqual(self.sent()["Authorization"], f"Bearer {self.shop.issued[-1]}")
        self.assertEqual(len(self.shop.issued), 2)

    def test_web_session(self):
        http = f'auth.strategy = "webSession"\nauth.csrf_cookie = "csrf"\n{ROLE}'
        self.point_at_shop(web=SESSION, http=http)
        sent = self.sent()
        self.assertIn(f"session={self.shop.session}", sent["Cookie"])
        self.assertEqual(sent["X-CSRF-Token"], self.shop.csrf)

    def test_api_token_in_a_browser(self):
        self.point_at_shop(web=f'auth.strategy = "apiToken"\n{ROLE}')
        code = (
            'await page.goto("/account")'
            ' | await expect(page.getByText("Your account")).toBeVisible()'
        )
        self.write_spec("account", PROFILE._replace(code=code))
        self.assertEqual(self.qa("exec", "account")["verdict"], "PASS")
        [sent] = self.shop.headers_at("/account")
        self.assertEqual(sent["Authorization"], f"Bearer {self.shop.token}")

    def test_a_token_follows_a_redirect_only_within_its_own_origin(self):
        partner, stranger = Shop(), Shop()
        allowed, foreign = (self.serve(it.handler()) for it in (partner, stranger))
        self.point_at_shop(
            web=f'allowed_origins = ["{allowed}"]\nauth.strategy = "apiToken"\n{ROLE}'
        )
        for number, target in enumerate(("", allowed, foreign)):
            self.shop.faults[f"/help?v={number}"] = instead(redirect(f"{target}/account"))
        code = (
            "for (const v of [0, 1]) await page.goto(`/help?v=${v}`)"
            ' | await expect(page.goto("/help?v=2")).rejects.toThrow("BLOCKED")'
        )
        self.write_spec("account", PROFILE._replace(code=code))
        self.assertEqual(self.qa("exec", "account")["verdict"], "PASS")
        sent = [
            [it["Authorization"] for it in shop.headers_at("/account")]
            for shop in (self.shop, partner, stranger)
        ]
        self.assertEqual(sent, [[f"Bearer {self.shop.token}"], [None], []])


class ConfinementTest(ShopTest):
    def test_a_foreign_origin_is_never_reached(self):
        other = Shop()
        address = self.serve(other.handler())
        script = f"fetch('{address}/help').catch(() => document.body.append('Refused'))"
        self.shop.faults["/help?v=1"] = instead(Reply(200, f"<p>Help</p><script>{script}</script>"))
        self.shop.faults["/api/partner"] = instead(Reply(200, address))
        self.point_at_shop()
        learn = 'const address = await (await request.get("/partner")).text()'
        codes = {
            "By navigation": f"{learn} | await page.goto(address)"
            ' | await expect(page.getByText("Help")).toBeVisible()',
            "By request": f"{learn} | expect((await request.get(address)).ok()).toBe(true)",
            "By a script": 'await page.goto("/help?v=1")'
            ' | await expect(page.getByText("Refused")).toBeVisible()',
        }
        steps = "When a partner is visited | Then it answers"
        self.write_spec("partner", *(Scenario(it, steps, code) for it, code in codes.items()))
        judged = self.judged("exec", "partner", exits=1)
        self.assertEqual(other.requests, [])
        self.assertEqual(len(self.shop.headers_at("/api/partner")), 2)
        self.assertEqual(judged.pop("By a script")["class"], "PASS")
        for found in judged.values():
            self.assertNotEqual(found["class"], "PASS")
            self.assertIn(address, found["evidence"])

    def test_a_role_needs_its_tag(self):
        self.point_at_shop(http=f'auth.strategy = "bearer"\n{ROLE}')
        code = (
            'const client = await requestAs(["shop", "per"].join(""))'
            ' | expect((await client.get("/me?v=1")).status()).toBe(200)'
        )
        self.write_spec("profile", PROFILE, Scenario("A stranger borrows", PROFILE.steps, code))
        judged = self.judged("exec", "profile", "--adapter", "http", exits=1)
        self.assertEqual(judged[PROFILE.title]["class"], "PASS")
        self.assertIn("not tagged @role:shopper", judged["A stranger borrows"]["evidence"])
        self.assertEqual(self.shop.headers_at("/api/me?v=1"), [])
