//! Reads a Python pickle as inert data: a call is recorded with its arguments and never made.
//!
//! It covers the opcodes that `torch.save` writes. `serde-pickle` lacks persistent ids, which is how those files
//! refer to their tensors' data.

use rustc_hash::FxHashMap;

use super::{ParseError, Parsed};

/// An index into a pickle's values. Containers hold these, so a cycle or deep nesting costs nothing.
pub(super) type Id = usize;

pub(super) enum Value<'a> {
    Integer(i64),
    Text(&'a str),
    /// A class or function, by its name without the module.
    Global(&'a str),
    /// A tuple or list, or a dictionary as key, value, key, value.
    Items(Vec<Id>),
    Call {
        function: Id,
        arguments: Id,
    },
    Persistent(Id),
    Other,
}

pub(super) struct Pickle<'a> {
    values: Vec<Value<'a>>,
    pub root: Id,
}

impl<'a> Pickle<'a> {
    /// Reads one pickle and leaves `input` at the byte after it.
    pub fn read(input: &mut &'a [u8]) -> Parsed<Self> {
        let mut reader = Reader { input, ..Reader::default() };
        loop {
            let [opcode] = reader.array().ok_or(ParseError::PickleEndsEarly)?;
            if opcode == b'.' {
                *input = reader.input;
                return Ok(Self { root: reader.stack.pop().ok_or(ParseError::EmptyPickle)?, values: reader.values });
            }
            reader.step(opcode).ok_or(ParseError::Opcode(opcode))?;
        }
    }

    pub fn value(&self, id: Id) -> &Value<'a> {
        &self.values[id]
    }

    pub fn items(&self, id: Id) -> Option<&[Id]> {
        if let Value::Items(items) = self.value(id) { Some(items) } else { None }
    }

    pub fn text(&self, id: Id) -> Option<&'a str> {
        if let Value::Text(text) = self.value(id) { Some(text) } else { None }
    }

    pub fn global(&self, id: Id) -> Option<&'a str> {
        if let Value::Global(name) = self.value(id) { Some(name) } else { None }
    }

    pub fn size(&self, id: Id) -> Option<usize> {
        if let Value::Integer(number) = self.value(id) { usize::try_from(*number).ok() } else { None }
    }

    /// What each persistent id wraps.
    pub fn persistent_ids(&self) -> impl Iterator<Item = Id> {
        self.values.iter().filter_map(|value| if let Value::Persistent(id) = value { Some(*id) } else { None })
    }
}

#[derive(Default)]
struct Reader<'a> {
    input: &'a [u8],
    values: Vec<Value<'a>>,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: FxHashMap<usize, Id>,
}

