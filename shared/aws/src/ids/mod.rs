//! AWS's ids and ARNs, and what its errors say, read with no credentials.

mod commands;

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use unsnag_terraform::grammar::{Cause, Commands, Context, Given, IdTraits, Phrases, Refusal, TerraformTypes, compile};
use unsnag_terraform::{Attributes, IdGrammar};

const EC2: &str = "(?:(?:subnet|vpc|sg|sgr|igw|eigw|cagw|vgw|tgw|tgw-attach|pcx|rtb|eni|acl|dopt|eipalloc|nat|vpce|vpce-svc)-\
     (?:[0-9a-f]{17}|[0-9a-f]{8})|(?:i|vol|snap|lt)-0[0-9a-f]{16})";
const ARN_START: &str = "arn:aws[a-z-]*:[a-z0-9-]+:[a-z0-9-]*:[0-9]*:";
const TARGET_GROUP: &str =
    "arn:aws[a-z-]*:elasticloadbalancing:[a-z0-9-]+:[0-9]{12}:targetgroup/[a-z0-9-]+/[0-9a-f]{16}";
const IN_USE: &[&str] = &["dependencyviolation", "inuse", "deleteconflict"];

/// Squeezed names of quotas, by how they end, and the kinds that count against each. The first that fits counts.
const QUOTAS: &[(&str, &[&str])] = &[
    ("toomanyloadbalancers", &["load-balancer", "classic-load-balancer"]),
    ("toomanytargetgroups", &["target-group"]),
    ("rulespersecuritygrouplimitexceeded", &["security-group-rule", "security-group"]),
    ("securitygrouplimitexceeded", &["security-group"]),
    ("addresslimitexceeded", &["elastic-ip"]),
    ("networkinterfacelimitexceeded", &["network-interface"]),
    ("insufficientfreeaddressesinsubnet", &["network-interface", "load-balancer", "classic-load-balancer"]),
    ("volumelimitexceeded", &["volume"]),
];

static WHOLE: LazyLock<Regex> = LazyLock::new(|| {
    compile(&format!("(?i-u)^(?:(?:arn:aws[a-z-]*:ec2:[a-z0-9-]+:[0-9]+:[a-z-]+/)?({EC2})|{ARN_START}[a-z0-9:/._-]+)$"))
});
static GATEWAY: LazyLock<Regex> = LazyLock::new(|| compile("igw-(?:[0-9a-f]{17}|[0-9a-f]{8})"));
static REGION: LazyLock<Regex> =
    LazyLock::new(|| compile(r"(?:awsregion:|--region|://ec2\.)([a-z]{2}(?:-[a-z]+){1,2}-[0-9])"));
static NO_CAUSE: LazyLock<Regex> = LazyLock::new(|| {
    compile(r"hasdependencies|hasadependentobject|^(?:conflict|incorrectstate|dependencyviolation)\.?$")
});

pub(crate) struct AwsIds;

