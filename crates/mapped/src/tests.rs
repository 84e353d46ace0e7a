use std::collections::BTreeMap;
use std::io::Write;

use lichen_core::{Error, catch_abort};

use crate::{Array, BlockChecksums, ListSpool, Lists, Map, MappedFile, read, write};

type Model = (String, Lists<u16>, Map<u64, [u32; 3]>, Array<u8>);

fn mapped(bytes: &[u8]) -> MappedFile {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).unwrap();
    MappedFile::new(&file).unwrap()
}

fn samples() -> (Vec<Vec<u16>>, BTreeMap<u64, [u32; 3]>) {
    let mut random = fastrand::Rng::with_seed(1);
    let lists = (0..3000).map(|_| (0..random.usize(..9)).map(|_| random.u16(..)).collect()).collect();
    let entries = (0..4000).map(|_| (random.u64(..), [random.u32(..); 3])).chain([(0, [1; 3]), (u64::MAX, [2; 3])]);
    (lists, entries.collect())
}

fn model() -> Model {
    let (lists, entries) = samples();
    let mut spool = ListSpool::default();
    lists.iter().for_each(|list| _ = spool.push(list));
    // Each value is the sum of one in each table that has its key.
    let half = |step| entries.iter().step_by(step).map(|(&key, value)| (key, value.map(|number| number / 2)));
    let rest =
        entries.iter().zip(0..).map(|((&key, value), at)| (key, value.map(|all| all - (1 - at % 2) * (all / 2))));
    let sum = |_, values: &[(usize, [u32; 3])]| [0, 1, 2].map(|at| values.iter().map(|one| one.1[at]).sum());
    let map = Map::merged(&[&half(2).collect(), &Map::default(), &rest.collect()], sum);
    ("name".into(), spool.finish(), map, vec![7; 3].into())
}

fn is_right((name, lists, map, odd): &Model) -> bool {
    let (expected, entries) = samples();
    name == "name"
        && odd.all() == [7; 3]
        && lists.iter().eq(expected.iter().map(Vec::as_slice))
        && entries.iter().all(|(&key, &value)| map.get(key) == Some(value) && map.get(key ^ 1 << 20).is_none())
}

fn file_of(model: &Model) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(model).iter().for_each(|part| part.copy_to(&mut bytes).unwrap());
    bytes
}

#[test]
fn a_value_is_the_same_in_memory_in_place_and_in_plain_postcard() {
    assert!(is_right(&model()));
    let in_place: Model = read(&mapped(&file_of(&model())).into()).unwrap();
    assert!(is_right(&in_place) && file_of(&in_place) == file_of(&model()));
    assert!(is_right(&read(&mapped(&postcard::to_stdvec(&in_place).unwrap()).into()).unwrap()));
    let plain = postcard::to_stdvec(&(vec![1u32, 300], BTreeMap::from([(5u32, 6u32)]))).unwrap();
    let (array, map): (Array<u32>, Map<u32, u32>) = read(&mapped(&plain).into()).unwrap();
    assert_eq!((array.all(), map.get(5)), (&[1, 300][..], Some(6)));
}

#[test]
fn a_flipped_byte_aborts_what_reads_its_block_and_nothing_else() {
    let bytes = file_of(&model());
    let mut checksums = BlockChecksums::default();
    bytes.chunks(1000).for_each(|part| checksums.update(part));
    let checksums = checksums.finish().unwrap();
    let damage = Error::new("damaged");
    let open = |bytes: &[u8]| {
        let file = mapped(bytes).checked_by(checksums.clone(), damage.clone())?;
        Ok(read::<Model>(&file.into()).unwrap())
    };
    let flipped = |at: usize| [&bytes[..at], &[!bytes[at]], &bytes[at + 1..]].concat();
    let used = |bytes: &[u8]| catch_abort(|| Ok(is_right(&open(bytes)?)));
    assert_eq!(used(&bytes), Ok(true));
    for at in (0..bytes.len()).step_by(3001).chain([bytes.len() - 1]) {
        assert_eq!(used(&flipped(at)), Err(damage.clone()), "{at}");
    }
    for len in [1, bytes.len() / 2, bytes.len() - 1] {
        assert_eq!(used(&bytes[..len]), Err(damage.clone()), "{len}");
    }
    assert_eq!(open(&flipped(bytes.len() / 2)).unwrap().1.get(0), samples().0[0]);
}

#[test]
fn a_search_of_a_long_mapped_slice_agrees_with_the_standard_one() {
    let numbers = Vec::from_iter((0..20_000u32).map(|number| number / 3 * 2));
    let mut spool = crate::Spool::default();
    spool.extend(&numbers);
    let array = spool.finish();
    let (ours, theirs) = (array.slice(100..19_000), &numbers[100..19_000]);
    for wanted in (0..14_000).step_by(7) {
        assert_eq!(ours.partition_point(|&one| one < wanted), theirs.partition_point(|&one| one < wanted));
        assert_eq!(ours.contains(&wanted), theirs.binary_search(&wanted).is_ok());
    }
}
