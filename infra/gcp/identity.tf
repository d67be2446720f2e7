locals {
  projects = var.organization == null ? setunion([var.project], var.service_projects) : toset([])
  rows     = [for row in csvdecode(file("${path.module}/../permissions.csv")) : row if row.cloud == "gcp"]
  tiers    = var.mode == "report" ? ["report"] : ["report", "fix"]
  grants   = distinct(flatten([for row in local.rows : compact(split(";", row.grants)) if contains(local.tiers, row.tier)]))
}

resource "google_service_account" "worker" {
  project    = local.project
  account_id = var.name

  lifecycle {
    precondition {
      condition     = (var.lambda == null) != (var.cloud_run == null)
      error_message = "Set either lambda or cloud_run."
    }
  }
}

resource "google_project_iam_custom_role" "worker" {
  for_each    = local.projects
  project     = each.key
  role_id     = replace(var.name, "-", "_")
  title       = "unsnag, in ${var.mode} mode"
  permissions = local.grants

  depends_on = [google_project_service.this]
}

resource "google_project_iam_member" "worker" {
  for_each = google_project_iam_custom_role.worker
  project  = each.key
  role     = each.value.name
  member   = google_service_account.worker.member
}

resource "google_iam_workload_identity_pool" "aws" {
  count                     = var.lambda == null ? 0 : 1
  project                   = local.project
  workload_identity_pool_id = var.name
}

resource "google_iam_workload_identity_pool_provider" "aws" {
  count                              = var.lambda == null ? 0 : 1
  project                            = local.project
  workload_identity_pool_id          = google_iam_workload_identity_pool.aws[0].workload_identity_pool_id
  workload_identity_pool_provider_id = "lambda"
  attribute_condition                = "assertion.arn.startsWith('arn:aws:sts::${var.lambda.account_id}:assumed-role/${var.lambda.role_name}/')"
  # The whole ARN can be longer than a subject may be.
  attribute_mapping = { "google.subject" = "assertion.arn.extract('assumed-role/{role}/')" }

  aws {
    account_id = var.lambda.account_id
  }
}

resource "google_service_account_iam_member" "lambda" {
  count              = var.lambda == null ? 0 : 1
  service_account_id = google_service_account.worker.name
  role               = "roles/iam.workloadIdentityUser"
  member             = "principal://iam.googleapis.com/${google_iam_workload_identity_pool.aws[0].name}/subject/${var.lambda.role_name}"
}

output "google_credentials" {
  description = "For GOOGLE_CREDENTIALS in the Lambda's secret. It holds no key."
  value = one([for provider in google_iam_workload_identity_pool_provider.aws : jsonencode({
    type                              = "external_account"
    audience                          = "//iam.googleapis.com/${provider.name}"
    subject_token_type                = "urn:ietf:params:aws:token-type:aws4_request"
    token_url                         = "https://sts.googleapis.com/v1/token"
    service_account_impersonation_url = "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/${google_service_account.worker.email}:generateAccessToken"
    credential_source = {
      environment_id                 = "aws1"
      regional_cred_verification_url = "https://sts.{region}.amazonaws.com?Action=GetCallerIdentity&Version=2011-06-15"
    }
  })])
}

output "service_account" {
  value = google_service_account.worker.email
}

output "grants" {
  value = local.grants
}
