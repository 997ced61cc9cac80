//! An OpenAPI document in several files.

use std::fs;

use serde_json::json;
use tempfile::TempDir;

use crate::support::run;

#[test]
fn references_are_followed_inside_the_document_s_folder_only() {
    let folder = TempDir::new().unwrap();
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    let posting = |name: &str, file: &str| json!({"post": {"operationId": name, "requestBody": {"content": {"application/json": {"schema": {"$ref": file}}}}}});
    let outside = folder.path().join("private.json");
    let paths = json!({
        "/pets": {"$ref": "paths/pets.yaml"},
        "/up": posting("up", "../private.json"),
        "/absolute": posting("absolute", outside.to_str().unwrap()),
        "/linked": posting("linked", "link.json"),
        "/remote": posting("remote", "https://example.org/a.json"),
        "/missing": posting("missing", "gone.json"),
    });
    let components = json!({"schemas": {"Age": {"type": "integer"}}});
    write(
        "api/main.json",
        &json!({"openapi": "3.1.0", "paths": paths, "components": components}).to_string(),
    );
    write("api/paths/pets.yaml", &posting("add", "../schemas/my%20pet.yaml#/Pet").to_string());
    write(
        "api/schemas/my pet.yaml",
        "Pet:\n  type: object\n  properties:\n    age: {$ref: '../main.json#/components/schemas/Age'}\n    mother: {$ref: '#/Pet'}\n",
    );
    write("private.json", r#"{"type": "string", "description": "hunter2"}"#);
    #[cfg(unix)]
    std::os::unix::fs::symlink(&outside, folder.path().join("api/link.json")).unwrap();

    let main = folder.path().join("api/main.json");
    let outcome = run(&["compile", main.to_str().unwrap(), "-t", "anthropic"], "");
    let tools = outcome.json();
    assert_eq!((tools.as_array().unwrap().len(), &tools[0]["name"]), (1, &json!("add")));
    assert_eq!(tools[0]["input_schema"]["$defs"]["Age"], json!({"type": "integer"}));
    assert_eq!(tools[0]["input_schema"]["properties"]["mother"], json!({"$ref": "#/$defs/Pet"}));
    assert_eq!(outcome.stderr.matches("error[remote-ref]").count(), 5, "{}", outcome.stderr);
    assert!(
        outcome.stderr.contains("outside the document's folder")
            && !outcome.stderr.contains("hunter2")
    );
}
