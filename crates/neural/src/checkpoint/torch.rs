//! Finds the tensors in a file from `torch.save`: a pickle that describes them, and raw storages that hold them.

use std::ops::Range;

use rawzip::{CompressionMethod, ZipArchive};
use rustc_hash::FxHashMap;

use super::pickle::{Id, Pickle, Value};
use super::tensor::{Layout, Number};
use super::{ParseError, Parsed};

/// The number that PyTorch before 1.6 pickles first, as its bytes in the file.
const LEGACY_MAGIC: &[u8] = b"\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

/// The place in the file of each storage, by its key.
type Storages<'a> = FxHashMap<&'a str, Range<usize>>;

pub(super) fn layouts(file: &[u8]) -> Parsed<Vec<(String, Layout)>> {
    if !file.starts_with(b"PK") {
        let (pickle, storages) = read_legacy(file)?;
        return state_dict(&pickle, &storages);
    }
    let members = zip_members(file)?;
    let mut description =
        members.get("data.pkl").and_then(|range| file.get(range.clone())).ok_or(ParseError::NoPickle)?;
    let storages = members.iter().filter_map(|(name, range)| Some((name.strip_prefix("data/")?, range.clone())));
    state_dict(&Pickle::read(&mut description)?, &storages.collect())
}

/// The byte range of each member, by its path below the archive's one top folder.
fn zip_members(file: &[u8]) -> Parsed<FxHashMap<String, Range<usize>>> {
    let archive = ZipArchive::from_slice(file)?;
    let mut members = FxHashMap::default();
    for header in archive.entries() {
        let header = header?;
        if header.compression_method() != CompressionMethod::STORE {
            return Err(ParseError::Compressed);
        }
        let entry = archive.get_entry(header.wayfinder())?;
        let (start, end) = entry.compressed_data_range();
        if let Some((_, name)) = String::from_utf8_lossy(header.file_path().as_ref()).split_once('/') {
            members.insert(name.to_owned(), start as usize..end as usize);
        }
    }
    Ok(members)
}

/// Reads the format before PyTorch 1.6: five pickles (magic, version, system, the tensors, the storages' keys), then
/// each storage after its length.
fn read_legacy(file: &[u8]) -> Parsed<(Pickle<'_>, Storages<'_>)> {
    if !file.windows(LEGACY_MAGIC.len()).take(16).any(|window| window == LEGACY_MAGIC) {
        return Err(ParseError::NotPyTorch);
    }
    let mut rest = file;
    for _ in 0..3 {
        Pickle::read(&mut rest)?;
    }
    let pickle = Pickle::read(&mut rest)?;
    let keys = Pickle::read(&mut rest)?;
    let classes: FxHashMap<_, _> = pickle.persistent_ids().filter_map(|id| storage(&pickle, id)).collect();
    let locate = |&key: &Id| {
        let key = keys.text(key)?;
        let count = u64::from_le_bytes(rest.split_off(..size_of::<u64>())?.try_into().ok()?);
        let length = usize::try_from(count).ok()?.checked_mul(element_bytes(classes.get(key)?)?)?;
        let start = file.len() - rest.len();
        rest.split_off(..length).map(|_| (key, start..start + length))
    };
    let storages = keys.items(keys.root).and_then(|keys| keys.iter().map(locate).collect());
    Ok((pickle, storages.ok_or(ParseError::MissingStorage)?))
}

/// The key and class in a persistent id, which reads `("storage", class, key, device, length)`.
fn storage<'a>(pickle: &Pickle<'a>, id: Id) -> Option<(&'a str, &'a str)> {
    let &[_, class, key, ..] = pickle.items(id)? else { return None };
    Some((pickle.text(key)?, pickle.global(class)?))
}

fn element_bytes(class: &str) -> Option<usize> {
    match class.strip_suffix("Storage")? {
        "Double" | "Long" => Some(8),
        "Float" | "Int" => Some(4),
        "Half" | "BFloat16" | "Short" => Some(2),
        "Byte" | "Char" | "Bool" => Some(1),
        _ => None,
    }
}

fn state_dict(pickle: &Pickle, storages: &Storages) -> Parsed<Vec<(String, Layout)>> {
    let entries = pickle.items(pickle.root).ok_or(ParseError::NoStateDict)?;
    let mut layouts = Vec::new();
    for &[name, value] in entries.as_chunks().0 {
        let Some((name, arguments)) = pickle.text(name).zip(tensor_arguments(pickle, value)) else { continue };
        let damaged = || ParseError::NoData(name.into());
        let &[data, offset, shape, strides, ..] = arguments else { return Err(damaged()) };
        let &Value::Persistent(data) = pickle.value(data) else { return Err(damaged()) };
        let (key, class) = storage(pickle, data).ok_or_else(damaged)?;
        let number = match class {
            "FloatStorage" => Number::F32,
            "HalfStorage" => Number::F16,
            "BFloat16Storage" => Number::Bf16,
            _ => continue,
        };
        let sizes = |id| pickle.items(id)?.iter().map(|&item| pickle.size(item)).collect::<Option<Vec<_>>>();
        let layout = storages.get(key).and_then(|place| {
            let start = place.start.checked_add(pickle.size(offset)?.checked_mul(number.bytes())?)?;
            Some(Layout { number, bytes: start..place.end, shape: sizes(shape)?, strides: Some(sizes(strides)?) })
        });
        layouts.push((name.to_owned(), layout.ok_or_else(damaged)?));
    }
    Ok(layouts)
}

/// `(storage, offset, shape, strides, ...)` if the value is a tensor, bare or wrapped as a parameter.
fn tensor_arguments<'p>(pickle: &'p Pickle, id: Id) -> Option<&'p [Id]> {
    let arguments_of = |id, prefix| match *pickle.value(id) {
        Value::Call { function, arguments } if pickle.global(function)?.starts_with(prefix) => pickle.items(arguments),
        _ => None,
    };
    let tensor = arguments_of(id, "_rebuild_parameter").and_then(<[Id]>::first).map_or(id, |&inner| inner);
    arguments_of(tensor, "_rebuild_tensor")
}
