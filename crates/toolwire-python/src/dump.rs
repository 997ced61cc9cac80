//! Python values to JSON. The standard library's encoder can overflow the C stack, and refuses
//! long integers.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use serde_json::Number;
use serde_json::value::RawValue;
use toolwire::adapters::{INPUT_BYTES, SOURCE_NESTING};

use crate::errors::Error;

/// The deepest nesting. It is above the library's limits, so that the library reports the error.
const DEEPEST: usize = SOURCE_NESTING + 8;
/// The bytes that each value counts for on top of its text, so that lists which share their items
/// cannot fill the memory.
const VALUE_BYTES: usize = 16;

/// Writes a Python value as JSON. `convert` turns an object of any other type into something
/// simpler, or raises. If `is_lossy`, half of a surrogate pair is replaced, and not refused.
#[pyfunction]
pub(crate) fn dump(
    value: &Bound<'_, PyAny>,
    convert: &Bound<'_, PyAny>,
    is_lossy: bool,
) -> PyResult<String> {
    let mut dumper = Dumper { out: Vec::new(), convert, is_lossy, values: 0 };
    dumper.value(value, 0)?;
    String::from_utf8(dumper.out).map_err(not_json)
}

/// Like `dump`, for a source or for options, which may be or hold an SDK's objects.
pub(crate) fn dump_received(value: &Bound<'_, PyAny>) -> PyResult<Box<RawValue>> {
    static SIMPLIFY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let convert = SIMPLIFY.import(value.py(), "toolwire._json", "simplify_received")?;
    RawValue::from_string(dump(value, convert, false)?).map_err(not_json)
}

struct Dumper<'a, 'py> {
    out: Vec<u8>,
    convert: &'a Bound<'py, PyAny>,
    is_lossy: bool,
    values: usize,
}

impl<'py> Dumper<'_, 'py> {
    fn value(&mut self, value: &Bound<'py, PyAny>, depth: usize) -> PyResult<()> {
        self.values += 1;
        if depth > DEEPEST || self.out.len() + self.values * VALUE_BYTES > INPUT_BYTES {
            return Err(endless());
        }
        if let Ok(text) = value.cast::<PyString>() {
            self.string(text)?;
        // A subclass of `dict` may keep its order elsewhere, so it is left to `convert`.
        } else if let Ok(dict) = value.cast_exact::<PyDict>() {
            self.members(dict, depth)?;
        } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
            self.items(value, depth)?;
        } else if let Ok(flag) = value.cast::<PyBool>() {
            self.write(if flag.is_true() { "true" } else { "false" });
        } else if value.is_none() {
            self.write("null");
        } else if value.is_instance_of::<PyInt>() {
            self.write(&digits(value)?);
        } else if let Some(number) =
            value.cast::<PyFloat>().ok().and_then(|float| Number::from_f64(float.value()))
        {
            self.write(&number.to_string());
        } else {
            self.value(&self.convert.call1((value,))?, depth + 1)?;
        }
        Ok(())
    }

    fn members(&mut self, dict: &Bound<'py, PyDict>, depth: usize) -> PyResult<()> {
        self.write("{");
        for (index, (key, member)) in dict.iter().enumerate() {
            self.write(if index == 0 { "" } else { "," });
            self.string(&self.key(key)?)?;
            self.write(":");
            self.value(&member, depth + 1)?;
        }
        self.write("}");
        Ok(())
    }

    fn key(&self, key: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyString>> {
        // YAML readers make numbers of keys such as `200`.
        let is_simple = key.is_instance_of::<PyString>() || key.is_exact_instance_of::<PyInt>();
        let key = if is_simple { key } else { self.convert.call1((key,))? };
        match key.cast::<PyString>() {
            Ok(text) => Ok(text.clone()),
            Err(_) if key.is_instance_of::<PyInt>() => key.str(),
            Err(_) => Err(not_json("a key has no form as a string")),
        }
    }

    fn items(&mut self, items: &Bound<'py, PyAny>, depth: usize) -> PyResult<()> {
        self.write("[");
        for (index, item) in items.try_iter()?.enumerate() {
            self.write(if index == 0 { "" } else { "," });
            self.value(&item?, depth + 1)?;
        }
        self.write("]");
        Ok(())
    }

    fn string(&mut self, text: &Bound<'_, PyString>) -> PyResult<()> {
        let text = if self.is_lossy { text.to_string_lossy() } else { utf8(text)?.into() };
        serde_json::to_writer(&mut self.out, &text).map_err(not_json)
    }

    fn write(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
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
    // Unlike an `int`, a `Decimal` prints any number of digits.
    integer.py().import("decimal")?.call_method1("Decimal", (integer,))?.str()?.extract()
}

fn endless() -> PyErr {
    refusal("limit-exceeded", "the value contains itself, or is too deep or too large")
}

fn not_json(cause: impl ToString) -> PyErr {
    refusal("invalid-json", &cause.to_string())
}

fn refusal(code: &'static str, message: &str) -> PyErr {
    Error::new_err((message.to_owned(), code, None::<String>, None::<String>, message.to_owned()))
}
