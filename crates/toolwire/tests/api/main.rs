//! The library's behaviour, through its public API. One binary, because linking is the slow part.

#![allow(clippy::unwrap_used, reason = "a helper's panic is its test's failure")]

mod support;

mod apis;
mod bounded;
mod check;
mod choosing;
mod clients;
mod driver;
mod exchange_answers;
mod exchange_deferred;
mod exchange_demands;
mod exchange_edges;
mod exchange_items;
mod exchange_outputs;
mod exchange_pieces;
mod exchange_places;
mod exchange_requests;
mod exchange_retries;
mod exchange_search;
mod exchange_stand_ins;
mod exchange_streams;
mod exchange_text;
mod feedback;
mod frameworks;
mod history;
mod json;
mod laws;
mod layout;
mod lowerings;
mod model_facts;
#[cfg(feature = "openapi")]
mod openapi;
#[cfg(feature = "openapi")]
mod openapi_requests;
mod partial;
mod reference;
mod repair_calls;
mod repair_syntax;
mod repair_values;
mod replies;
mod reported_schemas;
mod responses;
mod responses_distrusted;
mod results;
mod schemas;
mod shorthand;
mod targets;
mod text_calls;
mod toolbox;
mod tools;
mod translation_answers;
mod translation_requests;
mod translation_state;
mod validation;
