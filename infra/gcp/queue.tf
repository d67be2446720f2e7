resource "google_pubsub_topic" "work" {
  count   = local.hosted
  project = local.project
  name    = "${var.name}-work"
}

resource "google_pubsub_topic_iam_binding" "work" {
  count   = local.hosted
  project = local.project
  topic   = google_pubsub_topic.work[0].name
  role    = "roles/pubsub.publisher"
  members = concat([google_service_account.worker.member], google_service_account.buttons[*].member)
}

resource "google_pubsub_subscription" "work" {
  count                = local.hosted
  project              = local.project
  name                 = "${var.name}-work"
  topic                = google_pubsub_topic.work[0].id
  ack_deadline_seconds = 600
  # What fails for this long is dropped. An open incident stays in the store, and each sweep takes it up again.
  message_retention_duration = "7200s"

  push_config {
    push_endpoint = "${local.url}/work"
    oidc_token {
      service_account_email = google_service_account.push.email
      audience              = local.url
    }
  }

  # A message that is not due yet is turned away, so this is how late work resumes.
  retry_policy {
    minimum_backoff = "10s"
    maximum_backoff = "60s"
  }

  expiration_policy {
    ttl = ""
  }
}
