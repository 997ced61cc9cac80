//! Finds what a reference points at, inside its own document.

use fluent_uri::{Iri, IriRef};
use foldhash::HashMap;

use super::keyword::subschemas;
use super::{Draft, Name};
use crate::diagnostics::{ChangeCode, Error, ErrorCode, Log};
use crate::json::Value;
use crate::limits;
use crate::util::{Span, Text, did_you_mean, unescape_step};

/// The resources with dynamic anchors that were entered on the way to a node, outermost first.
pub(super) type Scope = Vec<usize>;

/// The root, or a subschema with an `$id`.
struct Resource<'a> {
    uri: String,
    schema: &'a Value,
    anchors: HashMap<&'a str, &'a Value>,
    /// `$recursiveAnchor` is stored under the empty name.
    dynamic_anchors: HashMap<&'a str, &'a Value>,
}

pub(super) struct Resolver<'a> {
    /// The document before mending: a pointer may lead through a keyword that mending has moved.
    written: &'a Value,
    draft: Draft,
    resources: Vec<Resource<'a>>,
    /// A key index for each large object, by its address, so that resolving many references into
    /// many definitions takes linear time.
    indexes: HashMap<usize, HashMap<&'a str, &'a Value>>,
}

const DOCUMENT_URI: &str = "toolwire:/document";

impl<'a> Resolver<'a> {
    pub(super) fn new(mended: &'a Value, written: &'a Value, draft: Draft) -> Self {
        let mut resolver =
            Self { written, draft, resources: Vec::new(), indexes: HashMap::default() };
        let uri = resolver.id_of(mended).and_then(|id| join(DOCUMENT_URI, id.0));
        resolver.add_resource(uri.unwrap_or_else(|| DOCUMENT_URI.into()), mended);
        resolver.index(mended, 0);
        resolver
    }

    /// A schema's `$id`, split at `#`.
    fn id_of(&self, schema: &'a Value) -> Option<(&'a str, &'a str)> {
        let id = schema.get(self.draft.id_keyword())?.as_str()?;
        let is_ignored = self.draft.ignores_ref_siblings() && schema.has("$ref");
        (!is_ignored).then(|| id.split_once('#').unwrap_or((id, "")))
    }

    fn add_resource(&mut self, uri: String, schema: &'a Value) -> usize {
        let (anchors, dynamic_anchors) = Default::default();
        self.resources.push(Resource { uri, schema, anchors, dynamic_anchors });
        self.resources.len() - 1
    }

    fn index(&mut self, schema: &'a Value, mut resource: usize) {
        let (address, old_anchor) = self.id_of(schema).unwrap_or_default();
        if !address.is_empty()
            && !std::ptr::eq(schema, self.resources[0].schema)
            && let Some(uri) = join(&self.resources[resource].uri, address)
        {
            resource = self.add_resource(uri, schema);
        }
        let name = |keyword| schema.get(keyword).and_then(Value::as_str);
        let is_recursive = schema.get("$recursiveAnchor").and_then(Value::as_bool) == Some(true);
        let Resource { anchors, dynamic_anchors, .. } = &mut self.resources[resource];
        let old_anchor = Some(old_anchor).filter(|anchor| !anchor.is_empty());
        for anchor in [old_anchor, name("$anchor"), name("$dynamicAnchor")].into_iter().flatten() {
            anchors.entry(anchor).or_insert(schema);
        }
        for anchor in [name("$dynamicAnchor"), is_recursive.then_some("")].into_iter().flatten() {
            dynamic_anchors.entry(anchor).or_insert(schema);
        }
        let components = schema.get("components").and_then(|c| c.get("schemas"));
        let components = components.map(Value::members).unwrap_or_default().iter().map(|(_, s)| s);
        for child in subschemas(schema).map(|(_, child)| child).chain(components) {
            self.index(child, resource);
        }
    }

    pub(super) fn has_one_resource(&self) -> bool {
        self.resources.len() == 1
    }

    fn resource_around(&self, span: Span) -> usize {
        self.resources.iter().rposition(|r| r.schema.span.contains(span)).unwrap_or_default()
    }

    /// The scope inside the resource that holds `span`.
    pub(super) fn enter(&self, scope: &Scope, span: Span) -> Scope {
        let resource = self.resource_around(span);
        let matters = resource != 0 && !self.resources[resource].dynamic_anchors.is_empty();
        let entered = (matters && !scope.contains(&resource)).then_some(resource);
        scope.iter().copied().chain(entered).collect()
    }

