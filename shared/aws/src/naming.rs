//! The shapes of the names that the controllers generate.

use crate::marks::service_of;

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// For a load balancer, a target group or a security group.
pub(crate) fn is_generated(name: &str) -> bool {
    let Some(((first, _), (_, last))) = name.split_once('-').zip(name.rsplit_once('-')) else {
        return service_of(name).is_some();
    };
    match first {
        "k8s" => is_hex(last, 10) && name.matches('-').count() > 1 || service_of(last).is_some(),
        // The ALB ingress controller's, whose first part stands for the cluster.
        _ => is_hex(first, 8) && (is_hex(last, 4) || is_hex(last, 19)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_only_begins_like_a_controllers_is_a_persons() {
        let classic = "a0000000151d44a08b6e392c70d1f84a";
        let generated = ["k8s-shop-web-0a1b2c3d4e", "k8s-edge-0a1b2c3d4e", "1f2e3d4c-shop-web-9a8b", classic];
        assert!(generated.into_iter().chain([&*format!("k8s-elb-{classic}")]).all(is_generated));
        for name in ["edge", "k8s-ingress", "k8s-ingress-nginx", "k8s-0a1b2c3d4e", "prod-web-9a8b", "", "-"] {
            assert!(!is_generated(name), "{name}");
        }
    }
}
