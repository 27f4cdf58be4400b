use serde_json::{Value, json};

use super::*;

fn call(method: &str, path: &str, status: u16, body: &Value) -> Call {
    Call {
        method: method.into(),
        url: format!("http://localhost{path}"),
        status,
        media_type: "application/json".into(),
        body: Some(body.to_string()),
        ..Call::default()
    }
}

fn found(root: &Value, calls: &[Call]) -> Vec<String> {
    let document = Document::new("api", root.clone()).unwrap();
    let report = Contract::new(&document).check(calls, &Scrubber::default());
    assert_eq!(report.warnings, [""; 0]);
    report.violations.into_iter().map(|it| format!("{} {}", it.pointer, it.message)).collect()
}

/// The pointers at which `body` fails `schema`, in a document of that version.
fn pointers(version: &str, schemas: Value, body: Value) -> String {
    let schema = json!({"$ref": "#/s/Root"});
    let root = match version {
        "2.0" => {
            json!({"swagger": version, "paths": {"/a": {"get": {"responses": {"200": {"schema": schema}}}}}, "s": schemas})
        }
        _ => {
            let response = json!({"content": {"application/json": {"schema": schema}}});
            json!({"openapi": version, "paths": {"/a": {"get": {"responses": {"200": response}}}}, "s": schemas})
        }
    };
    let found = found(&root, &[call("GET", "/a", 200, &body)]);
    found.iter().map(|it| format!("<{}>", it.split(' ').next().unwrap())).collect()
}

#[test]
fn nested_types_enums_formats_and_bounds_are_named_by_pointer() {
    let item = json!({"required": ["id", "a/b"], "additionalProperties": false, "properties": {
        "id": {"type": "integer", "format": "int32", "required": true}, "a/b": {},
        "state": {"enum": ["open"]}, "at": {"type": "string", "format": "date-time"},
        "size": {"minimum": 0, "exclusiveMinimum": true}}});
    let schemas =
        json!({"Root": {"properties": {"items": {"items": {"$ref": "#/s/Item"}}}}, "Item": item});
    let good = json!({"id": 1, "a/b": 1, "state": "open", "at": "2027-01-02T10:00:00Z", "size": 1});
    let bad =
        json!({"id": 3_000_000_000_u64, "state": "shut", "at": "today", "size": 0, "more": 1});
    for version in ["2.0", "3.0.3", "3.1.0"] {
        assert_eq!(
            pointers(version, schemas.clone(), json!({"items": [good, bad]})),
            "</items/1/at></items/1/a~1b></items/1/id></items/1/more></items/1/size></items/1/state>"
        );
    }
}

#[test]
fn null_needs_leave_in_the_words_of_each_version() {
    for (version, nullable) in [
        ("2.0", json!({"type": "string", "x-nullable": true})),
        ("3.0.3", json!({"allOf": [{"type": "string"}], "nullable": true})),
        ("3.1.0", json!({"type": ["string", "null"]})),
    ] {
        let schemas = json!({"Root": {"properties": {"may": nullable, "not": {"type": "string"}}}});
        assert_eq!(pointers(version, schemas.clone(), json!({"may": null, "not": null})), "</not>");
        assert_eq!(pointers(version, schemas, json!({"may": 1})), "</may>");
    }
}

#[test]
fn a_fault_inside_a_choice_is_found_in_the_choice_that_was_meant() {
    let pet = |field: &str| json!({"allOf": [{"$ref": "#/s/Root"}], "properties": {field: {"type": "integer"}}});
    let choices = json!([{"$ref": "#/s/Cat"}, {"$ref": "#/s/Dog"}]);
    let root = json!({"oneOf": choices, "discriminator": {"propertyName": "kind", "mapping": {"dog": "#/s/Dog"}}});
    let schemas = json!({"Root": root, "Cat": pet("lives"), "Dog": pet("tricks")});
    assert_eq!(pointers("3.0.3", schemas.clone(), json!({"kind": "Cat", "lives": 9})), "");
    assert_eq!(
        pointers("3.0.3", schemas.clone(), json!({"kind": "dog", "tricks": "3"})),
        "</tricks>"
    );
    assert_eq!(pointers("3.0.3", schemas, json!({"kind": "fish"})), "</kind>");

    let optional = json!({"Root": {"anyOf": [{"type": "null"}, {"type": "object", "properties": {"n": {"type": "number"}}}]}});
    assert_eq!(pointers("3.1.0", optional, json!({"n": "1"})), "</n>");
}

