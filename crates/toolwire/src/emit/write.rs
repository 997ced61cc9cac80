//! Hands a schema's keywords to the sink.

use std::mem;

use super::{Content, Emitter, Keyword, Node};
use crate::json::{Container, Sink, Word};
use crate::plan::WireId;
use crate::schema::Types;

impl<'a, S: Sink> Emitter<'a, S> {
    pub(super) fn write(&mut self, node: Node<'a>) {
        self.out.open(Container::Object);
        if node.types != Types::ALL {
            self.out.keyword(Word::Type);
            self.types(node.types);
        }
        if let Some(description) = &node.description {
            self.out.keyword(Word::Description);
            self.out.string(description);
        }
        for index in node.first..self.keywords.len() {
            let keyword = self.keywords[index].0;
            // Joined branches may repeat an annotation of their union, which comes last and wins.
            if self.keywords[index + 1..].iter().all(|(later, _)| *later != keyword) {
                match keyword {
                    Keyword::Common(word) => self.out.keyword(word),
                    Keyword::Other(key) => self.out.key(key),
                }
                let content = mem::replace(&mut self.keywords[index].1, Content::Flag(false));
                self.content(content);
            }
        }
        self.keywords.truncate(node.first);
        self.out.close(Container::Object);
    }

    fn content(&mut self, content: Content<'a>) {
        match content {
            Content::Flag(flag) => self.out.flag(flag),
            Content::Value(value) => value.pour(self.out),
            Content::Values(values) => self.list(values, |this, one| one.pour(this.out)),
            Content::Schema(id) => self.schema(id),
            Content::Schemas(ids) => self.list(ids, |this, id| this.schema(*id)),
            Content::Branches { all, mut null, mut lead } => {
                let skipped = null;
                self.list(all.iter().filter(|&&id| Some(id) != skipped), |this, &id| {
                    let mut node = this.node(id);
                    this.mark_nullable(null.take());
                    let own = mem::replace(&mut node.description, lead.take());
                    node.describe(own);
                    this.write(node);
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
            Content::Reference(id) => self.out.string(&["#/$defs/", self.names[&id]].concat()),
            Content::WrappedReference(id) => self.list([id], |this, id| {
                this.out.open(Container::Object);
                this.out.keyword(Word::Ref);
                this.content(Content::Reference(id));
                this.out.close(Container::Object);
            }),
            Content::Definitions => {
                self.map(self.plan.definitions.iter().map(|(name, id)| (&**name, *id)));
            }
        }
    }

    fn schema(&mut self, id: WireId) {
        let node = self.node(id);
        self.write(node);
    }

    fn types(&mut self, types: Types) {
        if types.is_one() {
            self.out.word(types.word());
        } else if (types - Types::NULL).is_one() {
            // Strict modes have this for every optional property.
            self.list([types - Types::NULL, Types::NULL], |this, one| this.out.word(one.word()));
        } else {
            self.list(types.each(), |this, (_, one)| this.out.word(one.word()));
        }
    }

    fn names(&mut self, names: impl Iterator<Item = &'a str>) {
        self.list(names, |this, name| this.out.string(name));
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut each: impl FnMut(&mut Self, T)) {
        self.out.open(Container::Array);
        items.into_iter().for_each(|item| each(self, item));
        self.out.close(Container::Array);
    }

    fn map(&mut self, schemas: impl Iterator<Item = (&'a str, WireId)>) {
        self.out.open(Container::Object);
        for (name, id) in schemas {
            self.out.key(name);
            self.schema(id);
        }
        self.out.close(Container::Object);
    }
}
