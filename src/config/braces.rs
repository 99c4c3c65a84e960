//! Spells out the braces of a glob, which spares `{lib,app}/**` a walk through every other folder of the project.

/// The longest glob that is read, in bytes.
const MAX_LENGTH: usize = 4096;
/// The most globs that one may stand for.
const MAX_CHOICES: usize = 1024;

/// The globs without braces that `glob` stands for, or the limit that it is past.
pub fn expand_braces(glob: &str) -> Result<Vec<String>, String> {
    if glob.len() > MAX_LENGTH {
        return Err(format!("it is longer than the limit of {MAX_LENGTH} bytes"));
    }
    let (mut done, mut waiting) = (Vec::new(), vec![glob.to_owned()]);
    while let Some(glob) = waiting.pop() {
        match glob.split_once('}').and_then(|(start, after)| Some((start.rsplit_once('{')?, after))) {
            Some(((before, choices), after)) => {
                waiting.extend(choices.rsplit(',').map(|choice| format!("{before}{choice}{after}")))
            }
            None => done.push(glob),
        }
        if done.len() + waiting.len() > MAX_CHOICES {
            return Err(format!("its braces give more than the limit of {MAX_CHOICES} choices"));
        }
    }
    Ok(done)
}

#[cfg(test)]
mod tests {
    use super::expand_braces;

    #[test]
    fn spells_out_every_choice_up_to_a_limit() {
        assert_eq!(
            expand_braces("{lib,app}/*.{rb,ru}").unwrap(),
            ["lib/*.rb", "lib/*.ru", "app/*.rb", "app/*.ru"]
        );
        assert_eq!(expand_braces(&"{a,b}".repeat(10)).unwrap().len(), 1024);
        assert!(expand_braces(&"{a,b}".repeat(40)).unwrap_err().contains("limit of 1024"));
    }
}
