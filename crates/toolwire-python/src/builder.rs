//! The pieces of a compiled schema to Python values.

use std::borrow::Cow;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyList, PyString};
use toolwire::bindings::{Container, Sink, Word};

use crate::input::Input;
use crate::load::load;
use crate::originals::Originals;

/// Fills a dict with the members of the object that it is given.
pub(crate) struct Builder<'a, 'py> {
    py: Python<'py>,
    words: &'py [Py<PyString>],
    input: &'a Input,
    originals: &'a Originals<'py>,
    root: Bound<'py, PyDict>,
    /// The containers that are open, outermost first.
    open: Vec<Open<'py>>,
    /// The last one that came, and any string before that.
    key: Cow<'a, Bound<'py, PyString>>,
    failure: Option<PyErr>,
}

enum Open<'py> {
    List(Bound<'py, PyList>),
    Dict(Bound<'py, PyDict>),
}

impl<'a, 'py: 'a> Builder<'a, 'py> {
    pub(crate) fn new(py: Python<'py>, input: &'a Input, originals: &'a Originals<'py>) -> Self {
        static WORDS: PyOnceLock<Vec<Py<PyString>>> = PyOnceLock::new();
        let intern = |word: Word| PyString::intern(py, word.as_str()).unbind();
        let words = WORDS.get_or_init(py, || Word::all().map(intern).collect());
        let (root, key) = (PyDict::new(py), Cow::Borrowed(words[0].bind(py)));
        Self { py, words, input, originals, root, open: Vec::with_capacity(16), key, failure: None }
    }

    pub(crate) fn finish(self) -> PyResult<Bound<'py, PyDict>> {
        self.failure.map_or(Ok(self.root), Err)
    }

    fn add(&mut self, value: &Bound<'py, PyAny>) {
        let outcome = match self.open.last() {
            Some(Open::Dict(dict)) => dict.set_item(&*self.key, value),
            Some(Open::List(list)) => list.append(value),
            None => Ok(()),
        };
        if let Err(failure) = outcome {
            self.failure = Some(failure);
        }
    }

    fn shared(&self, text: &str) -> Cow<'a, Bound<'py, PyString>> {
        let original = self.input.range_of(text).and_then(|range| self.originals.get(range));
        original.map_or_else(|| Cow::Owned(PyString::new(self.py, text)), Cow::Borrowed)
    }

    fn interned(&self, word: Word) -> &'py Bound<'py, PyString> {
        self.words[word as usize].bind(self.py)
    }
}

impl Sink for Builder<'_, '_> {
    fn null(&mut self) {
        self.add(self.py.None().bind(self.py));
    }

    fn flag(&mut self, flag: bool) {
        self.add(&PyBool::new(self.py, flag));
    }

    fn number(&mut self, text: &str) {
        let small = text.parse::<i64>().map(|small| small.into_bound_py_any(self.py));
        match small.unwrap_or_else(|_| load(self.py, text)) {
            Ok(number) => self.add(&number),
            Err(failure) => self.failure = Some(failure),
        }
    }

    fn string(&mut self, text: &str) {
        self.add(&self.shared(text));
    }

    fn key(&mut self, key: &str) {
        self.key = self.shared(key);
    }

    fn open(&mut self, container: Container) {
        let inner = if self.open.is_empty() {
            Open::Dict(self.root.clone())
        } else if container == Container::Object {
            let dict = PyDict::new(self.py);
            self.add(&dict);
            Open::Dict(dict)
        } else {
            let list = PyList::empty(self.py);
            self.add(&list);
            Open::List(list)
        };
        self.open.push(inner);
    }

    fn close(&mut self, _: Container) {
        self.open.pop();
    }

    fn word(&mut self, word: Word) {
        self.add(self.interned(word));
    }

    fn keyword(&mut self, word: Word) {
        self.key = Cow::Borrowed(self.interned(word));
    }
}