impl<'a> Reader<'a> {
    /// The comments give each opcode's name in Python's `pickletools`.
    fn step(&mut self, opcode: u8) -> Option<()> {
        let value = match opcode {
            0x80 => return self.take(1).map(drop),                           // PROTO
            0x95 => return self.take(8).map(drop),                           // FRAME
            b'b' => return self.stack.pop().map(drop), // BUILD sets attributes, which weights do not need
            b'q' => return self.put::<1>(),            // BINPUT
            b'r' => return self.put::<4>(),            // LONG_BINPUT
            0x94 => return self.remember(self.memo.len()), // MEMOIZE
            b'h' => return self.get::<1>(),            // BINGET
            b'j' => return self.get::<4>(),            // LONG_BINGET
            b'a' => return self.pop(1).and_then(|items| self.append(items)), // APPEND
            b's' => return self.pop(2).and_then(|items| self.append(items)), // SETITEM
            b'e' | b'u' => return self.pop_marked().and_then(|items| self.append(items)), // APPENDS, SETITEMS
            b'(' => {
                self.marks.push(self.stack.len()); // MARK
                return Some(());
            }
            b'N' | 0x88 | 0x89 => Value::Other,          // NONE, NEWTRUE, NEWFALSE
            b'G' => self.take(8).map(|_| Value::Other)?, // BINFLOAT
            b'K' => Value::Integer(self.unsigned::<1>()? as i64), // BININT1
            b'M' => Value::Integer(self.unsigned::<2>()? as i64), // BININT2
            b'J' => Value::Integer(i32::from_le_bytes(self.array()?).into()), // BININT
            0x8a => self.long()?,                        // LONG1
            b'U' | 0x8c => self.text::<1>()?,            // SHORT_BINSTRING, SHORT_BINUNICODE
            b'T' | b'X' => self.text::<4>()?,            // BINSTRING, BINUNICODE
            b')' | b']' | b'}' => Value::Items(Vec::new()), // EMPTY_TUPLE, EMPTY_LIST, EMPTY_DICT
            0x85..=0x87 => Value::Items(self.pop(usize::from(opcode - 0x84))?), // TUPLE1 to TUPLE3
            b't' => Value::Items(self.pop_marked()?),    // TUPLE
            b'c' => Value::Global(self.line().and_then(|_module| self.line())?), // GLOBAL
            0x93 => self.stack_global()?,                // STACK_GLOBAL
            b'R' | 0x81 => self.call()?,                 // REDUCE, NEWOBJ
            b'Q' => Value::Persistent(self.stack.pop()?), // BINPERSID
            _ => return None,
        };
        self.stack.push(self.values.len());
        self.values.push(value);
        Some(())
    }

    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.input.split_off(..count)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    fn unsigned<const N: usize>(&mut self) -> Option<usize> {
        Some(self.take(N)?.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    fn long(&mut self) -> Option<Value<'a>> {
        let length = self.unsigned::<1>()?;
        let bytes = self.take(length)?;
        let sign = bytes.last().map_or(0, |&byte| -i64::from(byte >> 7));
        let number = bytes.iter().rev().fold(sign, |number, &byte| number << 8 | i64::from(byte));
        Some(if length <= size_of::<i64>() { Value::Integer(number) } else { Value::Other })
    }

    fn text<const N: usize>(&mut self) -> Option<Value<'a>> {
        let length = self.unsigned::<N>()?;
        Some(str::from_utf8(self.take(length)?).map_or(Value::Other, Value::Text))
    }

    fn line(&mut self) -> Option<&'a str> {
        let length = self.input.iter().position(|&byte| byte == b'\n')?;
        str::from_utf8(&self.take(length + 1)?[..length]).ok()
    }

    fn put<const N: usize>(&mut self) -> Option<()> {
        self.unsigned::<N>().and_then(|key| self.remember(key))
    }

    fn remember(&mut self, key: usize) -> Option<()> {
        self.memo.insert(key, *self.stack.last()?);
        Some(())
    }

    fn get<const N: usize>(&mut self) -> Option<()> {
        let key = self.unsigned::<N>()?;
        self.stack.push(*self.memo.get(&key)?);
        Some(())
    }

    fn pop(&mut self, count: usize) -> Option<Vec<Id>> {
        Some(self.stack.split_off(self.stack.len().checked_sub(count)?))
    }

    fn pop_marked(&mut self) -> Option<Vec<Id>> {
        let mark = self.marks.pop()?;
        self.pop(self.stack.len().checked_sub(mark)?)
    }

    fn append(&mut self, items: Vec<Id>) -> Option<()> {
        if let Value::Items(container) = &mut self.values[*self.stack.last()?] {
            container.extend(items);
        }
        Some(())
    }

    fn stack_global(&mut self) -> Option<Value<'a>> {
        let module_and_name = self.pop(2)?;
        if let Value::Text(name) = self.values[module_and_name[1]] { Some(Value::Global(name)) } else { None }
    }

    fn call(&mut self) -> Option<Value<'a>> {
        let arguments = self.stack.pop()?;
        let function = self.stack.pop()?;
        Some(match self.values[function] {
            // It is made empty and then filled like any dictionary.
            Value::Global("OrderedDict") => Value::Items(Vec::new()),
            _ => Value::Call { function, arguments },
        })
    }
}
