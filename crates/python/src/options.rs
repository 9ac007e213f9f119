//! Options arrive as a JSON object, so that their defaults and checks stay in the library.

use nuclet::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, from_value, json};

/// An error names the option, which serde's own does not.
pub fn parse<T: Default + Serialize + DeserializeOwned>(text: &str) -> Result<T> {
    let given: Map<String, Value> =
        serde_json::from_str(text).map_err(|_| Error::Options("an option is NaN or infinite".into()))?;
    let known = json!(T::default());
    for (name, value) in &given {
        if known.get(name).is_none() {
            return Err(Error::Options(format!("there is no option '{name}'")));
        }
        from_value::<T>(json!({ name: value })).map_err(|error| Error::Options(format!("{name}: {error}")))?;
    }
    from_value(given.into()).map_err(|error| Error::Options(error.to_string()))
}