#[test]
fn recursive_and_circular_schemas_terminate() {
    let tree =
        json!({"Root": {"properties": {"n": {"type": "integer"}, "next": {"$ref": "#/s/Root"}}}});
    assert_eq!(pointers("2.0", tree, json!({"next": {"next": {"n": "x"}}})), "</next/next/n>");
    let circle = json!({"Root": {"$ref": "#/s/Other"}, "Other": {"allOf": [{"$ref": "#/s/Root"}], "type": "object"}});
    assert_eq!(pointers("3.1.0", circle, json!(1)), "<>");
}

#[test]
fn a_password_need_not_come_back_and_is_never_quoted() {
    let schemas = json!({"Root": {"required": ["password"], "properties": {"password": {"writeOnly": true, "maxLength": 2}}}});
    assert_eq!(pointers("3.0.3", schemas.clone(), json!({})), "");
    let root = json!({"swagger": "2.0", "paths": {"/a": {"get": {"responses": {"200": {"schema": schemas["Root"]}}}}}});
    assert_eq!(
        found(&root, &[call("GET", "/a", 200, &json!({"password": "opensesame"}))]),
        ["/password the value is longer than 2 characters"]
    );
}

#[test]
fn calls_find_their_operation_and_response() {
    let of = |kind: &str| json!({"content": {"application/json": {"schema": {"type": kind}}}});
    let root = json!({"openapi": "3.0.0", "servers": [{"url": "https://{host}/api/{v}", "variables": {"host": {"default": "a.example"}, "v": {"default": "v1"}}}], "paths": {
        "/users/{id}": {"get": {"responses": {"2XX": of("object"), "default": of("string")}}},
        "/users/me": {"get": {"responses": {"200": of("array")}}},
        "/pulls/{n}.{kind}": {"get": {"responses": {"200": of("string")}}},
        "/raw/{filepath}": {"get": {"responses": {"200": of("string")}}}}});
    let (object, text) = (json!({}), json!(""));
    let fine = [
        call("GET", "/api/v1/users/7/?x=/y", 206, &object),
        call("GET", "/api/v2/users/7", 404, &text),
        call("GET", "/api/v1/users/me", 200, &json!([])),
        call("HEAD", "/api/v1/users/me", 200, &text),
        call("OPTIONS", "/api/v1/users/me", 204, &text),
        call("GET", "/api/v1/pulls/1.diff", 200, &text),
        call("GET", "/api/v1/raw/src/a.rs", 200, &text),
        call("GET", "/assets/app.js", 200, &text),
        call("GET", "/api/v1/unanswered", 0, &text),
        Call { is_from_a_browser: true, ..call("GET", "/api/v1/private", 200, &text) },
        Call { url: "http://elsewhere.example/api/v1/x".into(), ..call("GET", "", 200, &text) },
    ];
    assert_eq!(found(&root, &fine), [""; 0]);
    let wrong = [
        call("GET", "/api/v1/users/7/more", 200, &object),
        call("DELETE", "/api/v1/users/me", 200, &object),
        call("GET", "/api/v1/users/me", 201, &object),
        Call { media_type: "text/html".into(), ..call("GET", "/api/v1/users/me", 200, &object) },
        call("GET", "/users/me", 200, &object),
    ];
    let expected = [
        " the document has no such path",
        " the document has no DELETE on /users/me",
        " the status 201 is not documented; the document has 200",
        " the content type is text/html; the document has application/json",
        " an object is not of type \"array\"",
    ];
    assert_eq!(found(&root, &wrong), expected);
}

#[test]
fn a_parents_discriminator_leads_to_the_schema_that_builds_on_it() {
    let pet = json!({"$ref": "#/definitions/Pet"});
    let definitions =
        json!({"Pet": {"discriminator": "kind"}, "Cat": {"allOf": [pet, {"required": ["lives"]}]}});
    let root = json!({"swagger": "2.0", "definitions": definitions, "paths": {"/a": {"get": {"responses": {"200": {"schema": pet}}}}}});
    let calls = ["Cat", "Pet"].map(|kind| call("GET", "/a", 200, &json!({"kind": kind})));
    assert_eq!(found(&root, &calls), ["/lives the required property \"lives\" is missing"]);
}
