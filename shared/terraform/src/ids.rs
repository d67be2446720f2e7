//! The clouds' ids, known by their shape alone, so that text can be read with no credentials and no cloud built in.

use std::sync::LazyLock;

use regex::Regex;

/// Type, realm, region and the unique part. It is lazy, since what follows an id may have no space before it.
pub(crate) const OCI: &str = r"ocid1\.[a-z0-9]+\.oc[0-9]+\.[a-z0-9-]*\.[a-z0-9]{1,80}?";
pub(crate) const GCP: &str =
    r"projects/[a-z0-9.:-]+/(?:global|(?:regions|zones|locations)/[a-z0-9-]+)/[a-z]+/[a-z0-9][a-z0-9-]{0,62}?";
pub(crate) const AWS: &str = "(?:(?:subnet|vpc|sg|sgr|igw|eigw|cagw|vgw|tgw|tgw-attach|pcx|rtb|eni|acl|dopt|eipalloc|nat|vpce|vpce-svc)-\
     (?:[0-9a-f]{17}|[0-9a-f]{8})|(?:i|vol)-0[0-9a-f]{16})";
pub(crate) const AWS_TARGET_GROUP: &str =
    r"arn:aws[a-z-]*:elasticloadbalancing:[a-z0-9-]+:[0-9]{12}:targetgroup/[a-z0-9-]+/[0-9a-f]{16}";

static WHOLE: LazyLock<Regex> = LazyLock::new(|| {
    let ec2 = format!("(?:arn:aws[a-z-]*:ec2:[a-z0-9-]+:[0-9]+:[a-z-]+/)?(?<ec2>{AWS})");
    let arn = "arn:aws[a-z-]*:[a-z0-9-]+:[a-z0-9-]*:[0-9]*:[a-z0-9:/._-]+";
    compile(&format!("(?i-u)^(?:(?<oci>{OCI})|(?:(?:https?:)?//[!-~]+?/)?(?<gcp>{GCP})|{ec2}|(?<arn>{arn}))$"))
});

pub(crate) fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are constants, and the tests compile each")
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CloudId {
    /// `oci`, `gcp` or `aws`.
    pub cloud: &'static str,
    pub id: String,
    /// An AWS id does not say where it is. This is `REGION` or `ACCOUNT/REGION`, where the input did.
    pub place: Option<String>,
}

impl CloudId {
    /// Reads one whole id, an ARN or a Google URL, in any letter case.
    pub fn parse(text: &str) -> Option<Self> {
        let found = WHOLE.captures(text.trim())?;
        let part = |name| found.name(name).map(|part| part.as_str());
        let exact = |cloud, id: &str| Self { cloud, id: id.to_owned(), place: place_of_arn(text.trim()) };
        let lowered = |cloud, id: &str| exact(cloud, &id.to_ascii_lowercase());
        (part("oci").map(|id| lowered("oci", id)))
            .or_else(|| part("ec2").map(|id| lowered("aws", id)))
            .or_else(|| part("arn").map(|id| exact("aws", id)))
            .or_else(|| part("gcp").map(|id| exact("gcp", id)))
    }

    /// Whether someone blanked out a part of it before sharing the text.
    pub(crate) fn is_blanked(&self) -> bool {
        let id = self.id.to_ascii_lowercase();
        // One real OCID in 500 has three x's in a row.
        let full_length = self.cloud == "oci" && id.rsplit('.').next().is_some_and(|unique| unique.len() == 60);
        // A project's id is in lower case, so capitals are a placeholder's.
        let project = self.id.split('/').nth(1).filter(|_| self.cloud == "gcp").unwrap_or_default();
        id.contains(if full_length { "xxxxx" } else { "xxx" })
            || id.contains("redacted")
            || project.contains(char::is_uppercase)
    }

    /// The word in the id that gives its kind.
    pub fn kind(&self) -> &str {
        match self.cloud {
            "oci" => self.id.split('.').nth(1),
            "gcp" => self.id.rsplit('/').nth(1),
            _ if self.id.starts_with("arn:") => self.id.split([':', '/']).nth(5),
            _ => self.id.rsplit_once('-').map(|(prefix, _)| prefix),
        }
        .unwrap_or_default()
    }

    pub fn is_work_request(&self) -> bool {
        self.cloud == "oci" && self.kind().ends_with("workrequest")
    }
}

/// The region that an OCID names. The oldest regions are written by their airport code.
pub fn oci_region(id: &str) -> Option<&str> {
    match id.split('.').nth(3)? {
        "iad" => Some("us-ashburn-1"),
        "phx" => Some("us-phoenix-1"),
        "fra" => Some("eu-frankfurt-1"),
        "lhr" => Some("uk-london-1"),
        name => name.contains('-').then_some(name),
    }
}

/// `ACCOUNT/REGION`, as a scope is written.
pub fn place_of_arn(arn: &str) -> Option<String> {
    let ["arn", _, _, region, account, _] = arn.splitn(6, ':').collect::<Vec<_>>()[..] else { return None };
    (!region.is_empty() && account.len() == 12).then(|| format!("{account}/{}", region.to_ascii_lowercase()))
}
