//! Python values to JSON. The standard library's encoder can overflow the C stack, and refuses
//! long integers.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use serde_json::Number;
use toolwire::bindings::{Container, Printer, Sink};

use crate::errors::Error;

/// Above every limit of the library's, which has the last word.
const DEEPEST: usize = 200;
const MOST_BYTES: usize = 256 << 20;
/// What any value counts for, so that lists which share their items cannot fill the memory.
const VALUE_BYTES: usize = 16;

/// `convert` turns any other object into something simpler, or raises.
#[pyfunction]
pub(crate) fn dump(value: &Bound<'_, PyAny>, convert: &Bound<'_, PyAny>) -> PyResult<String> {
    let mut printer = Printer::with_capacity(1000);
    pour(value, convert, &mut printer, |_, _| {})?;
    Ok(printer.finish())
}

/// `keep` gets each `str` of no subclass, which a result may share, once `out` has its text.
pub(crate) fn pour<'py, S: Sink>(
    value: &Bound<'py, PyAny>,
    convert: &Bound<'py, PyAny>,
    out: &mut S,
    keep: impl FnMut(&S, Bound<'py, PyString>),
) -> PyResult<()> {
    Dumper { out, convert, keep, bytes: 0 }.value(value, 0)
}

struct Dumper<'a, 'py, S, K> {
    out: &'a mut S,
    convert: &'a Bound<'py, PyAny>,
    keep: K,
    bytes: usize,
}

impl<'py, S: Sink, K: FnMut(&S, Bound<'py, PyString>)> Dumper<'_, 'py, S, K> {
    /// Most values are strings, which are worth sparing the call.
    fn child(&mut self, value: Bound<'py, PyAny>, depth: usize) -> PyResult<()> {
        match value.cast_into_exact::<PyString>() {
            Ok(string) => self.exact(string, S::string),
            Err(other) => self.value(&other.into_inner(), depth + 1),
        }
    }

    fn value(&mut self, value: &Bound<'py, PyAny>, depth: usize) -> PyResult<()> {
        self.count(VALUE_BYTES)?;
        if depth > DEEPEST {
            return Err(endless());
        }
        // A subclass may keep its order elsewhere, so it is left to `convert`.
        if let Ok(dict) = value.cast_exact::<PyDict>() {
            self.members(dict, depth)
        } else if let Ok(list) = value.cast_exact::<PyList>() {
            self.items(list.iter().map(Ok), depth)
        } else if let Ok(flag) = value.cast_exact::<PyBool>() {
            self.out.flag(flag.is_true());
            Ok(())
        } else {
            self.other(value, depth)
        }
    }

    fn other(&mut self, value: &Bound<'py, PyAny>, depth: usize) -> PyResult<()> {
        if value.is_none() {
            self.out.null();
        } else if value.is_instance_of::<PyInt>() {
            self.copied(&digits(value)?, S::number)?;
        } else if let Ok(text) = value.cast::<PyString>() {
            self.copied(utf8(text)?, S::string)?;
        } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
            self.items(value.try_iter()?, depth)?;
        } else if let Some(number) =
            value.cast::<PyFloat>().ok().and_then(|float| Number::from_f64(float.value()))
        {
            self.copied(&number.to_string(), S::number)?;
        } else {
            self.value(&self.convert.call1((value,))?, depth + 1)?;
        }
        Ok(())
    }

    fn members(&mut self, dict: &Bound<'py, PyDict>, depth: usize) -> PyResult<()> {
        self.out.open(Container::Object);
        for (key, member) in dict {
            match key.cast_into_exact::<PyString>() {
                Ok(key) => self.exact(key, S::key)?,
                Err(other) => self.copied(utf8(&self.odd_key(other.into_inner())?)?, S::key)?,
            }
            self.child(member, depth)?;
        }
        self.out.close(Container::Object);
        Ok(())
    }

    fn odd_key(&self, key: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyString>> {
        // YAML readers make numbers of keys such as `200`.
        let is_simple = key.is_exact_instance_of::<PyInt>() || key.is_instance_of::<PyString>();
        let key = if is_simple { key } else { self.convert.call1((key,))? };
        match key.cast::<PyString>() {
            Ok(text) => Ok(text.clone()),
            Err(_) if key.is_instance_of::<PyInt>() => key.str(),
            Err(_) => Err(refusal("invalid-json", "a key has no form as a string")),
        }
    }

    fn items(
        &mut self,
        mut items: impl Iterator<Item = PyResult<Bound<'py, PyAny>>>,
        depth: usize,
    ) -> PyResult<()> {
        self.out.open(Container::Array);
        items.try_for_each(|item| self.child(item?, depth))?;
        self.out.close(Container::Array);
        Ok(())
    }

    fn exact(
        &mut self,
        string: Bound<'py, PyString>,
        write: impl Fn(&mut S, &str),
    ) -> PyResult<()> {
        let text = utf8(&string)?;
        self.count(VALUE_BYTES + text.len())?;
        write(self.out, text);
        (self.keep)(self.out, string);
        Ok(())
    }

    fn copied(&mut self, text: &str, write: impl Fn(&mut S, &str)) -> PyResult<()> {
        self.count(text.len())?;
        write(self.out, text);
        Ok(())
    }

    fn count(&mut self, bytes: usize) -> PyResult<()> {
        self.bytes += bytes;
        if self.bytes > MOST_BYTES { Err(endless()) } else { Ok(()) }
    }
}

fn utf8<'s>(string: &'s Bound<'_, PyString>) -> PyResult<&'s str> {
    string
        .to_str()
        .map_err(|_| refusal("invalid-encoding", "a string has half of a surrogate pair"))
}

fn digits(integer: &Bound<'_, PyAny>) -> PyResult<String> {
    if let Ok(small) = integer.extract::<i64>() {
        return Ok(small.to_string());
    }
    // Unlike an `int`, it prints any number of digits.
    integer.py().import("decimal")?.call_method1("Decimal", (integer,))?.str()?.extract()
}

fn endless() -> PyErr {
    refusal("limit-exceeded", "the value contains itself, or is too deep or too large")
}

fn refusal(code: &'static str, message: &'static str) -> PyErr {
    Error::new_err((message, code, None::<String>, None::<String>, message))
}
