"""The least time in which unsnag's share of the clouds' buckets lets calls through."""

from collections import Counter

from harness.simulator import Json

SHARE = 0.7
# Each bucket's size and refill a second. Of Google's quotas for a minute, a fifth may go at once.
BUCKETS = {
    "elbv2": (40, 10),
    "elbv2 changes": (20, 3),
    "ec2": (100, 20),
    "eks": (20, 10),
    "cloudtrail": (2, 2),
    "gcp reads": (300, 20),
    "gcp aggregated": (150, 10),
    "gcp changes": (300, 20),
}
# OCI states none, so these are unsnag's own limits.
OWN_LIMITS = {"oci reads": (80, 40), "oci changes": (10, 5)}


def buckets_of(call: Json) -> list[str]:
    service, is_deletion = call["service"], call["method"] == "DELETE"
    if service == "aws":
        api, _, action = call["operation"].partition(":")
        return [api, f"{api} changes"] if action.startswith("Delete") else [api]
    if "/aggregated/" in call["path"]:
        return [f"{service} aggregated"]
    return [f"{service} {'changes' if is_deletion else 'reads'}"]


def least_seconds(calls: list[Json]) -> float:
    limits: dict[str, tuple[float, float]] = {
        name: (SHARE * size, SHARE * rate) for name, (size, rate) in BUCKETS.items()
    }
    limits.update(OWN_LIMITS)
    counts = Counter(bucket for call in calls for bucket in buckets_of(call))
    return max((counts[name] - size) / refill for name, (size, refill) in limits.items())
