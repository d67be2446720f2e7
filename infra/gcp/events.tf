locals {
  event_destination = "pubsub.googleapis.com/${google_pubsub_topic.events.id}"
  event_filter      = <<-FILTER
    log_id("cloudaudit.googleapis.com/activity") AND (
      protoPayload.methodName:"ClusterManager.DeleteCluster" OR
      protoPayload.methodName=~"^io[.]k8s[.].+[.](services|ingresses)[.]delete(collection)?$" OR
      (protoPayload.methodName=~"compute[.](sub)?networks[.]delete$" AND severity>=ERROR))
  FILTER
}

resource "google_pubsub_topic" "events" {
  project = local.project
  name    = "${var.name}-events"
}

resource "google_logging_project_sink" "events" {
  for_each    = local.projects
  project     = each.key
  name        = var.name
  destination = local.event_destination
  filter      = local.event_filter
}

resource "google_pubsub_topic_iam_member" "sink" {
  for_each = google_logging_project_sink.events
  project  = local.project
  topic    = google_pubsub_topic.events.name
  role     = "roles/pubsub.publisher"
  member   = each.value.writer_identity
}

# For doctor's test event.
resource "google_pubsub_topic_iam_member" "worker" {
  project = local.project
  topic   = google_pubsub_topic.events.name
  role    = "roles/pubsub.publisher"
  member  = google_service_account.worker.member
}

# Pub/Sub and Cloud Scheduler call as this account. It has no other right.
resource "google_service_account" "push" {
  project    = local.project
  account_id = "${var.name}-push"
}

data "google_project" "this" {
  project_id = var.project

  depends_on = [google_project_service.this]
}

# Pub/Sub's agent has this right by itself only where it was made after April 2021.
resource "google_service_account_iam_member" "pubsub" {
  service_account_id = google_service_account.push.name
  role               = "roles/iam.serviceAccountTokenCreator"
  member             = "serviceAccount:service-${data.google_project.this.number}@gcp-sa-pubsub.iam.gserviceaccount.com"

  # The agent is made when Pub/Sub is first used.
  depends_on = [google_pubsub_subscription.events]
}

locals {
  url = trimsuffix(try(var.lambda.ingress_url, google_cloud_run_v2_service.worker[0].uri, ""), "/")
}

resource "google_pubsub_subscription" "events" {
  project = local.project
  name    = "${var.name}-events"
  topic   = google_pubsub_topic.events.id

  push_config {
    push_endpoint = "${local.url}/pubsub"
    oidc_token {
      service_account_email = google_service_account.push.email
      audience              = try(var.lambda.audience, local.url)
    }
  }

  retry_policy {
    minimum_backoff = "10s"
  }

  # Otherwise a quiet month would remove it.
  expiration_policy {
    ttl = ""
  }
}

output "push_account" {
  description = "For the AWS stack's PushAccounts."
  value       = google_service_account.push.email
}

output "event_topic" {
  description = "For UNSNAG_EVENT_TOPICS in the Lambda's secret."
  value       = google_pubsub_topic.events.id
}
