locals {
  own_secret = var.cloud_run != null && try(var.cloud_run.secret, null) == null ? 1 : 0
  secret     = try(coalesce(var.cloud_run.secret), google_secret_manager_secret.chat[0].id, null)
}

resource "google_secret_manager_secret" "chat" {
  count     = local.own_secret
  project   = local.project
  secret_id = "${var.name}-chat"

  replication {
    user_managed {
      replicas {
        location = var.cloud_run.region
      }
    }
  }
}

# unsnag reads the latest version. Later ones are added outside this module, so that its state holds no secret.
resource "google_secret_manager_secret_version" "empty" {
  count       = local.own_secret
  secret      = google_secret_manager_secret.chat[0].id
  secret_data = "{}"
}

resource "google_secret_manager_secret_iam_member" "worker" {
  count     = local.hosted
  secret_id = local.secret
  role      = "roles/secretmanager.secretAccessor"
  member    = google_service_account.worker.member
}

output "secret" {
  description = "Holds chat's variables, as a JSON object."
  value       = local.secret

  depends_on = [google_secret_manager_secret_version.empty]
}
