//! From arguments to HTTP requests.

use serde_json::{Value, json};
use toolwire::{Endpoint, Error, ErrorCode, HttpRequest, Json, OpenApi};

use crate::openapi::document;

fn request_to(api: &OpenApi, arguments: Value, endpoint: &Endpoint) -> Result<HttpRequest, Error> {
    api.operations()[0].request(&Json::from_value(&arguments).unwrap(), endpoint)
}

fn with_color(parameter: Value, color: Value) -> Result<HttpRequest, Error> {
    let path = if parameter["in"] == "path" { "/{color}" } else { "/" };
    let mut parameter = parameter;
    parameter["name"] = json!("color");
    let parameters = json!([parameter, {"name": "admin", "in": "query"}]);
    let api = document("3.1.0", json!({path: {"get": {"parameters": parameters}}}), json!({}));
    request_to(&api, json!({"color": color}), &Endpoint::new())
}

fn tail(request: Result<HttpRequest, Error>) -> String {
    request.unwrap().url().strip_prefix("https://example.org/v1/").unwrap().to_owned()
}

fn body(request: &HttpRequest) -> (&str, String) {
    (
        request.headers().next().unwrap().1,
        String::from_utf8_lossy(request.body().unwrap()).into_owned(),
    )
}

/// The table "Style Examples" of OpenAPI 3.1.1: a string, an array and an object.
#[test]
fn every_style_gives_the_specification_s_examples() {
    let table = [
        ("matrix", false, [";color=blue", ";color=blue,black,brown", ";color=R,100,G,200,B,150"]),
        (
            "matrix",
            true,
            [";color=blue", ";color=blue;color=black;color=brown", ";R=100;G=200;B=150"],
        ),
        ("label", false, [".blue", ".blue,black,brown", ".R,100,G,200,B,150"]),
        ("label", true, [".blue", ".blue.black.brown", ".R=100.G=200.B=150"]),
        ("simple", false, ["blue", "blue,black,brown", "R,100,G,200,B,150"]),
        ("simple", true, ["blue", "blue,black,brown", "R=100,G=200,B=150"]),
        ("form", false, ["?color=blue", "?color=blue,black,brown", "?color=R,100,G,200,B,150"]),
        (
            "form",
            true,
            ["?color=blue", "?color=blue&color=black&color=brown", "?R=100&G=200&B=150"],
        ),
        (
            "spaceDelimited",
            false,
            ["", "?color=blue%20black%20brown", "?color=R%20100%20G%20200%20B%20150"],
        ),
        (
            "pipeDelimited",
            false,
            ["", "?color=blue%7Cblack%7Cbrown", "?color=R%7C100%7CG%7C200%7CB%7C150"],
        ),
        ("deepObject", true, ["", "", "?color%5BR%5D=100&color%5BG%5D=200&color%5BB%5D=150"]),
    ];
    let values =
        [json!("blue"), json!(["blue", "black", "brown"]), json!({"R": 100, "G": 200, "B": 150})];
    for (style, explode, examples) in table {
        for (value, example) in
            values.iter().zip(examples).filter(|(_, example)| !example.is_empty())
        {
            let location = if example.starts_with('?') { "query" } else { "path" };
            assert_eq!(
                tail(with_color(
                    json!({"in": location, "style": style, "explode": explode}),
                    value.clone()
                )),
                example
            );
        }
    }
    assert_eq!(tail(with_color(json!({"in": "path", "style": "matrix"}), json!(""))), ";color");
    assert_eq!(
        tail(with_color(json!({"in": "query", "content": {"application/json": {}}}), json!([1]))),
        "?color=%5B1%5D"
    );
}

#[test]
fn a_model_s_text_stays_data() {
    let [path, query, header, cookie] =
        ["path", "query", "header", "cookie"].map(|location| json!({"in": location}));
    assert_eq!(tail(with_color(path.clone(), json!("@a/b?c#d%2e"))), "%40a%2Fb%3Fc%23d%252e");
    let reserved = json!({"in": "query", "allowReserved": true});
    assert_eq!(tail(with_color(reserved, json!("a/b&admin=1#"))), "?color=a/b%26admin%3D1%23");
    let cookies = with_color(cookie, json!("a; admin=1")).unwrap();
    assert_eq!(cookies.headers().collect::<Vec<_>>(), [("Cookie", "color=a%3B%20admin%3D1")]);

    let listed = json!({"in": "query", "schema": {"properties": {"R": {}}}});
    let refused = [
        (&path, json!("..")),
        (&path, json!(".")),
        (&path, json!("")),
        (&path, json!("a/../../b")),
        (&header, json!("a\r\nHost: b")),
        (&query, json!({"admin": 1})),
        (&query, json!({"key": 1})),
        (&listed, json!({"G": 1})),
    ];
    for (parameter, color) in refused {
        assert_eq!(
            with_color(parameter.clone(), color).unwrap_err().problems()[0].path(),
            "/color"
        );
    }
}

