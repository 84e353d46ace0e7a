//! Checks a stored model as it is read, since its numbers are then used as indices.

/// Implements serde's traits for a type that derives them with `#[serde(remote = "Self")]`, and that has a method
/// `is_sound`. A value that is not sound fails to deserialise.
macro_rules! checked_serde {
    ($name:ty) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                Self::serialize(self, serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let value = Some(Self::deserialize(deserializer)?).filter(Self::is_sound);
                value.ok_or_else(|| serde::de::Error::custom("its parts disagree"))
            }
        }
    };
}

pub(crate) use checked_serde;

/// `value` must deserialise, and must not after any one of the `changes`, each a JSON pointer and a new value.
#[cfg(test)]
#[track_caller]
pub(crate) fn check_refusals<T>(value: &T, changes: &[(&str, serde_json::Value)])
where
    T: serde::Serialize + serde::de::DeserializeOwned,
{
    let sound = serde_json::to_value(value).unwrap();
    assert!(T::deserialize(&sound).is_ok());
    for (pointer, new) in changes {
        let mut changed = sound.clone();
        *changed.pointer_mut(pointer).unwrap() = new.clone();
        assert!(T::deserialize(changed).is_err(), "{pointer} as {new}");
    }
}
