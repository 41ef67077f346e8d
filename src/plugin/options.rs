//! The three places where a host's user sets the pass's options.

use std::env;

use crate::pass::Options;

/// lld reads its `-mllvm` flags before it loads plugins, so only the environment reaches the pass there.
const VARIABLE: &str = "LANEPACK_OPTIONS";

/// Reads the environment, then `-lanepack-options`, then the parameters in `lanepack<...>`. The last word wins.
pub fn gather(flag: &str, parameters: &str) -> Result<Options, String> {
    let variable = env::var_os(VARIABLE).unwrap_or_default();
    let mut options = Options::default();
    for (source, list) in
        [(VARIABLE, &*variable.to_string_lossy()), ("-lanepack-options", flag), ("the pass's parameters", parameters)]
    {
        for word in list.split([';', ',']).map(str::trim) {
            match word {
                "" => {}
                "force-pack" => options.force_pack = true,
                "scalars" => options.scalars = Some(true),
                "no-scalars" => options.scalars = Some(false),
                "no-unroll" => options.no_unroll = true,
                _ => {
                    return Err(format!(
                        "unknown option '{word}' in {source}; the options are force-pack, scalars, no-scalars and no-unroll"
                    ));
                }
            }
        }
    }
    Ok(options)
}
