resource "google_project_service" "this" {
  for_each = toset(concat(
    ["cloudresourcemanager", "compute", "container", "iam", "logging", "pubsub"],
    var.cloud_run == null ? ["iamcredentials", "sts"] : ["cloudscheduler", "run", "secretmanager", "storage"],
  ))
  project = var.project
  service = "${each.key}.googleapis.com"
  # Others in the project use them too.
  disable_on_destroy = false
}

locals {
  # What is made in this project waits for the APIs.
  project = one(distinct([for api in google_project_service.this : api.project]))
}
