# With var.organization, the grants and the events cover each project below a folder or the organisation, new ones too.

locals {
  organization     = var.organization == null ? 0 : 1
  folder           = try(var.organization.folder_id, null) == null ? 0 : 1
  whole            = local.organization - local.folder
  discovery_root   = try("folders/${var.organization.folder_id}", "organizations/${var.organization.id}", null)
  discovery_grants = flatten([for row in local.rows : split(";", row.grants) if row.tier == "discovery"])
}

# A folder cannot hold a custom role.
resource "google_organization_iam_custom_role" "worker" {
  count       = local.organization
  org_id      = var.organization.id
  role_id     = replace("${var.name}_${data.google_project.this.number}", "-", "_")
  title       = "unsnag, in ${var.mode} mode"
  permissions = distinct(concat(local.grants, local.discovery_grants))
}

resource "google_organization_iam_member" "worker" {
  count  = local.whole
  org_id = var.organization.id
  role   = google_organization_iam_custom_role.worker[0].name
  member = google_service_account.worker.member
}

resource "google_folder_iam_member" "worker" {
  count  = local.folder
  folder = local.discovery_root
  role   = google_organization_iam_custom_role.worker[0].name
  member = google_service_account.worker.member
}

resource "google_logging_organization_sink" "events" {
  count            = local.whole
  org_id           = var.organization.id
  name             = var.name
  include_children = true
  destination      = local.event_destination
  filter           = local.event_filter
}

resource "google_logging_folder_sink" "events" {
  count            = local.folder
  folder           = local.discovery_root
  name             = var.name
  include_children = true
  destination      = local.event_destination
  filter           = local.event_filter
}

resource "google_pubsub_topic_iam_member" "organization_sink" {
  count   = local.organization
  project = local.project
  topic   = google_pubsub_topic.events.name
  role    = "roles/pubsub.publisher"
  member  = one(concat(google_logging_organization_sink.events[*].writer_identity, google_logging_folder_sink.events[*].writer_identity))
}
