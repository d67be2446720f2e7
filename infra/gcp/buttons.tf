# Slack needs a public URL. This second service has one, and may only verify a press and enqueue it.
resource "google_service_account" "buttons" {
  count      = local.buttons
  project    = local.project
  account_id = "${var.name}-buttons"
}

resource "google_secret_manager_secret_iam_member" "buttons" {
  count     = local.buttons
  secret_id = var.cloud_run.buttons
  role      = "roles/secretmanager.secretAccessor"
  member    = google_service_account.buttons[0].member
}

resource "google_cloud_run_v2_service" "buttons" {
  count                = local.buttons
  project              = local.project
  name                 = "${var.name}-buttons"
  location             = var.cloud_run.region
  deletion_protection  = false
  invoker_iam_disabled = true

  template {
    service_account = google_service_account.buttons[0].email

    scaling {
      max_instance_count = 2
    }

    containers {
      image = local.image
      args  = ["--public"]

      env {
        name  = "UNSNAG_QUEUE"
        value = google_pubsub_topic.work[0].id
      }
      env {
        name  = "UNSNAG_SLACK_SIGNING_SECRET"
        value = var.cloud_run.buttons
      }
    }
  }
}

output "slack_request_url" {
  value = one([for service in google_cloud_run_v2_service.buttons : "${service.uri}/slack"])
}
