//! Copies of a model in which one operator or literal is changed. Comments and requirements are left alone.

const CHANGES: [(&str, &str); 14] = [
    (" and ", " or "),
    (" or ", " and "),
    (" <= ", " < "),
    (" < ", " <= "),
    (" > ", " >= "),
    (" >= ", " > "),
    (" /= ", " = "),
    (" <> ", " = "),
    (" + ", " - "),
    (" - ", " + "),
    (" not ", " "),
    ("(not ", "("),
    (" true", " false"),
    (" false", " true"),
];

/// `-->` is no comment: it parts a guard from its command.
fn is_code(before: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default().replace("-->", "").replace(".%", "");
    let is_open = |opening: &str, closing: &str| before.rfind(opening) > before.rfind(closing);
    !["%", "--", "//", "assert "].iter().any(|mark| line.contains(mark)) && !is_open("(*", "*)") && !is_open("|-", ";")
}

/// All of them, in a random order. Some may be ill-formed, or mean the same as the model.
pub fn mutants<'t>(text: &'t str, random: &mut fastrand::Rng) -> impl Iterator<Item = String> + use<'t> {
    let lower = text.to_ascii_lowercase();
    let sites = CHANGES.iter().flat_map(|change| lower.match_indices(change.0).map(move |(at, _)| (at, change)));
    let mut sites: Vec<_> = sites.filter(|(at, _)| is_code(&lower[..*at])).collect();
    random.shuffle(&mut sites);
    sites.into_iter().map(|(at, (old, new))| {
        let is_upper = text[at..at + old.len()] != **old;
        let new = if is_upper { new.to_uppercase() } else { new.to_string() };
        format!("{}{new}{}", &text[..at], &text[at + old.len()..])
    })
}