#[test]
fn the_endpoint_gives_the_server_and_the_credentials() {
    let server =
        json!({"url": "https://{region}.example.org", "variables": {"region": {"default": "eu"}}});
    let api = document("3.1.0", json!({"/a?beta=true": {"get": {"servers": [server]}}}), json!({}));
    let url = |endpoint: Endpoint| request_to(&api, json!({}), &endpoint).unwrap().url().to_owned();
    assert_eq!(url(Endpoint::new()), "https://eu.example.org/a?beta=true");
    assert_eq!(
        url(Endpoint::new().variable("region", "us").query("key", "a b")),
        "https://us.example.org/a?beta=true&key=a%20b"
    );

    let relative =
        document("3.1.0", json!({"/a": {"servers": [{"url": "/v2"}], "get": {}}}), json!({}));
    assert_eq!(
        request_to(&relative, json!({}), &Endpoint::new()).unwrap_err().code(),
        ErrorCode::NoServer
    );
    let request = request_to(
        &relative,
        json!({}),
        &Endpoint::new().base_url("http://localhost:1/").header("X-Key", "secret"),
    )
    .unwrap();
    assert_eq!(
        (format!("{request:?}"), request.headers().next()),
        ("GET http://localhost:1/v2/a".into(), Some(("X-Key", "secret")))
    );
}

