//! What OCI's verbs stand for.

const VERBS: [&str; 4] = ["inspect", "read", "use", "manage"];

/// A resource type, its family, and what each verb adds.
fn rows() -> impl Iterator<Item = Vec<&'static str>> {
    let lines = include_str!("oci_verbs.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| line.split('|').map(str::trim).collect())
}

pub(super) fn permissions(verb: &str, resource_type: &str) -> Result<Vec<&'static str>, String> {
    let level = VERBS.iter().position(|known| *known == verb).ok_or_else(|| format!("{verb} is not a verb"))?;
    let meant = rows().filter(|row| row[..2].contains(&resource_type) || resource_type == "all-resources");
    let all =
        Vec::from_iter(meant.flat_map(|row| row.into_iter().skip(2).take(level + 1)).flat_map(str::split_whitespace));
    if all.is_empty() { Err(format!("{verb} {resource_type} grants nothing that is simulated")) } else { Ok(all) }
}

pub(super) fn named(permission: &str) -> Result<&'static str, String> {
    let mut all = rows().flat_map(|row| row.into_iter().skip(2)).flat_map(str::split_whitespace);
    all.find(|known| *known == permission).ok_or_else(|| format!("the permission {permission} is not simulated"))
}
