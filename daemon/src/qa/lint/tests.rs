use super::*;

fn findings(top: &str, body: &str) -> Vec<String> {
    let feature = "Feature: f\n Scenario: It works\n  Then it does\n @skip\n Scenario: Later\n  Then it will\n";
    let tests = format!(
        "import {{ test, expect }} from '@xchecker/qa';\n{top}\ntest('It works', async ({{ page }}) => {{\n{body}\n}});\n"
    );
    let code = Files::from([
        (TESTS.into(), tests),
        ("page-objects/cart.page.ts".into(), "export class Cart { constructor() {} }".into()),
    ]);
    let found = check(
        &code,
        &scenario::parse("test.feature", feature).unwrap(),
        &["https://sso.example".into()],
    );
    found.iter().map(ToString::to_string).collect()
}

const ASSERTION: &str = "await expect(page.getByText('a')).toBeVisible();";

#[test]
fn ordinary_test_code_passes() {
    let top = "import { Cart } from './page-objects/cart.page'; import type { Page } from '@playwright/test';";
    let body = "// The widget has no role.\nawait page.locator('.total').click(); await page.goto('https://sso.example/in');
        const body = { skip: 1, _links: [], browser: 'x' }; cart.check('Terms'); // require('fs') in a comment
        await test.step('s', async () => expect(body.skip + body._links[0]).not.toBe('process'));";
    assert_eq!(findings(top, body), [""; 0]);
}

#[test]
fn each_way_out_and_each_bad_habit_is_found_on_its_line() {
    for (line, part) in [
        ("require('fs');", "`require`"),
        ("const key = process.env.KEY;", "`process`"),
        ("await import('fs');", "`import`"),
        ("await fetch('/a');", "`fetch`"),
        ("(() => {})['constructor']('x')();", "`constructor`"),
        ("const { _channel } = page;", "`_channel`"),
        ("page.context().browser();", "`browser`"),
        ("await page.goto('https://sso.example.org/');", "allowed_origins"),
        ("await page.goto(`file:///etc/hosts`);", "allowed_origins"),
        ("await page.getByLabel('a').setInputFiles('.env');", "read files"),
        ("await page.waitForTimeout(500);", "sleep"),
        ("test.skip();", "@skip"),
        ("await page.locator('//div[2]').click();", "XPath"),
        ("await page.locator('.css-1x2y3z').click(); // why", "generated"),
        ("await page.click('#save');", "comment"),
        ("expect(page).toHaveURL('/a');", "awaited"),
        ("const a = ;", "syntax error"),
    ] {
        let found = findings("", &format!("{line}\n{ASSERTION}"));
        assert!(
            matches!(&found[..], [only] if only.starts_with("tests.spec.ts:4:") && only.contains(part)),
            "{line}: {found:?}"
        );
    }
    for top in [
        "import fs from 'node:fs';",
        "export * from '../../x';",
        "import a from './page-objects/none.page';",
        "test.describe.only('a', () => {});",
    ] {
        assert_eq!(findings(top, ASSERTION).len(), 1, "{top}");
    }
}

#[test]
fn scenarios_tests_and_assertions_go_together() {
    assert!(findings("", "expect(true).toBe(true);")[0].contains("no `expect`"));
    assert!(
        findings(&format!("test('Other', async () => {{ {ASSERTION} }});"), ASSERTION)[0]
            .contains("no scenario has")
    );
    let scenarios =
        scenario::parse("test.feature", "Feature: f\n Scenario: Untested\n  Then it is\n").unwrap();
    assert_eq!(
        check(&Files::new(), &scenarios, &[])[0].to_string(),
        "test.feature:2: no test has the title \"Untested\""
    );
}

#[test]
fn a_test_that_cannot_fail_is_refused() {
    for body in [
        "expect(page.getByText('a')).toBeTruthy();".into(),
        "expect(page.getByText('a').isVisible()).not.toBeNull();".into(),
        "const ok = true; expect(ok).toBe(true);".into(),
        format!("try {{ {ASSERTION} }} catch {{}}"),
        ASSERTION.replace(';', ".catch(() => {});"),
        format!("if (await page.getByText('a').isVisible()) {{ {ASSERTION} }}"),
        format!("for (const row of await page.getByRole('row').all()) {{ {ASSERTION} }}"),
        format!("if (!page.url()) return; {ASSERTION}"),
    ] {
        assert_eq!(findings("", &body).len(), 1, "{body}");
    }
    for body in [
        format!("try {{ {ASSERTION} }} finally {{ await page.close(); }}"),
        format!("for (const size of [1, 2]) {{ {ASSERTION} }}"),
        "const first = (all) => { return all[0]; }; expect(first(await page.getByText('a').all())).toBeTruthy();".into(),
    ] {
        assert_eq!(findings("", &body), [""; 0], "{body}");
    }
}
