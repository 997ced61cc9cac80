//! Python values to JSON text. The standard library's encoder can overflow the C stack, and
//! refuses long integers.

use std::io::Write;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use serde_json::Number;

use crate::errors::Error;

/// Above every limit of the library's, which has the last word.
const DEEPEST: usize = 200;
const MOST_BYTES: usize = 256 << 20;

/// `convert` turns any other object into something simpler, or raises.
#[pyfunction]
pub(crate) fn dump(value: &Bound<'_, PyAny>, convert: &Bound<'_, PyAny>) -> PyResult<String> {
    let mut dumper = Dumper { out: Vec::with_capacity(4096), convert };
    dumper.value(value, 0)?;
    Ok(String::from_utf8(dumper.out)?)
}

struct Dumper<'a, 'py> {
    out: Vec<u8>,
    convert: &'a Bound<'py, PyAny>,
}

impl<'py> Dumper<'_, 'py> {
    fn value(&mut self, value: &Bound<'py, PyAny>, depth: usize) -> PyResult<()> {
        if depth > DEEPEST || self.out.len() > MOST_BYTES {
            return Err(refusal(
                "limit-exceeded",
                "the value contains itself, or is too deep or too large",
            ));
        }
        if let Ok(text) = value.cast::<PyString>() {
            self.string(text)
        } else if let Ok(dict) = value.cast_exact::<PyDict>() {
            // A subclass may keep its order elsewhere, so it is left to `convert`.
            self.members(dict, depth)
        } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
            self.items(value, depth)
        } else if value.is_none() {
            Ok(self.out.write_all(b"null")?)
        } else if let Ok(flag) = value.cast::<PyBool>() {
            Ok(write!(self.out, "{}", flag.is_true())?)
        } else if value.is_instance_of::<PyInt>() {
            self.integer(value)
        } else if let Some(number) =
            value.cast::<PyFloat>().ok().and_then(|float| Number::from_f64(float.value()))
        {
            Ok(write!(self.out, "{number}")?)
        } else {
            self.value(&self.convert.call1((value,))?, depth + 1)
        }
    }

    fn members(&mut self, dict: &Bound<'py, PyDict>, depth: usize) -> PyResult<()> {
        self.out.push(b'{');
        for (index, (key, member)) in dict.iter().enumerate() {
            self.out.extend((index > 0).then_some(b','));
            self.key(&key)?;
            self.out.push(b':');
            self.value(&member, depth + 1)?;
        }
        Ok(self.out.write_all(b"}")?)
    }

    fn key(&mut self, key: &Bound<'py, PyAny>) -> PyResult<()> {
        if let Ok(text) = key.cast::<PyString>() {
            return self.string(text);
        }
        // YAML readers make numbers of keys such as `200`.
        let simpler = if key.is_exact_instance_of::<PyInt>() {
            key.clone()
        } else {
            self.convert.call1((key,))?
        };
        if !simpler.is_instance_of::<PyString>() && !simpler.is_instance_of::<PyInt>() {
            return Err(refusal("invalid-json", "a key has no form as a string"));
        }
        self.string(&simpler.str()?)
    }

    fn items(&mut self, items: &Bound<'py, PyAny>, depth: usize) -> PyResult<()> {
        self.out.push(b'[');
        for (index, item) in items.try_iter()?.enumerate() {
            self.out.extend((index > 0).then_some(b','));
            self.value(&item?, depth + 1)?;
        }
        Ok(self.out.write_all(b"]")?)
    }

    fn string(&mut self, text: &Bound<'py, PyString>) -> PyResult<()> {
        let text = text
            .to_str()
            .map_err(|_| refusal("invalid-encoding", "a string has half of a surrogate pair"))?;
        // Without a branch for each byte, this is compiled to vector instructions.
        let is_special = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
        if !text.bytes().fold(false, |any, byte| any | is_special(byte)) {
            self.out.push(b'"');
            self.out.extend_from_slice(text.as_bytes());
            return Ok(self.out.write_all(b"\"")?);
        }
        Ok(serde_json::to_writer(&mut self.out, text).map_err(std::io::Error::from)?)
    }

    fn integer(&mut self, value: &Bound<'py, PyAny>) -> PyResult<()> {
        if let Ok(small) = value.extract::<i64>() {
            return Ok(write!(self.out, "{small}")?);
        }
        // Unlike an `int`, it prints any number of digits.
        let digits = value.py().import("decimal")?.call_method1("Decimal", (value,))?.str()?;
        Ok(self.out.write_all(digits.to_str()?.as_bytes())?)
    }
}

fn refusal(code: &'static str, message: &'static str) -> PyErr {
    Error::new_err((message, code, None::<String>, None::<String>, message))
}
