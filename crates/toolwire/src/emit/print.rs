//! Writes a schema's keywords as compact JSON.

use std::mem;

use super::{Content, Emitter, Node};
use crate::json::write_string;
use crate::plan::WireId;
use crate::schema::Types;

impl<'a> Emitter<'a> {
    pub(super) fn print(&mut self, node: Node<'a>) {
        self.out.push('{');
        if node.types != Types::ALL {
            self.out.push_str(r#""type":"#);
            self.types(node.types);
            self.out.push(',');
        }
        if let Some(description) = &node.description {
            self.out.push_str(r#""description":"#);
            write_string(&mut self.out, description);
            self.out.push(',');
        }
        for index in node.first..self.keywords.len() {
            let keyword = self.keywords[index].0;
            // Joined branches may repeat an annotation of their union, which comes last and wins.
            if self.keywords[index + 1..].iter().all(|(later, _)| *later != keyword) {
                let content = mem::replace(&mut self.keywords[index].1, Content::Flag(false));
                self.key(keyword);
                self.content(content);
                self.out.push(',');
            }
        }
        self.keywords.truncate(node.first);
        self.close('}');
    }

    fn content(&mut self, content: Content<'a>) {
        match content {
            Content::Flag(flag) => self.out.push_str(if flag { "true" } else { "false" }),
            Content::Value(value) => value.write_to(&mut self.out),
            Content::Values(values) => self.list(values, |this, one| one.write_to(&mut this.out)),
            Content::Schema(id) => self.schema(id),
            Content::Schemas(ids) => self.list(ids, |this, id| this.schema(*id)),
            Content::Branches { all, mut null, mut lead } => {
                let skipped = null;
                self.list(all.iter().filter(|&&id| Some(id) != skipped), |this, &id| {
                    let mut node = this.node(id);
                    this.mark_nullable(null.take());
                    let own = mem::replace(&mut node.description, lead.take());
                    node.describe(own);
                    this.print(node);
                });
            }
            Content::Properties(object) => {
                self.map(object.fields.rows().iter().map(|(name, field)| (&**name, field.node)));
            }
            Content::Names(object) => self.names(object.fields.names().map(|name| &**name)),
            Content::RequiredNames(object) => {
                let required = object.fields.rows().iter().filter(|(_, field)| field.is_required);
                self.names(required.map(|(name, _)| &**name));
            }
            Content::Reference(id) => {
                write_string(&mut self.out, &format!("#/$defs/{}", self.names[&id]));
            }
            Content::WrappedReference(id) => {
                self.out.push_str(r#"[{"$ref":"#);
                self.content(Content::Reference(id));
                self.out.push_str("}]");
            }
            Content::Definitions => {
                self.map(self.plan.definitions.iter().map(|(name, id)| (&**name, *id)));
            }
        }
    }

    fn schema(&mut self, id: WireId) {
        let node = self.node(id);
        self.print(node);
    }

    fn types(&mut self, types: Types) {
        if types.is_one() {
            self.out.push_str(types.quoted_name());
        } else {
            self.list(types.each(), |this, (_, one)| this.out.push_str(one.quoted_name()));
        }
    }

    fn names(&mut self, names: impl Iterator<Item = &'a str>) {
        self.list(names, |this, name| write_string(&mut this.out, name));
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut each: impl FnMut(&mut Self, T)) {
        self.out.push('[');
        for item in items {
            each(self, item);
            self.out.push(',');
        }
        self.close(']');
    }

    fn map(&mut self, schemas: impl Iterator<Item = (&'a str, WireId)>) {
        self.out.push('{');
        for (name, id) in schemas {
            self.key(name);
            self.schema(id);
            self.out.push(',');
        }
        self.close('}');
    }

    fn key(&mut self, name: &str) {
        write_string(&mut self.out, name);
        self.out.push(':');
    }

    /// Every child ends with a comma, and the last one's makes way for the bracket.
    fn close(&mut self, bracket: char) {
        if self.out.ends_with(',') {
            self.out.pop();
        }
        self.out.push(bracket);
    }
}