    /// Finds the target of the reference at `span`, and its name. `scope` is given only for a
    /// dynamic reference.
    pub(super) fn resolve(
        &mut self,
        reference: &Text,
        span: Span,
        scope: Option<&Scope>,
        log: &mut Log,
    ) -> Result<(&'a Value, Name), Error> {
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let fragment = &*percent_encoding::percent_decode_str(fragment).decode_utf8_lossy();
        let resource = self.resource_at(address, span).ok_or_else(|| {
            let message =
                format!("`{reference}` is in another document, and references are never fetched");
            let advice = "copy its target into `$defs`".to_owned();
            Error::new(ErrorCode::RemoteRef, message).suggest(advice)
        })?;
        let mut found = self.find(resource, fragment);
        if let Some(scope) = scope
            && self.resources[resource].dynamic_anchors.contains_key(fragment)
        {
            let anchor =
                |outer: &usize| self.resources[*outer].dynamic_anchors.get(fragment).copied();
            found = [0].iter().chain(scope).find_map(anchor).or(found);
        }
        if found.is_none() && address.is_empty() {
            found = self.find_nearby(fragment, span);
            if found.is_some() {
                log.note(
                    ChangeCode::Mended,
                    span,
                    "a reference from the root of an embedded schema",
                );
            }
        }
        if found.is_none()
            && let Some(other) = under_other_name(fragment)
            && let Some(target) = self.find(resource, &other)
        {
            log.note(
                ChangeCode::Mended,
                span,
                "a reference that mixes up `$defs` and `definitions`",
            );
            found = Some(target);
        }
        let Some(target) = found else {
            let suggestion = self.nearest(resource, fragment);
            let message = format!("`{reference}` points at nothing");
            return Err(Error::new(ErrorCode::DanglingRef, message).suggest(suggestion));
        };
        Ok((target, name_of(address, fragment)))
    }

    fn resource_at(&self, address: &str, span: Span) -> Option<usize> {
        let here = self.resource_around(span);
        if address.is_empty() {
            return Some(here);
        }
        let uri = join(&self.resources[here].uri, address)?;
        self.resources.iter().position(|resource| resource.uri == uri)
    }

    fn find(&mut self, resource: usize, fragment: &str) -> Option<&'a Value> {
        let Resource { schema, anchors, .. } = &self.resources[resource];
        if !fragment.is_empty() && !fragment.starts_with('/') {
            return anchors.get(fragment).copied();
        }
        let as_written = (resource == 0).then_some(self.written);
        self.follow(schema, fragment).or_else(|| self.follow(as_written?, fragment))
    }

    /// Resolves a pointer that fails from its own resource. Generators paste one schema into
    /// another, `$defs` and all, or put an `id` on every node. Either way the pointer was meant
    /// from the nearest enclosing schema where it resolves.
    fn find_nearby(&mut self, pointer: &str, span: Span) -> Option<&'a Value> {
        let holder = |schema: &&'a Value| {
            subschemas(schema).map(|(_, child)| child).find(|child| child.span.contains(span))
        };
        let around: Vec<&Value> =
            std::iter::successors(Some(self.resources[0].schema), holder).collect();
        let is_to_definition = ["/$defs/", "/definitions/"].iter().any(|p| pointer.starts_with(p));
        let starts = if is_to_definition { &around[..] } else { &around[..1] };
        starts.iter().rev().find_map(|schema| self.follow(schema, pointer))
    }

    fn follow(&mut self, start: &'a Value, pointer: &str) -> Option<&'a Value> {
        if !pointer.is_empty() && !pointer.starts_with('/') {
            return None;
        }
        pointer.split('/').skip(1).map(unescape_step).try_fold(start, |value, step| {
            match (value.as_array(), value.members()) {
                (Some(items), _) => items.get(step.parse::<usize>().ok()?),
                (_, members) if members.len() > limits::SHORT_LIST => {
                    let build =
                        || members.iter().map(|(key, child)| (key.as_str(), child)).collect();
                    self.indexes.entry(value.address()).or_insert_with(build).get(&*step).copied()
                }
                _ => value.get(&step),
            }
        })
    }

    fn nearest(&mut self, resource: usize, fragment: &str) -> Option<String> {
        let schema = self.resources[resource].schema;
        let Some((parent, last)) = fragment.rsplit_once('/') else {
            let mut anchors: Vec<&str> = self.resources[resource].anchors.keys().copied().collect();
            anchors.sort_unstable();
            return did_you_mean(fragment, anchors);
        };
        [parent, "/$defs", "/definitions", "/components/schemas"].into_iter().find_map(|place| {
            let names = self.follow(schema, place)?.members().iter().map(|(name, _)| name.as_str());
            Some(did_you_mean(last, names)?.replacen('`', &format!("`#{place}/"), 1))
        })
    }
}

/// Swaps `$defs` and `definitions` in a pointer. Converters rename that keyword, and forget to
/// update the references into it.
fn under_other_name(pointer: &str) -> Option<String> {
    let swapped = |from, to| Some(format!("{to}{}", pointer.strip_prefix(from)?));
    swapped("/definitions/", "/$defs/").or_else(|| swapped("/$defs/", "/definitions/"))
}

fn join(base: &str, reference: &str) -> Option<String> {
    let absolute = IriRef::parse(reference).ok()?.resolve_against(&Iri::parse(base).ok()?).ok()?;
    Some(absolute.normalize().into_string())
}

fn name_of(address: &str, fragment: &str) -> Name {
    let mut steps = fragment.rsplit('/');
    let (last, parent) = (steps.next().unwrap_or_default(), steps.next());
    let text = match (last, address.rsplit(['/', ':']).next().unwrap_or_default()) {
        ("", "") => "Root".into(),
        ("", file) => Text::copy(file.trim_end_matches(".json")),
        _ => Text::copy(&unescape_step(last)),
    };
    let is_definition = match parent {
        Some(parent) => matches!(parent, "$defs" | "definitions" | "schemas"),
        None => !address.is_empty() || !fragment.is_empty(),
    };
    Name { text, is_definition }
}
