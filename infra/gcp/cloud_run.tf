locals {
  hosted  = var.cloud_run == null ? 0 : 1
  buttons = try(var.cloud_run.buttons, null) == null ? 0 : 1
  state   = one([for bucket in google_storage_bucket.journal : "gs://${bucket.name}/unsnag"])
}

resource "google_storage_bucket" "journal" {
  count                       = local.hosted
  project                     = var.project
  name                        = "${var.project}-${var.name}"
  location                    = var.cloud_run.region
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"
}

resource "google_storage_bucket_iam_member" "worker" {
  count  = local.hosted
  bucket = google_storage_bucket.journal[0].name
  role   = "roles/storage.objectUser"
  member = google_service_account.worker.member
}

resource "google_secret_manager_secret_iam_member" "worker" {
  count     = try(var.cloud_run.secret, null) == null ? 0 : 1
  secret_id = var.cloud_run.secret
  role      = "roles/secretmanager.secretAccessor"
  member    = google_service_account.worker.member
}

resource "google_cloud_run_v2_service" "worker" {
  count               = local.hosted
  project             = var.project
  name                = var.name
  location            = var.cloud_run.region
  deletion_protection = false

  template {
    service_account = google_service_account.worker.email
    timeout         = "600s"

    containers {
      image = var.cloud_run.image
      args  = ["--behind-iam"]

      dynamic "env" {
        for_each = { for name, value in {
          UNSNAG_CONFIG_TEXT   = var.cloud_run.config
          UNSNAG_MODE          = var.mode
          UNSNAG_STATE         = local.state
          UNSNAG_QUEUE         = google_pubsub_topic.work[0].id
          UNSNAG_SECRETS       = var.cloud_run.secret
          UNSNAG_PUSH_ACCOUNTS = google_service_account.push.email
          UNSNAG_OPERATORS     = join(",", [for member in var.cloud_run.operators : split(":", member)[1]])
        } : name => value if value != null }

        content {
          name  = env.key
          value = env.value
        }
      }
    }

    dynamic "vpc_access" {
      for_each = compact([var.cloud_run.subnetwork])

      content {
        egress = "PRIVATE_RANGES_ONLY"
        network_interfaces {
          subnetwork = vpc_access.value
        }
      }
    }
  }
}

# With --behind-iam, this list is what keeps strangers out. Never add allUsers.
resource "google_cloud_run_v2_service_iam_binding" "callers" {
  count    = local.hosted
  project  = var.project
  location = var.cloud_run.region
  name     = google_cloud_run_v2_service.worker[0].name
  role     = "roles/run.invoker"
  members  = setunion([google_service_account.push.member], var.cloud_run.operators)
}

resource "google_cloud_scheduler_job" "this" {
  for_each = { for route, cron in { sweep = "0 * * * *", digest = "0 8 * * 1" } : route => cron if local.hosted == 1 }
  project  = var.project
  region   = var.cloud_run.region
  name     = "${var.name}-${each.key}"
  schedule = each.value

  http_target {
    uri = "${local.url}/${each.key}"
    oidc_token {
      service_account_email = google_service_account.push.email
      audience              = local.url
    }
  }
}

output "state" {
  description = "For --state or UNSNAG_STATE."
  value       = local.state
}

output "url" {
  value = local.url
}