impl IdGrammar for AwsIds {
    fn cloud(&self) -> &'static str {
        crate::CLOUD
    }

    fn parse(&self, text: &str) -> Option<String> {
        Some(WHOLE.captures(text)?.get(1).map_or(text.to_owned(), |id| id.as_str().to_ascii_lowercase()))
    }

    fn kind<'a>(&self, id: &'a str) -> &'a str {
        let kind = if id.starts_with("arn:") {
            id.split([':', '/']).nth(5)
        } else {
            id.rsplit_once('-').map(|(prefix, _)| prefix)
        };
        kind.unwrap_or_default()
    }

    fn place(&self, written: &str) -> Option<String> {
        let ["arn", _, _, region, account, _] = written.splitn(6, ':').collect::<Vec<_>>()[..] else { return None };
        (!region.is_empty() && account.len() == 12).then(|| format!("{account}/{}", region.to_ascii_lowercase()))
    }

    fn traits(&self, id: &str) -> IdTraits {
        let kind = self.kind(id);
        IdTraits {
            usual_cause: usual_cause(kind),
            takes_its_holders_along: matches!(kind, "vpc" | "subnet"),
            is_container: kind == "vpc",
            is_listed: matches!(kind, "eni" | "i"),
            plain_kind: (kind == "eni").then_some("network-interface"),
            ..IdTraits::default()
        }
    }

    fn phrases(&self) -> Phrases {
        let arn = format!("{ARN_START}[a-z0-9:/.-]{{1,200}}?");
        let in_use = "is(?:already|still|currently)?(?:beingused|inuse|referenced)|cannotbedeleted";
        let refusals = [
            (
                format!("({EC2})has(?:dependenciesandcannotbedeleted|adependentobject|somemappedpublicaddress)"),
                Given::Always,
            ),
            (format!("({TARGET_GROUP})iscurrentlyinuse"), Given::Always),
            (format!("({arn})(?:inaccount[0-9]{{12}})?(?:{in_use})"), Given::Always),
            (
                format!(r"(?:deleting|detaching|deletionof)[a-z0-9]{{0,40}}\(({EC2}|{arn})\)"),
                Given::LaterOrTimeOut(IN_USE),
            ),
            (
                format!(r"waitingfor[a-z0-9]{{0,40}}\(({EC2}|{arn})\)(?:to(?:be|become)?)?(?:delet|detach|destroy)"),
                Given::LaterOrTimeOut(IN_USE),
            ),
        ];
        let quotas = Vec::from_iter(QUOTAS.iter().map(|(name, _)| *name)).join("|");
        Phrases {
            id_start: format!("{EC2}|arn:aws"),
            id: format!("{ARN_START}([a-z0-9:/.-]{{1,200}})|{EC2}"),
            refusals: refusals.map(|(pattern, given)| Refusal { pattern, given }).into(),
            any_refusal: "dependencyviolation",
            end_of_cause: Some("hasdependencies|hasadependent|hassomemapped"),
            quota: format!("({quotas}|(?:vpc|natgateway|internetgateway)limitexceeded)"),
            quotas: QUOTAS,
            ..Phrases::default()
        }
    }

    fn cause(&self, words: &str) -> Option<Cause> {
        let is_traced = words.contains("somemappedpublicaddress") || words.contains("inusebyalistener");
        is_traced.then_some(Cause::TracedKind).or(NO_CAUSE.is_match(words).then_some(Cause::Unstated))
    }

    /// A refused detach names the VPC. The gateway is earlier in the error, or in the command above it.
    fn subject(&self, text: &str, message: Range<usize>, id: Range<usize>) -> Option<Range<usize>> {
        if !text[id.end..].starts_with("hassomemappedpublicaddress") {
            return None;
        }
        let near = message.start.saturating_sub(120);
        let from = text[near..message.start].rfind("detach-internet-gateway").map_or(message.start, |at| near + at);
        let gateway = GATEWAY.find_iter(&text[from..id.start]).last()?;
        Some(from + gateway.start()..from + gateway.end())
    }

    /// From a CloudTrail record, an endpoint, or the command above the error.
    fn place_in(&self, near: &str) -> Option<String> {
        Some(REGION.captures_iter(near).last()?[1].to_owned())
    }

    fn removal(&self, id: &str, context: Context<'_>) -> Option<Commands> {
        let (place, id) = (self.place(id), self.parse(id)?);
        let region = place.as_deref().and_then(|place| place.rsplit('/').next()).or(context.region);
        commands::removal(self.kind(&id), &id, Context { region, ..context })
    }

    fn managed(&self, kind: &str, attributes: &Attributes, stays: bool) -> Vec<String> {
        // A listener or an attachment would be deleted with these.
        let parents = ["load_balancer_arn", "target_group_arn", "elb"].into_iter().filter(|_| stays);
        let ids = ["id", "security_group_rule_id"].into_iter().chain(parents).filter_map(|name| attributes.text(name));
        // A classic load balancer's id is its name.
        let is_id = |text: &&str| kind.starts_with("aws_elb") || text.starts_with("sgr-");
        let ids = ids.filter_map(|text| self.parse(text).or(Some(text).filter(is_id).map(str::to_owned)));
        // A listener's ARN is its load balancer's, with another word and one more segment.
        let listener = attributes.text("listener_arn").filter(|_| stays).and_then(|arn| arn.rsplit_once('/'));
        ids.chain(listener.map(|(arn, _)| arn.replacen(":listener/", ":loadbalancer/", 1))).collect()
    }

    fn terraform(&self) -> TerraformTypes {
        TerraformTypes {
            provider: "aws",
            network: "aws_vpc",
            subnet: "aws_subnet",
            cluster: "aws_eks_cluster",
            cluster_id: "arn",
            place: Some("region"),
        }
    }
}

fn usual_cause(kind: &str) -> Option<&'static str> {
    Some(match kind {
        "subnet" => {
            "A network interface is still in it, most often that of a load balancer or of the VPC CNI that an EKS \
             cluster left."
        }
        "sg" => "A network interface still uses it, or a rule in another security group names it.",
        "igw" => "Something in the VPC still has a public address, most often a load balancer that a cluster left.",
        "vpc" => {
            "A subnet, a public address or a security group is still in it, most often a group that a Kubernetes \
             controller made."
        }
        "targetgroup" => "A listener or a rule still forwards to it.",
        _ => return None,
    })
}