#[test]
fn each_kind_of_body_is_written_as_its_media_type() {
    let send = |media_type: &str, schema: Value, arguments: Value| {
        let post =
            json!({"requestBody": {"required": true, "content": {media_type: {"schema": schema}}}});
        request_to(
            &document("3.0.3", json!({"/{id}": {"post": post}}), json!({})),
            arguments,
            &Endpoint::new(),
        )
        .unwrap()
    };
    let fields =
        json!({"properties": {"tags": {}, "file": {"type": "string", "format": "binary"}}});
    assert_eq!(
        body(&send("*/*", fields.clone(), json!({"id": 1, "tags": null}))),
        ("application/json", r#"{"tags":null}"#.into())
    );
    assert_eq!(
        body(&send("application/json", json!({"type": "array"}), json!({"id": 1, "body": [1]}))).1,
        "[1]"
    );
    assert_eq!(
        body(&send("text/csv", json!({}), json!({"id": 1, "body": "a,b"}))),
        ("text/csv", "a,b".into())
    );
    assert_eq!(
        body(&send("application/zip", json!({}), json!({"id": 1, "body": "data:;base64,UEs="}))).1,
        "PK"
    );
    let form = send(
        "application/x-www-form-urlencoded",
        fields.clone(),
        json!({"id": 1, "tags": ["a b", "&"]}),
    );
    assert_eq!(body(&form).1, "tags=a%20b&tags=%26");

    let upload = send(
        "multipart/form-data",
        fields,
        json!({"id": 1, "tags": [{"a": 1}], "file": "data:text/csv;name=..%2Fa%22.csv;base64,YSxi"}),
    );
    let (media_type, text) = body(&upload);
    let expected = "--B\nContent-Disposition: form-data; name=\"tags\"\nContent-Type: application/json\n\n{\"a\":1}\n\
        --B\nContent-Disposition: form-data; name=\"file\"; filename=\"a%22.csv\"\nContent-Type: text/csv\n\na,b\n--B--\n";
    assert_eq!(
        text.replace(media_type.split_once("boundary=").unwrap().1, "B"),
        expected.replace('\n', "\r\n")
    );
}

#[test]
fn swagger_has_collection_formats_and_form_parameters() {
    let list = |name: &str, location: &str| json!({"name": name, "in": location, "type": "array", "items": {}, "collectionFormat": name});
    let parameters = [
        list("csv", "query"),
        list("ssv", "query"),
        list("tsv", "query"),
        list("multi", "query"),
        list("pipes", "formData"),
    ];
    let swagger = json!({"swagger": "2.0", "host": "example.org", "basePath": "/v1", "paths": {"/": {"post": {"parameters": parameters}}}});
    let arguments = ["csv", "ssv", "tsv", "multi", "pipes"]
        .into_iter()
        .map(|name| (name, json!([1, 2])))
        .collect();
    let request =
        request_to(&OpenApi::parse(swagger.to_string()).unwrap(), arguments, &Endpoint::new());
    assert_eq!(body(request.as_ref().unwrap()).1, "pipes=1%7C2");
    assert_eq!(tail(request), "?csv=1,2&ssv=1%202&tsv=1%092&multi=1&multi=2");
}

#[test]
fn a_generator_s_own_notation_in_a_path_is_read_where_the_parameter_is_declared() {
    let cases = [("/u/:id", "u/a%2Fb"), ("/{+id}:get", "a%2Fb:get"), ("/:all/{id}", ":all/a%2Fb")];
    for (path, expected) in cases {
        let operation = json!({"get": {"parameters": [{"name": "id", "in": "path"}]}});
        let api = document("3.1.0", json!({path: operation}), json!({}));
        assert_eq!(tail(request_to(&api, json!({"id": "a/b"}), &Endpoint::new())), expected);
    }
}

#[test]
fn a_framework_s_notation_in_a_path_is_a_parameter() {
    let sent = |path: &str, arguments| {
        tail(request_to(
            &document("3.0.3", json!({path: {"get": {}}}), json!({})),
            arguments,
            &Endpoint::new(),
        ))
    };
    for path in
        ["/a/:id", "/a/{id?}", "/a/{id:[0-9]{1,3}}", "/a/{id=items/*}", "/a/{*id}", "/a/<int:id>"]
    {
        assert_eq!(sent(path, json!({"id": "7"})), "a/7", "{path}");
    }
    assert_eq!(sent("/a/{id?}", json!({})), "a");
    assert_eq!(sent("/a/:from-:to.:as", json!({"from": "1", "to": "2", "as": "csv"})), "a/1-2.csv");
    assert_eq!(sent("/a/{id}:undelete", json!({"id": "7"})), "a/7:undelete");
}

#[test]
fn accept_names_the_operation_s_own_media_type() {
    let content = json!({"text/csv": {}, "application/vnd.shop.v2+json": {}});
    let responses =
        json!({"200": {"content": content}, "400": {"content": {"application/problem+json": {}}}});
    let api = document("3.1.0", json!({"/": {"get": {"responses": responses}}}), json!({}));
    let accepted = |endpoint: Endpoint| {
        let request = request_to(&api, json!({}), &endpoint).unwrap();
        let own = request.headers().filter(|(name, _)| name.eq_ignore_ascii_case("accept"));
        own.map(|(_, value)| value.to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(accepted(Endpoint::new()), ["application/vnd.shop.v2+json"]);
    assert_eq!(accepted(Endpoint::new().header("accept", "text/csv")), ["text/csv"]);
}

#[test]
fn a_file_as_openapi_3_1_writes_it_is_uploaded() {
    for file in [json!({}), json!({"type": "string", "contentMediaType": "image/png"})] {
        let content = json!({"multipart/form-data": {"schema": {"type": "object", "properties": {"photo": file}}}});
        let api = document(
            "3.1.0",
            json!({"/": {"post": {"requestBody": {"content": content}}}}),
            json!({}),
        );
        let request = request_to(
            &api,
            json!({"photo": "data:image/png;name=a.png;base64,UE5H"}),
            &Endpoint::new(),
        );
        let sent = body(&request.unwrap()).1;
        assert!(sent.contains("filename=\"a.png\"") && sent.contains("\r\n\r\nPNG\r\n"), "{sent}");
    }
}

#[test]
fn openapi_3_2_is_read_or_refused_by_name() {
    let form = json!({"application/x-www-form-urlencoded": {"schema": {"type": "object", "properties": {"a": {"type": "string"}}}}});
    let parameters = json!([{"name": "filter", "in": "querystring", "content": form}]);
    let paths = json!({"/": {"additionalOperations": {"PURGE": {"parameters": parameters}}}});
    let request = request_to(
        &document("3.2.0", paths, json!({})),
        json!({"filter": {"a": "b c"}}),
        &Endpoint::new(),
    );
    assert_eq!(request.as_ref().unwrap().method(), "PURGE");
    assert_eq!(tail(request), "?a=b%20c");

    let stream = json!({"content": {"application/jsonl": {"itemSchema": {"type": "object"}}}});
    let api = document("3.2.0", json!({"/": {"post": {"requestBody": stream}}}), json!({}));
    let error = api.tools().compile(&"openai".parse().unwrap()).errors()[0].clone();
    assert!(
        error.code() == ErrorCode::InvalidOperation && error.message().contains("`itemSchema`")
    );
}

#[test]
fn an_answer_is_read_in_its_declared_charset() {
    let result =
        toolwire::ToolResult::from_http(200, "text/plain; charset=\"ISO-8859-1\"", b"Troms\xf8");
    assert!(result.to_mcp().to_string().contains("Tromsø"));
}
