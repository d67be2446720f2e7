locals {
  hosted  = var.cloud_run == null ? 0 : 1
  buttons = try(var.cloud_run.buttons, null) == null ? 0 : 1
  state   = one([for bucket in google_storage_bucket.journal : "gs://${bucket.name}/unsnag"])
  # A release's archive has this file.
  image = try(coalesce(var.cloud_run.image), trimspace(file("${path.module}/../image.txt")), null)

  config = try(var.cloud_run.config, null) != null ? var.cloud_run.config : <<-TOML
    mode = "${var.mode}"

    [[scope]]
    gcp = "${coalesce(local.discovery_root, var.project)}"
    service_projects = ${jsonencode(var.organization == null ? var.service_projects : [])}
  TOML

  # A token does not say which groups its bearer is in. So * stands for each person whom Cloud Run's IAM admits.
  operators = distinct([for member in try(var.cloud_run.operators, []) : startswith(member, "group:") ? "*" : split(":", member)[1]])
}

resource "google_storage_bucket" "journal" {
  count                       = local.hosted
  project                     = local.project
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

resource "google_cloud_run_v2_service" "worker" {
  count               = local.hosted
  project             = local.project
  name                = var.name
  location            = var.cloud_run.region
  deletion_protection = false

  template {
    service_account = google_service_account.worker.email
    timeout         = "600s"
    # Each request may read a scope of 100,000 resources. See docs/performance.md.
    max_instance_request_concurrency = 4

    containers {
      image = local.image
      args  = ["--behind-iam"]

      resources {
        limits   = { cpu = "1", memory = "4Gi" }
        cpu_idle = true
      }

      dynamic "env" {
        for_each = {
          UNSNAG_CONFIG_TEXT   = local.config
          UNSNAG_MODE          = var.mode
          UNSNAG_STATE         = local.state
          UNSNAG_QUEUE         = google_pubsub_topic.work[0].id
          UNSNAG_SECRETS       = local.secret
          UNSNAG_EVENT_TOPICS  = google_pubsub_topic.events.id
          UNSNAG_PUSH_ACCOUNTS = google_service_account.push.email
          UNSNAG_OPERATORS     = join(",", local.operators)
        }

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

  lifecycle {
    precondition {
      condition     = local.image != null
      error_message = "Set cloud_run.image, or take this module from a release."
    }
  }
}

# With --behind-iam, this list is what keeps strangers out. Never add allUsers.
resource "google_cloud_run_v2_service_iam_binding" "callers" {
  count    = local.hosted
  project  = local.project
  location = var.cloud_run.region
  name     = google_cloud_run_v2_service.worker[0].name
  role     = "roles/run.invoker"
  members  = setunion([google_service_account.push.member], var.cloud_run.operators)
}

resource "google_cloud_scheduler_job" "this" {
  for_each = { for route, cron in { sweep = "0 * * * *", digest = "0 8 * * 1" } : route => cron if local.hosted == 1 }
  project  = local.project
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
