//! What counts as a credential, and how it is hidden.

use toolwire_http::Secrets;

const KEY: &str = "Zk3v9QpL2xWm8RtY5uHn7BcD4eFg";

fn is_hidden(name: &str, value: &str) -> bool {
    let mut secrets = Secrets::default();
    secrets.add_found(name, value);
    secrets.hide(&format!("It is {value}.")).contains("[redacted]")
}

#[test]
fn a_credential_is_known_by_a_whole_word_of_its_name() {
    let names = "Authorization X-Api-Key apiKey APIKEY api_key2 PGPASSWORD GITHUB_PAT sig \
        X-Auth-Token TOKEN_FOR_SHOP X-Session-Id client_secret x-functions-key X-Project-Token \
        X-Project-Secret X-Group-Password DB_PW PASSWORD_PROD";
    for name in names.split(' ') {
        assert!(is_hidden(name, "swordfish"), "{name}");
    }
    let names = "X-Assignee author X-Design-File X-Monkeys keyword passenger X-Project-Key sort_key \
        X-Auth-Type X-Token-Limit max_tokens X-Page-Token PWD X-Auth-Login X-Auth-Role";
    for name in names.split(' ') {
        assert!(!is_hidden(name, "checkout"), "{name}");
    }
}

#[test]
fn a_credential_is_known_by_its_scheme_or_its_look() {
    let keys = [
        KEY,
        "Bearer swordfish",
        "Token ab12-cd34",
        "Basic dXNlcjpodW50ZXIy",
        "3f2b8c1e-7a4d-4e9b-b6c2-91d0a5e8f734",
        "9b74c9897bac770ffc029102a200c5de",
        "sk-abcdefghijklmnop",
        "postgres://app:hunter2@db/shop",
    ];
    for key in keys {
        assert!(is_hidden("X-Upstream", key), "{key}");
    }
    let words = [
        "Basic tier",
        "eu-north-1",
        "prod-k8s-eu1-a2b",
        "s3-logs-2024q1-eu1",
        "claude-3-5-sonnet-20241022",
        "MyLongCamelCaseProjectName",
        "repos,issues,pull_requests",
        "2026-12-31",
        "https://example.org/docs",
    ];
    for word in words {
        assert!(!is_hidden("X-Upstream", word), "{word}");
    }
    assert!(!is_hidden("X-Workspace-Id", KEY) && !is_hidden("X-Api-Key", "demo"));
    assert!(is_hidden("X-Vault-Secret-Id", KEY) && !is_hidden("X-Jira-Key", "SHOP"));
    assert!(!is_hidden("PYTHONPATH", "/nix/store/0c7c96gikmzv87i7lv3vq5s1cmfjd6zf-a/lib"));
}

#[test]
fn a_credential_is_found_inside_a_larger_value() {
    for (name, value) in [
        ("X-Connection", "Server=h;User Id=sa;Password=swordfish"),
        ("X-Config", r#"{"region": "north", "apiKey": "swordfish"}"#),
        ("Authorization", "Token token=swordfish"),
        ("Authorization", "Basic c3dvcmRmaXNoOg=="),
        ("Cookie", "region=north; sid=swordfish"),
    ] {
        let mut secrets = Secrets::default();
        secrets.add_found(name, value);
        assert_eq!(secrets.hide("swordfish north"), "[redacted] north", "{value}");
    }
}

#[test]
fn a_secret_is_hidden_however_it_is_escaped_and_a_short_one_only_as_a_word() {
    let mut secrets = Secrets::default();
    secrets.add_from_url("https://ann:p%40ss%2Fw0rd@example.org/?token=reed&author=reader");
    assert_eq!(
        secrets.hide(r"p@ss/w0rd p%2540ss%2fw0rd p&#64;ss\/w0rd reed freed reader ann"),
        "[redacted] [redacted] [redacted] [redacted] freed reader ann"
    );
}

#[test]
fn a_quotation_has_no_part_of_a_secret() {
    let mut secrets = Secrets::default();
    secrets.add(KEY);
    let cut = format!("the key {}... is wrong", &KEY[..10]);
    assert_eq!(secrets.hide_every_part(&cut), "the key [redacted]... is wrong");
}
