//! The parts of ids and ARNs.

/// `sg` of `sg-0a1b`. Such an id holds none of the wildcards of EC2's filters.
pub(crate) fn ec2_prefix(id: &str) -> Option<&str> {
    let (prefix, digits) = id.rsplit_once('-')?;
    let is_plain = !digits.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    is_plain.then_some(prefix)
}

/// What follows `loadbalancer/`: a classic load balancer's name, or `app/NAME/ID`.
pub(crate) fn tail(arn: &str) -> &str {
    arn.split_once('/').map_or(arn, |(_, tail)| tail)
}

/// The segments of the path in an ARN of Elastic Load Balancing. None for any other id.
pub(crate) fn elb_path(id: &str) -> Vec<&str> {
    match id.splitn(6, ':').collect::<Vec<_>>()[..] {
        ["arn", _, "elasticloadbalancing", _, _, path] => path.split('/').collect(),
        _ => Vec::new(),
    }
}

/// The user or role that a caller's ARN is of. A session's ARN leaves out the role's path, so that is taken to be `/`.
pub(crate) fn principal(caller: &str) -> String {
    match caller.splitn(6, ':').collect::<Vec<_>>()[..] {
        ["arn", partition, "sts", _, account, session] => {
            format!("arn:{partition}:iam::{account}:role/{}", session.split('/').nth(1).unwrap_or_default())
        }
        _ => caller.to_owned(),
    }
}
