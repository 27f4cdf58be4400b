use xchecker_protocol::verdict::Violation;

use super::*;
use crate::qa::contract::har::Call;
use crate::qa::playwright::Seen;

fn failed(error: &str) -> Case {
    Case { error: error.into(), ..Case::default() }
}

fn mismatch(source: &str, expected: &str, received: &str) -> Case {
    let error = format!(
        "Error: expect(received).toBe(expected)\nExpected: {expected}\nReceived: {received}"
    );
    Case { source: source.into(), ..failed(&error) }
}

fn with_calls(case: Case, statuses: &[(&str, u16)]) -> Case {
    let call = |&(path, status): &(&str, u16)| Call {
        method: "GET".into(),
        url: format!("http://a{path}"),
        status,
        ..Call::default()
    };
    Case { calls: statuses.iter().map(call).collect(), ..case }
}

fn class(case: &Case, story: &str) -> String {
    let ruling = judge(case, &Context { story: story.into(), ..Context::default() });
    format!("{} {}", ruling.class, ruling.confidence)
}

#[test]
fn only_an_unexpected_429_of_its_own_makes_a_test_rate_limited() {
    let wrong_total = || mismatch("expect(total)", "30", "27");
    assert_eq!(class(&mismatch("expect(res.status())", "200", "429"), ""), "RATE_LIMITED high");
    assert_eq!(class(&with_calls(wrong_total(), &[("/a", 429)]), ""), "RATE_LIMITED high");
    assert_eq!(
        class(&with_calls(wrong_total(), &[("/a", 429)]), "gets 429 for 30 s"),
        "REAL_BUG high"
    );
    assert_eq!(
        class(&with_calls(wrong_total(), &[("/a", 429), ("/a", 200)]), ""),
        "REAL_BUG medium"
    );
    assert_eq!(class(&mismatch("expect(res.status())", "429", "200"), ""), "REAL_BUG medium");
    assert_eq!(class(&mismatch("expect(total)", "200", "429"), ""), "REAL_BUG medium");
}

#[test]
fn a_401_is_an_expiry_only_with_evidence() {
    use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
    let refused = |expiry: u64| {
        let token = ["{\"alg\":1}".into(), format!("{{\"exp\":{expiry}}}"), "s".into()]
            .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part));
        failed(&format!(
            "Error: expect(response).toBeOK() failed\nCall log:\n  Authorization: Bearer {}\n← 401 Unauthorized",
            token.join(".")
        ))
    };
    assert_eq!(class(&refused(1), ""), "AUTH_EXPIRED high");
    assert_eq!(class(&refused(99_999_999_999), ""), "AUTH_EXPIRED low");
}

#[test]
fn an_absent_element_has_drifted_only_if_a_control_like_it_is_there() {
    let absent = |start: &str, locator: &str, snapshot: &str| Case {
        seen: Seen { snapshot: snapshot.into(), ..Seen::default() },
        ..failed(&format!("{start}\nCall log:\n  - waiting for {locator}"))
    };
    let click = |snapshot| {
        absent(
            "TimeoutError: locator.click: Timeout 600ms exceeded.",
            "getByRole('button', { name: 'Save order' })",
            snapshot,
        )
    };
    let look = |text: &str, snapshot| {
        absent(
            "Error: expect(locator).toBeVisible() failed\nError: element(s) not found",
            &format!("getByText('{text}')"),
            snapshot,
        )
    };
    for (case, expected) in [
        (click("- button \"Save\" [ref=e1]\n- button \"Back\""), "SELECTOR_DRIFT high"),
        (click("- 'link \"Save order\" [ref=e1]':"), "SELECTOR_DRIFT high"),
        (click("- button \"Submit\""), "SELECTOR_DRIFT medium"),
        (click("- heading \"Save order\""), "REAL_BUG medium"),
        (click(""), "UNCLASSIFIED low"),
        (look("Total: $30", "- paragraph: \"Total: $27\""), "REAL_BUG high"),
        (look("Order placed", "- paragraph: Order not placed"), "REAL_BUG medium"),
    ] {
        assert_eq!(class(&case, "the total is $30.00"), expected, "{case:?}");
    }
}

#[test]
fn a_violation_is_blamed_only_for_a_failure_that_it_explains() {
    let at = |pointer: &str| {
        [Violation {
            method: "GET".into(),
            url: String::new(),
            operation: None,
            pointer: pointer.into(),
            message: String::new(),
        }]
    };
    let blames = |case: &Case, violations: &[Violation]| {
        judge(case, &Context { violations, ..Context::default() }).class == Class::ContractDrift
    };
    assert!(blames(&mismatch("expect(order.total)", "30", "\"30\""), &at("/total")));
    assert!(blames(
        &failed("TypeError: Cannot read properties of undefined (reading '0')"),
        &at("/lines")
    ));
    assert!(!blames(&mismatch("expect(order.total)", "30", "27"), &at("/owner/email")));
}

#[test]
fn errors_outside_an_assertion_are_told_apart() {
    for (error, expected) in [
        ("TypeError: x is not a function", "TEST_BUG high"),
        ("Error: boom", "TEST_BUG high"),
        ("Error: apiRequestContext.get: connect ECONNREFUSED 127.0.0.1:1", "ENVIRONMENT high"),
        ("Error: browserType.launch: Executable doesn't exist at /x", "ENVIRONMENT high"),
        (
            "Error: expect(received).toBe(expected)\nExpected: \"ok\"\nReceived: \"ECONNREFUSED\"",
            "REAL_BUG medium",
        ),
        ("Test timeout of 30000ms exceeded.", "UNCLASSIFIED low"),
    ] {
        assert_eq!(class(&failed(error), ""), expected, "{error}");
    }
}

#[test]
fn a_renamed_control_outweighs_a_background_error_but_not_a_wrong_value_beside_it() {
    let absent = "TimeoutError: locator.click: Timeout 600ms exceeded.\nCall log:\n  - waiting for getByRole('button', { name: 'Buy it now' })";
    let renamed = Case {
        seen: Seen { snapshot: "- button \"Buy now\"".into(), ..Seen::default() },
        ..with_calls(failed(absent), &[("/metrics", 500)])
    };
    assert_eq!(class(&renamed, ""), "SELECTOR_DRIFT high");
    let soft_errors =
        [absent.into(), mismatch("", "6", "5").error].map(|error| (error, String::new())).into();
    assert_eq!(
        class(&Case { soft_errors, calls: Vec::new(), ..renamed }, "the total is 6"),
        "REAL_BUG high"
    );
}

#[test]
fn a_test_that_is_sent_to_log_in_has_found_no_bug() {
    let seen = Seen {
        url: "http://a/login".into(),
        snapshot: "- textbox \"Password\"".into(),
        ..Seen::default()
    };
    let case = Case {
        seen,
        ..with_calls(mismatch("", "\"Cart\"", "\"Welcome\""), &[("/", 302), ("/login", 200)])
    };
    assert_eq!(class(&case, "I see the Cart"), "TEST_BUG medium");
}
